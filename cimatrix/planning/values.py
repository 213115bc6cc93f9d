"""Reading the fields of `matrix.yml`: its axes, its defaults and its entries, checked against the catalog."""

import re
from collections.abc import Callable, Container

from ..catalog.facts import Catalog
from ..config.model import Defaults, Entry, Matrix, WrittenFields
from ..config.nodes import Where
from ..config.reader import Source
from ..config.synonyms import field_called
from ..runtime.plan.conditions import KEYS, spelling
from ..runtime.plan.fields import BUILT_IN_FIELDS, FIELDS, NONE, TORCH
from ..runtime.plan.placeholders import BUILT_IN
from ..runtime.plan.versions import minor, numbers
from ..runtime.plan.vocabulary import DRIVER_NAMES, RELEASE, BadValue, Vocabulary, extremes
from ..runtime.report.errors import near_miss, some

_PYTHONS_TO_COME = 3  # years in which a new Python works without a new cimatrix
DEFAULT_TIER = "pull-request"
FIRST = "first"  # a key of an entry, unless a custom axis has that name
ENTRY_KEYS = ("name", "env", "optional", "cover", "budget", "timeout-minutes")
# Names that a custom axis would collide with, in `show`, in a job's matrix or as a CIMATRIX_ variable.
_IN_JSON = (
    "id",
    "tiers",
    "runs-on",
    "constraints",
    "skips",
    "hotfixes",
    "notes",
    "group",
    "image",
    "options",
    "steps",
)
_IN_VARIABLES = (
    "row",
    "plan",
    "reports",
    "artifacts",
    "venv",
    "inputs",
    "folder",
    "runner-python",
)
# Only a file that has builds gives these up.
_OF_BUILDS = ("build", "builds", "out", "rows", "archs", "needs")
RESERVED = {*KEYS, *ENTRY_KEYS, *BUILT_IN, *_IN_JSON, *_IN_VARIABLES}


def is_reserved(name: str) -> bool:
    return _variable(name) in map(_variable, RESERVED)


def _variable(name: str) -> str:
    return name.lower().replace("-", "_")


def stated(fields: WrittenFields | None, custom: Container[str] = ()) -> dict[str, list[str]]:
    """The fields and custom axes that were written, in the order of the format and not of the file."""
    if fields is None:
        return {}
    written = fields.model_fields_set
    built_in = {field: getattr(fields, field) for field in FIELDS if field in written}
    others = fields.model_extra or {}
    if TORCH in written:
        others = others | {TORCH: fields.torch}
    if isinstance(fields, Entry) and FIRST in written and FIRST in custom:
        others = others | {FIRST: fields.first}
    return built_in | dict(sorted(others.items()))


def _uses_torch(matrix: Matrix) -> bool:
    """Whether as the built-in field."""
    entries = (entry for tier in matrix.tiers.values() for entry in tier.rows)
    written = filter(None, (matrix.axes, matrix.defaults, *entries))
    return TORCH not in matrix.custom and any(TORCH in one.model_fields_set for one in written)


