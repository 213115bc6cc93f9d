"""Reading the values of fields: one spelling for each, checked against the catalog and the file's own names."""

import re
from collections.abc import Callable
from typing import Any

from ..catalog.facts import Catalog
from ..config.model import Defaults, Fields, Matrix
from ..config.reader import Source, Where
from ..runtime.plan.conditions import KEYS, spelling
from ..runtime.plan.fields import FIELDS
from ..runtime.plan.placeholders import BUILT_IN
from ..runtime.plan.versions import minor, numbers
from ..runtime.report.errors import near_miss, some, suggest

CHOICES = {
    "os": ("linux", "windows", "wsl"),
    "arch": ("amd64", "arm64"),
    "toolkit": ("wheels", "system", "both", "unpinned"),
    "compat": ("true", "false"),
}
DRIVER_NAMES = ("any", "earliest", "latest")
ENTRY_KEYS = ("name", "env", "optional", "cover", "budget")
# Names that a custom axis would collide with, in `show`, in a job's matrix or as a CIMATRIX_ variable.
RESERVED = {*KEYS, *ENTRY_KEYS, *BUILT_IN, "id", "tiers", "runs-on", "constraints", "skips", "hotfixes", "notes"}
RESERVED |= {
    "group",
    "image",
    "options",
    "steps",
    "row",
    "plan",
    "reports",
    "artifacts",
    "venv",
    "inputs",
    "folder",
    "runner-python",
}


class BadValue(Exception):
    """Its arguments are a message and a way out."""


def is_reserved(name: str) -> bool:
    return _variable(name) in map(_variable, RESERVED)


def _variable(name: str) -> str:
    return name.lower().replace("-", "_")


def stated(fields: Fields | None) -> dict[str, list[str]]:
    """The fields and custom axes that were written, in the order of the format and not of the file."""
    if fields is None:
        return {}
    written = fields.model_fields_set
    built_in = {field: getattr(fields, field) for field in FIELDS if field in written}
    return built_in | dict(sorted((fields.model_extra or {}).items()))


