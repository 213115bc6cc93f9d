"""Reading a written value: of a row's field, in a condition, or in a filter. Each comes out in its one spelling."""

import re
from collections.abc import Collection, Iterable, Mapping

from ..report.errors import suggest
from .conditions import EXACTLY, FLAGS, LACKING, clauses, spelling
from .fields import ANY, NONE, TORCH, Arch, System, ToolkitKind
from .hardware import Hardware
from .versions import NUMERIC, numbers

DRIVER_NAMES = (ANY, "earliest", "latest")
EXTREMES = ("oldest", "newest")
_CHOICES = {
    "os": [choice.value for choice in System],
    "arch": [choice.value for choice in Arch],
    "toolkit": [choice.value for choice in ToolkitKind],
    "compat": ["true", "false"],
}
_MEASURED_NUMBERS = ("cc", "driver-cuda", "driver-branch")
_NUMBERS = ("ctk", "python", "gpus", "jetpack", *_MEASURED_NUMBERS)
RELEASE = re.compile(r"[0-9]{1,3}(\.[0-9]{1,3}){1,2}")


class BadValue(Exception):
    def __init__(self, message: str, help: str) -> None:
        self.message = message
        self.help = help


def extremes(values: Iterable[str]) -> list[str]:
    """The oldest and the newest of these toolkits or Pythons. A free-threaded Python is neither."""
    listed = [value for value in values if not value.endswith("t")]
    versions = [value for value in listed if value != NONE] or listed
    return [min(versions, key=numbers), max(versions, key=numbers)] if versions else []


def one_of(field: str, value: str, known: Collection[str], way_out: str = "") -> str:
    if value not in known:
        raise BadValue(f"unknown {field} '{value}'", suggest(value, known) + way_out)
    return value