class FieldReader(Vocabulary):
    """It has the whole catalog, and records each fault with its place."""

    def __init__(self, source: Source, matrix: Matrix, catalog: Catalog) -> None:
        self.source = source
        self.catalog = catalog
        self.tiers = list(matrix.tiers) or [DEFAULT_TIER]
        self.seen: dict[
            tuple[str, str], list[str]
        ] = {}  # a file written row by row repeats a few values
        self.has_torch = _uses_torch(matrix)
        sound = [name for name in matrix.custom if self.sound_axis(name, matrix)]
        custom = {name: list(dict.fromkeys(matrix.custom[name].values)) for name in sound}
        super().__init__(
            catalog.hardware, {}, custom, map(str.lower, matrix.drivers), self.has_torch
        )
        self.builds = list(matrix.builds)
        self.fleet = {
            name.lower(): self.meanings(name, meanings) for name, meanings in matrix.drivers.items()
        }
        built_in = {
            field: self.read(field, raw, ("axes", field))
            for field, raw in stated(matrix.axes).items()
        }
        self.axes = built_in | custom
        self.defaults = self.read_defaults(matrix.defaults)

    def declared(self) -> dict[str, list[str]]:
        """What a filter needs in order to read a value as a condition does."""
        declared = {axis: sorted(values) for axis, values in self.custom.items()}
        declared["driver"] = sorted(self.fleet.keys() - DRIVER_NAMES)
        return declared | {
            field: extremes(self.axes[field]) for field in self.ranged if field in self.axes
        }

    def attempt[T](self, where: Where, read: Callable[..., T], *arguments: object) -> T | None:
        """What `read` gives, or None with its complaint recorded."""
        try:
            return read(*arguments)
        except BadValue as error:
            self.source.error(where, error.message, error.help)
            return None

    def sound_axis(self, name: str, matrix: Matrix) -> bool:
        twins = [other for other in matrix.custom if _variable(other) == _variable(name)]
        of_builds = matrix.builds and _variable(name) in _OF_BUILDS
        of_torch = _variable(name) == TORCH and (self.has_torch or TORCH in stated(matrix.axes))
        if is_reserved(name) or of_builds or of_torch or twins[0] != name or not name.isascii():
            way_out = (
                "list a built-in field under `axes`"
                if name in BUILT_IN_FIELDS
                else "give the axis another name"
            )
            self.source.error(
                ("custom", name), f"the name '{name}' is taken, or is not ASCII", way_out, key=True
            )
        return name not in KEYS

    def meanings(self, name: str, meanings: dict[str, str]) -> dict[str, str]:
        if name.lower() in ("any", "all") or not spelling("driver", name)[0].isalpha():
            self.source.error(
                ("drivers", name),
                f"'{name}' cannot name a driver",
                "use a word such as lts",
                key=True,
            )
        read = {}
        for major, raw in meanings.items():
            where = ("drivers", name, major)
            if not re.fullmatch(r"\*|[0-9]{2}", major):
                self.source.error(
                    where, f"'{major}' is not a toolkit major", "write it as 12 or 13", key=True
                )
            elif number := self.attempt(where, self.driver_number, spelling("driver", raw)):
                read[major] = number
        return read

    def read_defaults(self, defaults: Defaults | None) -> dict[str, str]:
        read = self.read_fields(stated(defaults), ("defaults",))
        for field, values in read.items():
            if len(values) > 1:
                self.source.error(
                    ("defaults", field),
                    "a default is one value",
                    "put lists and `all` in a tier's rows",
                )
        return {field: values[0] for field, values in read.items() if values}

    def read_fields(self, written: dict[str, list[str]], where: Where) -> dict[str, list[str]]:
        """A field whose values could not all be read has none."""
        read: dict[str, list[str]] = {}
        for field, raw in written.items():
            if field in FIELDS or field in self.other_fields:
                before = len(self.source.errors)
                values = self.read(field, raw, (*where, field))
                read[field] = values if len(self.source.errors) == before else []
            else:
                self.unknown_field(field, where)
                read[field] = []
        return read

    def unknown_field(self, field: str, where: Where) -> None:
        known = [*BUILT_IN_FIELDS, *self.custom]
        if where[0] == "tiers":
            known += [*ENTRY_KEYS, FIRST]
        way_out = f"declare it under `custom`, or use one of: {some(known, 20)}"
        if close := field_called(field) or near_miss(field, known):
            way_out = f"did you mean '{close}'?"
        self.source.error((*where, field), f"unknown key '{field}'", way_out, key=True)

    def read(self, field: str, raw: list[str], where: Where) -> list[str]:
        if len(raw) == 1 and (field, raw[0]) in self.seen:
            return self.seen[field, raw[0]]
        if not raw:
            self.source.lacks(where, f"`{field}` has no value", "give it one, or leave it out")
        found = (
            self.attempt((*where, index), self.expand, field, one) or []
            for index, one in enumerate(raw)
        )
        read = list(dict.fromkeys(value for values in found for value in values))
        if len(raw) == 1 and read:
            self.seen[field, raw[0]] = read
        return read

    def expand(self, field: str, raw: str) -> list[str]:
        if field not in self.custom and re.fullmatch(r"[0-9.t]+( +[0-9.t]+)+", raw):
            raise BadValue(f"'{raw}' is several values", "list them with commas, as in [a, b]")
        if raw.lower() != "all" or raw in self.custom.get(field, ()):
            return [self.value(field, raw)]
        if field not in self.axes:
            raise BadValue(
                f"`all` stands for the values of `axes.{field}`, and there are none",
                "list the values",
            )
        return self.axes[field]

    def ctk(self, value: str) -> str:
        if super().ctk(value) == NONE or minor(value) in (
            *self.catalog.toolkits,
            *self.catalog.unreleased,
        ):
            return value
        first, *_, last = self.catalog.toolkits
        way_out = f"add:\ncatalog:\n  toolkits:\n    {minor(value)}: {{}}  # add `driver: BRANCH` once that is known"
        if last < value:
            way_out = f"run `cimatrix update` to learn of new toolkits and their pins, or {way_out}"
        raise BadValue(
            f"CUDA {minor(value)} is not in the catalog, which runs from {first} to {last}", way_out
        )

    def python(self, value: str) -> str:
        newest = max(self.catalog.pythons)
        minor = numbers(super().python(value))[1]
        if minor <= numbers(newest)[1] + _PYTHONS_TO_COME:
            return value
        swapped = f"3.{str(minor)[::-1]}"
        way_out = "mend it, or upgrade cimatrix"
        if swapped in self.catalog.pythons:
            way_out = f"did you mean {swapped}?"
        raise BadValue(f"there is no Python {value}; the newest that is known is {newest}", way_out)

    def jetpack(self, value: str) -> str:
        if not RELEASE.fullmatch(value) or minor(value) not in self.catalog.jetpacks:
            way_out = (
                f"use one of {some(self.catalog.jetpacks, 20)}, or add it under `catalog.jetpacks`"
            )
            raise BadValue(f"unknown JetPack '{value}'", way_out)
        return value

    def branch(self, number: str) -> str | None:
        return super().branch(number) if "." in number else self.catalog.branch_named(number)
