"""The items of `builds`, checked; and which build of each a row needs."""

import re
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ...config import model
from ...runtime.gpucode.compilers import NVCC
from ...runtime.plan import versions
from ...runtime.plan.fields import NONE, Fields
from ...runtime.plan.model import Command
from ...runtime.plan.versions import Version
from ...runtime.plan.vocabulary import EXTREMES, BadValue, one_of
from ...runtime.report.errors import some
from ..settings import Choice, Settings

Key = tuple[tuple[str, str], ...]  # what tells one build of a name from the others
_BY_MAJOR = "write oldest, newest, or {12: 12.9, 13: 13.0}"
_ARCH = re.compile(r"[1-9][0-9]?\.[0-9][af]?(\+PTX)?")


class Recipe(NamedTuple):
    name: str
    choice: Choice  # of the rows that need it
    run: list[Command] = []
    per: list[str] = ["python"]
    portable: bool = False
    ctk: dict[str, str] = {}  # by major, or under `*`
    needs: list[str] = []
    archs: list[str] = []

    @property
    def has_toolkit(self) -> bool:
        return "ctk" in self.per or "ctk-major" in self.per

    def key(self, row: Fields, on_tegra: bool) -> Key:
        """`on_tegra` says that the row's toolkit exists only on its own JetPack."""
        inline = on_tegra and self.has_toolkit and row.ctk
        key: dict[str, str] = {}
        if inline or not self.portable:
            key["os"] = row.built_on
            key["arch"] = row.arch
        if "python" in self.per:
            key["python"] = row.python
        if self.has_toolkit:
            key["ctk-major"] = str(row.ctk.major) if row.ctk else NONE
        if inline or "ctk" in self.per:
            key["ctk"] = row.ctk.minor if row.ctk else NONE
        if inline and row.jetpack:
            key["jetpack"] = row.jetpack
        key |= {axis: value for axis, value in row.custom if axis in self.per}
        return tuple(key.items())


def read_recipes(settings: Settings) -> list[Recipe]:
    """Each after those that it needs."""
    recipes = {
        name: _recipe(settings, name, build) for name, build in settings.matrix.builds.items()
    }
    needs = {name: recipe.needs for name, recipe in recipes.items()}
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"builds need each other in a cycle: {' -> '.join(cycle)}"
        settings.source.error(("builds", cycle[0], "needs"), message, "remove one `needs`")
        return []
    return [recipes[name] for name in order]


def _recipe(settings: Settings, name: str, build: model.Build) -> Recipe:
    where = ("builds", name)
    words = settings.words

    def each(key: str, written: list[str], known: list[str]) -> list[str]:
        what = "build" if key == "needs" else f"`{key}` field"
        read = (
            words.attempt((*where, key, index), one_of, what, one, known)
            for index, one in enumerate(written)
        )
        return list(dict.fromkeys(filter(None, read)))

    per = list(words.ranged) if build.per is None else build.per
    recipe = Recipe(
        name=name,
        choice=Choice(where, *settings.both(build, where, at_render=True)),
        run=[
            settings.command("", command, (*where, "run", index))
            for index, command in enumerate(build.run)
        ],
        per=each("per", per, ["python", "ctk", "ctk-major", *words.other_fields]),
        portable=build.portable,
        ctk={
            major: words.attempt((*where, "ctk", major), _toolkit, settings, major, one) or ""
            for major, one in build.ctk.items()
        },
        needs=each("needs", build.needs, words.builds),
        archs=words.attempt((*where, "archs"), _archs, build.archs) or [],
    )
    _refuse_contradictions(settings, recipe)
    return recipe


def _toolkit(settings: Settings, major: str, written: str) -> str:
    if not (major == "*" or major.isdecimal()):
        raise BadValue(f"'{major}' is not a toolkit's major", _BY_MAJOR)
    if written.lower() in EXTREMES:
        return written.lower()
    ctk = settings.words.ctk(written)
    if major == "*":
        raise BadValue("each major has its own toolkit", _BY_MAJOR)
    if ctk == NONE or versions.major(ctk) != major:
        raise BadValue(f"'{written}' is not a toolkit of CUDA {major}", _BY_MAJOR)
    if versions.minor(ctk) not in settings.catalog.toolkits:
        way_out = "name a released one; `cimatrix update` learns new ones"
        raise BadValue(f"CUDA {versions.minor(ctk)} is not in the catalog", way_out)
    return ctk


def _archs(written: list[str]) -> list[str]:
    if [one.lower() for one in written] in (["tested"], ["all"]):
        return [written[0].lower()]
    archs = [re.sub(r"\s", "", one).lower().replace("+ptx", "+PTX") for one in written]
    wrong = [one for one, arch in zip(written, archs, strict=True) if not _ARCH.fullmatch(arch)]
    if wrong:
        raise BadValue(
            f"'{wrong[0]}' is not a compute capability",
            "write tested, all, or a list such as [8.9, 9.0a, 12.0+PTX]",
        )
    names = {arch.removesuffix("+PTX") for arch in archs}
    known = {cc for nvcc in NVCC.values() for cc in map(Version, nvcc.targets.split())}
    for cc in sorted(Version(name.rstrip("af")) for name in names):
        if cc not in known and cc < max(known):
            raise BadValue(
                f"no toolkit has the target {cc}", f"use one of: {some(sorted(known), 40)}"
            )
        if {cc, f"{cc}f"} <= names:
            raise BadValue(f"nvcc refuses {cc} and {cc}f together", f"keep {cc}f")
    return list(dict.fromkeys(archs))


def _refuse_contradictions(settings: Settings, recipe: Recipe) -> None:
    where = recipe.choice.where
    if "ctk" in recipe.per and "ctk-major" in recipe.per:
        settings.source.error(
            (*where, "per"), "`per` has both ctk and ctk-major", "keep one of them"
        )
    elif recipe.ctk and "ctk-major" not in recipe.per:
        settings.source.error(
            (*where, "ctk"),
            "`ctk` chooses a toolkit for each major",
            "put ctk-major in `per`",
            key=True,
        )
    if recipe.archs and not recipe.has_toolkit:
        message = "`archs` is for a build with a toolkit"
        settings.source.error((*where, "archs"), message, "put ctk or ctk-major in `per`", key=True)
