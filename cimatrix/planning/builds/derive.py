"""From the rows of all tiers to their builds."""

from functools import cache
from typing import NamedTuple

from ...catalog.verdict import Verdict
from ...runtime.plan.facts import Facts, HostFacts, facts_of
from ...runtime.plan.fields import NONE, TORCH, Arch, System, ToolkitKind
from ...runtime.plan.model import MOST_BUILD_NAMES
from ...runtime.plan.row import Row, TorchSource
from ...runtime.plan.versions import Version, numbers
from ...runtime.plan.vocabulary import EXTREMES
from ..ids import build_id
from ..resolver import Resolved, Resolver, Undecided, decided
from ..rows import RowMaker, Stamp
from .archs import archs_of
from .recipes import Key, Recipe


class Derived(NamedTuple):
    builds: list[Row]
    rows: list[Row]


def derive(resolver: Resolver, maker: RowMaker, recipes: list[Recipe], rows: list[Row]) -> Derived:
    try:
        return _Deriver(resolver, maker, recipes, rows).derive()
    except Undecided as error:
        resolver.settings.source.error(error.choice.where, error.message, error.help)
        return Derived([], rows)


class _Deriver:
    def __init__(
        self, resolver: Resolver, maker: RowMaker, recipes: list[Recipe], rows: list[Row]
    ) -> None:
        self.resolver = resolver
        self.settings = resolver.settings
        self.maker = maker
        self.recipes = recipes
        self.rows = rows
        self.made: dict[str, dict[Key, Row]] = {}
        self.indexed = cache(self._indexed)
        self.needed: dict[str, list[Row]] = {row.id: [] for row in rows}

    def derive(self) -> Derived:
        direct = {
            recipe.name: [row for row in self.rows if self._needs(row, recipe)]
            for recipe in self.recipes
        }
        reached = dict(direct)  # also by way of the builds that need it
        for recipe in reversed(self.recipes):
            for name in recipe.needs:
                reached[name] = reached[name] + reached[recipe.name]
        for recipe in self.recipes:
            self._make_all(recipe, direct[recipe.name], reached[recipe.name])
        rows = [_with_builds(row, self.needed[row.id]) for row in self.rows]
        builds = [build for made in self.made.values() for build in made.values()]
        derived = Derived(_in_tiers(builds, rows), rows)
        self._refuse_what_no_workflow_can_do(derived)
        return derived

    def _refuse_what_no_workflow_can_do(self, derived: Derived) -> None:
        source = self.settings.source
        names = {row.id: "" for row in derived.rows}
        for build in derived.builds:
            if names.setdefault(build.id, build.build) != build.build:
                message = f"one of these builds gets the id {build.id}, which is taken"
                source.error(("builds", build.build), message, "give it another name", key=True)
        for row in (*derived.builds, *derived.rows):
            if len({names[id] for id in row.builds}) > MOST_BUILD_NAMES:
                message = f"{row.id} needs more than {MOST_BUILD_NAMES} of these"
                source.error(("builds",), message, "merge some, or narrow their `when`", key=True)
                return

    def _needs(self, row: Row, recipe: Recipe) -> bool:
        choice = recipe.choice
        return not (choice.when or choice.unless) or decided(choice, row.facts())

    def _make_all(self, recipe: Recipe, direct: list[Row], reached: list[Row]) -> None:
        """One that only other builds need follows from their rows."""
        groups = self._grouped(recipe, direct or reached)
        users = self._grouped(recipe, reached) if recipe.archs else groups
        made = {key: self._make(recipe, key, groups[key], users[key]) for key in groups}
        self.made[recipe.name] = made
        if not direct:
            return
        for key, group in groups.items():
            for row in group:
                self.needed[row.id].append(made[key])

    def _grouped(self, recipe: Recipe, rows: list[Row]) -> dict[Key, list[Row]]:
        groups: dict[Key, list[Row]] = {}
        for row in rows:
            key = recipe.key(row.fields, self.settings.catalog.is_tegra(row.fields))
            groups.setdefault(key, []).append(row)
        return groups

    def _make(self, recipe: Recipe, key: Key, rows: list[Row], users: list[Row]) -> Row:
        """Its code ends up on the GPUs of `users`."""
        told = dict(key)
        values = self._values(recipe, told, rows)
        expected = HostFacts(jetson="jetpack" in told, nvml=False)
        facts = facts_of(values, expected).with_key("build", recipe.name)
        resolved = Resolved(values, facts, Verdict(None, expected, None, []), self._runner(facts))
        # Such rows' packages pin a toolkit minor of their own, so their build's cannot be held to another.
        unpinned = all(row.fields.toolkit is ToolkitKind.UNPINNED for row in rows)
        resolved = self._with_torch(recipe, resolved, unpinned, rows)
        stamp = Stamp("", {}, self.settings.source.place(recipe.choice.where, key=True).line)
        build = self.maker.make(stamp, resolved, pins_major=unpinned)
        platform = build.fields.platform if "os" in told else "any"
        return build._replace(
            id=build_id(recipe.name, told),
            build=recipe.name,
            portable="os" not in told,
            job=f"build-{recipe.name}-{platform}{build.job.removeprefix('rows')}",
            archs=self._archs(recipe, build.fields.ctk, users),
            builds=[id for name in recipe.needs for id in self._agreeing(name, told)],
            skips=[],
        )

    def _agreeing(self, name: str, told: dict[str, str]) -> list[str]:
        """Of the builds of that name, only those that share its rarest value have to be compared."""
        by_value = self.indexed(name)
        fields = [field for field in told if field in by_value]
        lists = (by_value[field].get(told[field], []) for field in fields)
        keys = min(lists, key=len, default=self.made[name])
        return [self.made[name][key].id for key in keys if _agree(told, dict(key))]

    def _indexed(self, name: str) -> dict[str, dict[str, list[Key]]]:
        """By each field that all builds of this name have, and by its value."""
        index: dict[str, dict[str, list[Key]]] = {}
        for key in self.made[name]:
            for field, value in key:
                index.setdefault(field, {}).setdefault(value, []).append(key)
        size = len(self.made[name])
        return {
            field: keys for field, keys in index.items() if sum(map(len, keys.values())) == size
        }

    def _with_torch(
        self, recipe: Recipe, resolved: Resolved, unpinned: bool, rows: list[Row]
    ) -> Resolved:
        published = [row for row in rows if row.torch and row.torch.source is not TorchSource.HOST]
        if resolved.values["ctk"] == NONE and TORCH in resolved.values and published:
            # It has no toolkit to choose a variant by.
            alike = [row for row in published if row.fields.torch == resolved.values[TORCH]]
            oldest = min(alike or published, key=lambda row: numbers(row.fields.ctk or ""))
            return resolved._replace(torch=oldest.torch)
        found = self.resolver.with_torch(resolved, ToolkitKind.UNPINNED if unpinned else None)
        if found.obstacle is None:
            return found
        refusal = found.obstacle.refusal
        message = f"for one of these builds, {refusal.message}"
        way_out = "put python, ctk and torch in its `per`"
        self.settings.source.error(recipe.choice.where, message, way_out, refusal.detail, key=True)
        return resolved

    def _values(self, recipe: Recipe, told: dict[str, str], rows: list[Row]) -> dict[str, str]:
        oldest = min(
            (str(row.fields.python) for row in rows),
            key=lambda one: (one.endswith("t"), numbers(one)),
        )
        values = {
            "os": told.get("os", System.LINUX),
            "arch": told.get("arch", Arch.AMD64),
            "python": told.get("python", oldest),
        }
        values["ctk"] = _toolkit(recipe, told, rows)
        if values["ctk"] != NONE:
            values["toolkit"] = ToolkitKind.SYSTEM
        values["gpu"] = NONE
        if "jetpack" in told:
            values["jetpack"] = told["jetpack"]
        values["compat"] = "false"
        releases = [row.fields.torch for row in rows if row.torch and row.fields.torch]
        if releases and recipe.has_toolkit:
            values[TORCH] = min(releases)
        values |= {axis: told[axis] for axis in self.settings.words.other_fields if axis in told}
        return {field: str(value) for field, value in values.items()}

    def _runner(self, facts: Facts) -> int | None:
        """A runner that says nothing of builds or of CPU rows is taken to be a GPU's."""
        for index, choice in enumerate(self.settings.runners):
            meant = [one for one in choice.when if "build" in one or NONE in one.get("gpu", ())]
            if meant and decided(choice._replace(when=meant), facts):
                return index
        return None

    def _archs(self, recipe: Recipe, ctk: Version | None, rows: list[Row]) -> list[str]:
        if not (recipe.archs and ctk):
            return []
        archs = archs_of(recipe.archs, ctk, rows)
        if not archs:
            where = (*recipe.choice.where, "archs")
            self.settings.source.error(
                where, f"CUDA {ctk.minor} can target none of these", "add one that it can"
            )
        return archs


