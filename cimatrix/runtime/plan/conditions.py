"""The condition language. Rendering and running both evaluate it here."""

import operator
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from .versions import NUMERIC, agrees, at_precision, numbers

# Any of the mappings; in one mapping, all keys; for one key, any of its values.
Condition = list[dict[str, Any]]
# A key that is absent is one the row does not have. None is a fact not known yet, and a tuple has several names.
Facts = Mapping[str, Any]

FIELDS = ("os", "arch", "python", "ctk", "toolkit", "gpu", "gpus", "driver", "jetpack", "compat")
DRIVER_FACTS = ("driver-branch", "driver-cuda", "ptx-jit")
FACTS = (*DRIVER_FACTS, "cc", "jetson", "nvml", "free-threaded", "packages")
KEYS = (*FIELDS, "name", "optional", *FACTS)
FLAGS = ("compat", "optional", "ptx-jit", "jetson", "nvml", "free-threaded")
ARCHES = {"amd64": "amd64", "x86_64": "amd64", "x64": "amd64", "arm64": "arm64", "aarch64": "arm64"}
EXACTLY = "==="  # before a value that is to be taken letter for letter

_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CLAUSE = re.compile(r"\s*(<=|>=|==|!=|<|>|)\s*(.*?)\s*", re.DOTALL)


def flag(value: bool) -> str:
    return "true" if value else "false"


def spelling(key: str, value: str) -> str:
    """The one spelling of a value of a built-in key."""
    if key not in KEYS or key == "name":
        return value
    value = value.strip().lower()
    if key == "arch":
        return ARCHES.get(value, value)
    if key == "gpu":
        return re.sub("[ _-]", "", value)
    return value[1:] if key.startswith("driver") and re.fullmatch(r"r[0-9][0-9.]*", value) else value


def clauses(wanted: str) -> list[tuple[str, str]]:
    """`>=12.0,<12.4` as (operator, value) pairs; a bare value has no operator."""
    return [_CLAUSE.fullmatch(part).group(1, 2) for part in wanted.split(",")]  # type: ignore[union-attr,misc]


def applies(when: Condition, unless: Condition, facts: Facts) -> bool | None:
    """None where the answer rests on a fact that is not known yet."""
    selected = holds(when, facts) if when else True
    if selected is False or not unless:
        return selected
    taken_away = holds(unless, facts)
    return None if taken_away is None else False if taken_away else selected


def holds(condition: Condition, facts: Facts) -> bool | None:
    answer: bool | None = False
    for mapping in condition:
        unknown = False
        for key, wanted in mapping.items():
            found = facts.get(key, ())
            if found is None:
                unknown = True
            elif not (_installed(wanted, found) if key == "packages" else _matches(key, found, *wanted)):
                break
        else:
            if not unknown:
                return True
            answer = None
    return answer


def keys_of(*conditions: Condition) -> list[str]:
    return list(dict.fromkeys(key for condition in conditions for mapping in condition for key in mapping))


@cache
def _matches(key: str, found: str | tuple[str, ...], *wanted: str) -> bool:
    names = (found,) if isinstance(found, str) else found
    return any(
        one.removeprefix(EXACTLY) in names
        if one.startswith(EXACTLY)
        else all(_meets(key, names, op, value) for op, value in clauses(one))
        for one in wanted
    )


def _meets(key: str, names: tuple[str, ...], op: str, value: str) -> bool:
    if op in _ORDER:
        return any(numbers(name) and _ORDER[op](at_precision(name, value), numbers(value)) for name in names)
    return any(_equal(name, value) for name in names) != (op == "!=")


def _equal(name: str, value: str) -> bool:
    # `3.14t` is not numeric, which keeps the two builds of a Python apart.
    return agrees(name, value) if NUMERIC.fullmatch(name) and NUMERIC.fullmatch(value) else name == value


def _installed(wanted: Mapping[str, str], installed: Mapping[str, str]) -> bool:
    return all(name in installed and satisfies(installed[name], spec) for name, spec in wanted.items())


@cache
def satisfies(version: str, spec: str) -> bool:
    from packaging.specifiers import SpecifierSet
    from packaging.version import InvalidVersion, Version

    try:
        return SpecifierSet(spec).contains(Version(version), prereleases=True)
    except InvalidVersion:
        return not spec


def describe(when: Condition, unless: Condition) -> str:
    def value(wanted: Any) -> str:
        if isinstance(wanted, dict):
            return " and ".join(name + spec for name, spec in wanted.items())
        return " or ".join(one.removeprefix(EXACTLY) for one in wanted)

    def text(condition: Condition) -> str:
        return "; or ".join(", ".join(f"{key} {value(wanted)}" for key, wanted in one.items()) for one in condition)

    return (text(when) or "always") + (f", unless {text(unless)}" if unless else "")