class Vocabulary:
    """The values that one matrix knows."""

    def __init__(
        self,
        hardware: Hardware,
        axes: Mapping[str, list[str]],
        custom: Mapping[str, list[str]],
        driver_names: Iterable[str],
        has_torch: bool,
    ) -> None:
        self.hardware = hardware
        self.axes = dict(axes)
        self.custom = dict(custom)
        self.has_torch = has_torch  # as the built-in field
        self.other_fields = [TORCH, *custom] if has_torch else list(custom)  # than FIELDS
        self.ranged = ("ctk", "python", TORCH) if has_torch else ("ctk", "python")
        self.builds: list[str] = []  # their names
        self.driver_names = list(dict.fromkeys([*DRIVER_NAMES, *driver_names]))

    def wanted(self, key: str, raw: str) -> str:
        """What a condition or a filter wants of this key, such as `>=12.4,<13`."""
        if raw in self.custom.get(key, ()):
            return EXACTLY + raw
        return ",".join(self._clause(key, op, value) for op, value in clauses(raw))

    def _clause(self, key: str, op: str, raw: str) -> str:
        value = spelling(key, raw).removesuffix(".*")
        if key in self.ranged and value in EXTREMES:
            value = self.extreme(key, value)
        if key in ("cc", "driver-cuda") and numbers(value) >= (30,):
            raise BadValue(
                f"`{key}` is written with a dot, not as {value}",
                "write 9.0 for sm_90, and 12.4 for 12040",
            )
        if not (NUMERIC.fullmatch(value) and key in (*_NUMBERS, *self.other_fields)):
            value = self._word(key, op, raw, value)
        if key == "driver-branch":  # 537.13 and 537 are branch 535
            value = self.branch(value) or value
        return op + value

    def _word(self, key: str, op: str, raw: str, value: str) -> str:
        if op.startswith(("<", ">")):
            way_out = "compare with a version, or use != or a list"
            if key == "driver":
                way_out = "`driver-branch` compares numbers"
            raise BadValue(f"`{key}` cannot be compared with '{op}{raw}'", way_out)
        if key in _MEASURED_NUMBERS:
            raise BadValue(
                f"`{key}` takes a version, not '{raw}'",
                'write it as 12.4, "<12.4" or ">=12.0,<12.4"',
            )
        if value == NONE and key in self.other_fields and NONE not in self.custom.get(key, ()):
            return LACKING
        if key in FLAGS:
            return one_of(f"{key} value", value, ("true", "false"))
        if key == "build" and key not in self.custom:
            return one_of(key, value, self.builds)
        return value if key == "name" else self.value(key, value)

    def value(self, field: str, raw: str) -> str:
        if field in self.custom:
            if raw not in self.custom[field]:
                raise BadValue(
                    f"'{raw}' is not a declared value of {field}", suggest(raw, self.custom[field])
                )
            return raw
        value = spelling(field, raw)
        if field in self.ranged and value in EXTREMES:
            return self.extreme(field, value)
        if field in _CHOICES:
            return one_of(field, value, _CHOICES[field])
        readers = {
            "ctk": self.ctk,
            "python": self.python,
            "gpu": self.gpu,
            "gpus": self.gpus,
            "driver": self.driver,
            "jetpack": self.jetpack,
            TORCH: self.torch,
        }
        return readers[field](value)

    def extreme(self, field: str, which: str) -> str:
        both = extremes(self.axes.get(field, []))
        if not both:
            has = "none with the GIL" if field == "python" and self.axes.get(field) else "none"
            message = f"the {which} {field} is picked from `axes.{field}`, which has {has}"
            raise BadValue(message, f"list it there, or give the row a `{field}`")
        return both[EXTREMES.index(which)]

    def gpu(self, value: str) -> str:
        models = self.hardware.gpus
        if value in (ANY, NONE) or value in models:
            return value
        unbranded = re.sub("^(nvidia)?(geforce|quadro|tesla)?", "", value)
        if unbranded in models:
            return unbranded
        shorter = [
            name for name in models if re.fullmatch(f"{name}([0-9]{{2,3}}gb?|sxm.*|pcie.*)", value)
        ]
        if shorter:
            way_out = f"did you mean '{max(shorter, key=len)}'? A row does not name the memory or the form"
            raise BadValue(f"unknown gpu '{value}'", way_out)
        addition = f"\nA new GPU is one line: catalog: {{gpus: {{{value}: {{cc: ITS_COMPUTE_CAPABILITY}}}}}}"
        return one_of("gpu", value, (ANY, NONE, *models), addition)

    def gpus(self, value: str) -> str:
        if not re.fullmatch("[1-9][0-9]{0,2}", value):
            raise BadValue(
                f"'{value}' is not a number of GPUs", "write 1 or more; a CPU row has `gpu: none`"
            )
        return value

    def python(self, value: str) -> str:
        if not re.fullmatch(r"3\.[1-9]?[0-9]t?", value):
            raise BadValue(f"'{value}' is not a Python", "write its minor, such as 3.12 or 3.14t")
        untestable = f"Python {value} cannot be tested"
        if value.endswith("t") and numbers(value) < (3, 13):
            raise BadValue(untestable, "free-threaded builds start with 3.13t")
        if numbers(value) < (3, 8):
            raise BadValue(
                untestable, "did you mean 3.10?" if value == "3.1" else "use 3.8 or newer"
            )
        return value

    def ctk(self, value: str) -> str:
        if value != NONE and not RELEASE.fullmatch(value):
            known = [*EXTREMES, NONE, *self.hardware.branches.values()]
            raise BadValue(f"'{value}' is not a toolkit", suggest(value, known))
        return value

    def torch(self, value: str) -> str:
        if value != NONE and not RELEASE.fullmatch(value):
            way_out = "write it as 2.12 or 2.12.1, or as oldest, newest or none; `ctk` chooses its variant"
            raise BadValue(f"'{value}' is not a release of torch", way_out)
        return value

    def jetpack(self, value: str) -> str:
        if not RELEASE.fullmatch(value):
            raise BadValue(f"unknown JetPack '{value}'", "write it as 6.2")
        return value

    def driver(self, value: str) -> str:
        if value[:1].isdigit():
            return self.driver_number(value)
        return one_of("driver", value, self.driver_names)

    def driver_number(self, value: str) -> str:
        if not re.fullmatch(r"[0-9]{3,4}(\.[0-9]{1,3}){0,2}", value):
            raise BadValue(
                f"'{value}' is not a driver",
                "write a branch such as 580, or a version such as 580.65.06",
            )
        branch = self.branch(value)
        if branch is None or branch not in self.hardware.branches:
            nearest = min(
                self.hardware.branches, key=lambda known: abs(known.major - numbers(value)[0])
            )
            addition = f"catalog: {{drivers: {{{branch or value}: {{cuda: ITS_API_VERSION}}}}}}"
            way_out = f"the nearest is {nearest}; for a new one, run `cimatrix update` or add:\n{addition}"
            raise BadValue(f"driver {value} is of no known branch", way_out)
        return value if "." in value else branch

    def branch(self, number: str) -> str | None:
        return self.hardware.branch_of(number)