def _toolkit(recipe: Recipe, told: dict[str, str], rows: list[Row]) -> str:
    if told.get("ctk-major", NONE) == NONE:
        return NONE
    choice = recipe.ctk.get(told["ctk-major"]) or recipe.ctk.get("*") or "oldest"
    if "ctk" not in told and choice not in EXTREMES:
        return choice
    toolkits = sorted(row.fields.ctk for row in rows if row.fields.ctk)
    minor = toolkits[-1 if choice == "newest" else 0].minor
    # A third digit may name its container.
    return max(ctk for ctk in toolkits if ctk.minor == minor)


def _agree(build: dict[str, str], needed: dict[str, str]) -> bool:
    if "ctk-major" in needed and build.get("jetpack") != needed.get("jetpack"):
        return False  # a Jetson's toolkit is not that of Arm servers
    return all(build[field] == needed[field] for field in build.keys() & needed.keys())


def _with_builds(row: Row, builds: list[Row]) -> Row:
    """Its job is then its platform's own, so that it waits for no other's builds."""
    if not builds:
        return row
    job = f"{row.job}-{row.fields.built_on}-{row.fields.arch}"
    return row._replace(builds=[build.id for build in builds], job=job)


def _in_tiers(builds: list[Row], rows: list[Row]) -> list[Row]:
    """A build is in each tier that needs it, and optional where only optional rows do."""
    tiers: dict[str, dict[str, bool]] = {build.id: {} for build in builds}

    def pass_on(row: Row) -> None:
        for id in row.builds:
            for tier in row.tiers:
                tiers[id][tier] = tiers[id].get(tier, True) and tier in row.optional_in

    for row in rows:
        pass_on(row)
    placed = []
    for build in reversed(builds):
        own = tiers[build.id]
        placed.append(
            build._replace(tiers=list(own), optional_in=[tier for tier in own if own[tier]])
        )
        pass_on(placed[-1])
    return [build for build in reversed(placed) if build.tiers]