class Vocabulary:
    def __init__(self, source: Source, matrix: Matrix, catalog: Catalog) -> None:
        self.source, self.catalog = source, catalog
        self.seen: dict[tuple[str, str], list[str]] = {}  # a file written row by row repeats a few values
        self.custom = {
            name: list(dict.fromkeys(axis.values))
            for name, axis in matrix.custom.items()
            if self.sound_axis(name, matrix)
        }
        self.fleet = {name.lower(): self.meanings(name, meanings) for name, meanings in matrix.drivers.items()}
        self.axes: dict[str, list[str]] = {}
        self.axes = {
            field: self.read(field, raw, ("axes", field)) for field, raw in stated(matrix.axes).items()
        } | self.custom
        self.defaults = self.read_defaults(matrix.defaults)

    def attempt(self, where: Where, read: Callable[..., Any], *arguments: Any) -> Any:
        """What `read` gives, or None with its complaint recorded."""
        try:
            return read(*arguments)
        except BadValue as error:
            self.source.error(where, *error.args)
            return None

    def sound_axis(self, name: str, matrix: Matrix) -> bool:
        twins = [other for other in matrix.custom if _variable(other) == _variable(name)]
        if is_reserved(name) or twins[0] != name or not name.isascii():
            way_out = "list a built-in field under `axes`" if name in FIELDS else "give the axis another name"
            self.source.error(("custom", name), f"the name '{name}' is taken, or is not ASCII", way_out, key=True)
        return name not in KEYS

    def meanings(self, name: str, meanings: dict[str, str]) -> dict[str, str]:
        if name.lower() in ("any", "all") or not spelling("driver", name)[0].isalpha():
            self.source.error(("drivers", name), f"'{name}' cannot name a driver", "use a word such as lts", key=True)
        read = {}
        for major, raw in meanings.items():
            where = ("drivers", name, major)
            if not re.fullmatch(r"\*|[0-9]{2}", major):
                self.source.error(where, f"'{major}' is not a toolkit major", "write it as 12 or 13", key=True)
            elif number := self.attempt(where, self.driver_number, spelling("driver", raw)):
                read[major] = number
        return read

    def read_defaults(self, defaults: Defaults | None) -> dict[str, str]:
        read = self.read_fields(stated(defaults), ("defaults",))
        for field, values in read.items():
            if len(values) > 1:
                self.source.error(("defaults", field), "a default is one value", "put lists and `all` in a tier's rows")
        return {field: values[0] for field, values in read.items() if values}

    def read_fields(self, written: dict[str, list[str]], where: Where) -> dict[str, list[str]]:
        """A field whose values could not all be read has none."""
        read: dict[str, list[str]] = {}
        for field, raw in written.items():
            if field in FIELDS or field in self.custom:
                before = len(self.source.errors)
                values = self.read(field, raw, (*where, field))
                read[field] = values if len(self.source.errors) == before else []
            else:
                known = [*FIELDS, *self.custom, *(ENTRY_KEYS if where[0] == "tiers" else ())]
                way_out = (
                    suggest(field, known)
                    if near_miss(field, known)
                    else "declare it under `custom`, or use one of: " + some(known, 20)
                )
                self.source.error((*where, field), f"unknown key '{field}'", way_out, key=True)
                read[field] = []
        return read

    def read(self, field: str, raw: list[str], where: Where) -> list[str]:
        if len(raw) == 1 and (field, raw[0]) in self.seen:
            return self.seen[field, raw[0]]
        if not raw:
            self.source.lacks(where, f"`{field}` has no value", "give it one, or leave it out")
        found = (self.attempt((*where, index), self.expand, field, one) or [] for index, one in enumerate(raw))
        read = list(dict.fromkeys(value for values in found for value in values))
        if len(raw) == 1 and read:
            self.seen[field, raw[0]] = read
        return read

    def expand(self, field: str, raw: str) -> list[str]:
        if raw.lower() != "all" or raw in self.custom.get(field, ()):
            return [self.value(field, raw)]
        if field not in self.axes:
            raise BadValue(f"`all` stands for the values of `axes.{field}`, and there are none", "list the values")
        return self.axes[field]

    def value(self, field: str, raw: str) -> str:
        if field in self.custom:
            if raw not in self.custom[field]:
                raise BadValue(f"'{raw}' is not a declared value of {field}", suggest(raw, self.custom[field]))
            return raw
        value = spelling(field, raw)
        if field in ("ctk", "python") and value in ("oldest", "newest"):
            return self.extreme(field, value)
        if field in CHOICES:
            return self.one_of(field, value, CHOICES[field])
        read: Callable[[str], str] = getattr(self, field)
        return read(value)

    def extreme(self, field: str, which: str) -> str:
        values = [value for value in self.axes.get(field, []) if value != "none"]
        values = [value for value in values if not value.endswith("t")] or ([] if values else self.axes.get(field, []))
        if not values:
            raise BadValue(
                f"the {which} {field} is picked from `axes.{field}`, which has none"
                + " with the GIL" * (field in self.axes),
                f"list it there, or give the row a `{field}`",
            )
        return (min if which == "oldest" else max)(values, key=numbers)

    def one_of(self, field: str, value: str, known: tuple[str, ...], way_out: str = "") -> str:
        if value not in known:
            raise BadValue(f"unknown {field} '{value}'", suggest(value, known) + way_out)
        return value

    def gpu(self, value: str) -> str:
        if value in ("any", "none") or value in self.catalog.gpus:
            return value
        if longer := [
            name for name in self.catalog.gpus if re.fullmatch(f"{name}([0-9]{{2,3}}gb?|sxm.*|pcie.*)", value)
        ]:
            raise BadValue(
                f"unknown gpu '{value}'",
                f"did you mean '{max(longer, key=len)}'? A row does not name the memory or the form",
            )
        addition = f"\nA new GPU is one line: catalog: {{gpus: {{{value}: {{cc: ITS_COMPUTE_CAPABILITY}}}}}}"
        return self.one_of("gpu", value, ("any", "none", *self.catalog.gpus), addition)

    def gpus(self, value: str) -> str:
        if not re.fullmatch("[1-9][0-9]{0,2}", value):
            raise BadValue(f"'{value}' is not a number of GPUs", "write 1 or more; a CPU row has `gpu: none`")
        return value

    def python(self, value: str) -> str:
        if not re.fullmatch(r"3\.[1-9]?[0-9]t?", value):
            raise BadValue(f"'{value}' is not a Python", "write its minor, such as 3.12 or 3.14t")
        if numbers(value) < ((3, 13) if value.endswith("t") else (3, 8)):
            way_out = (
                "free-threaded builds start with 3.13t"
                if value.endswith("t")
                else "did you mean 3.10?"
                if value == "3.1"
                else "use 3.8 or newer"
            )
            raise BadValue(f"Python {value} cannot be tested", way_out)
        return value

    def ctk(self, value: str) -> str:
        if value != "none" and not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,3}){1,2}", value):
            raise BadValue(
                f"'{value}' is not a toolkit", suggest(value, ["oldest", "newest", "none", *self.catalog.toolkits])
            )
        if value != "none" and minor(value) not in (*self.catalog.toolkits, *self.catalog.unreleased):
            lines = f"catalog:\n  toolkits:\n    {minor(value)}: {{}}  # add `driver: BRANCH` once that is known"
            first, *_, last = self.catalog.toolkits
            learn = "run `cimatrix update` to learn of new toolkits and their pins, or " * (
                numbers(value) > numbers(last)
            )
            raise BadValue(
                f"CUDA {minor(value)} is not in the catalog, which runs from {first} to {last}", f"{learn}add:\n{lines}"
            )
        return value

    def jetpack(self, value: str) -> str:
        if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,3}){1,2}", value) or minor(value) not in self.catalog.jetpacks:
            raise BadValue(
                f"unknown JetPack '{value}'",
                f"use one of {some(self.catalog.jetpacks, 20)}, or add it under `catalog.jetpacks`",
            )
        return value

    def driver(self, value: str) -> str:
        return (
            self.driver_number(value)
            if value[:1].isdigit()
            else self.one_of("driver", value, tuple(dict.fromkeys((*DRIVER_NAMES, *self.fleet))))
        )

    def driver_number(self, value: str) -> str:
        if not re.fullmatch(r"[0-9]{3,4}(\.[0-9]{1,3}){0,2}", value):
            raise BadValue(f"'{value}' is not a driver", "write a branch such as 580, or a version such as 580.65.06")
        branch = self.catalog.hardware.branch_of(value) if "." in value else self.catalog.branch_named(value)
        if branch is None or branch not in self.catalog.drivers:
            nearest = min(self.catalog.drivers, key=lambda known: abs(int(known) - numbers(value)[0]))
            addition = f"catalog: {{drivers: {{{branch or value}: {{cuda: ITS_API_VERSION}}}}}}"
            raise BadValue(
                f"driver {value} is of no known branch",
                f"the nearest is {nearest}; for a new one, run `cimatrix update` or add:\n{addition}",
            )
        return value if "." in value else branch
