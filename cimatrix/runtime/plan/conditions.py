"""The condition language. Rendering and running both evaluate it here."""

import operator
import re
from collections.abc import Mapping
from functools import cache

from .facts import Facts
from .fields import FIELDS, NONE
from .versions import NUMERIC, agrees, at_precision, numbers

# Values of which one must match; or, for `packages`, names with ranges that must all hold.
Wanted = list[str] | dict[str, str]
# Any of the mappings; in one mapping, all keys.
Condition = list[dict[str, Wanted]]

DRIVER_FACTS = ("driver-branch", "driver-cuda", "ptx-jit")
KEYS = (
    *FIELDS,
    "name",
    "optional",
    *DRIVER_FACTS,
    "cc",
    "jetson",
    "nvml",
    "free-threaded",
    "packages",
)
FLAGS = ("compat", "optional", "ptx-jit", "jetson", "nvml", "free-threaded")
ARCHES = {"amd64": "amd64", "x86_64": "amd64", "x64": "amd64", "arm64": "arm64", "aarch64": "arm64"}
TIER = "--tier"  # as the key of a fact, which no custom axis can have; known only at run time
LACKING = "(none)"  # as the value of a custom axis that a row does not have
EXACTLY = "==="  # before a value that is to be taken letter for letter

_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPERATORS = ("<=", ">=", "==", "!=", "<", ">", "")


def spelling(key: str, value: str) -> str:
    """The one spelling of a value of a built-in key."""
    if key not in KEYS or key == "name":
        return value
    value = value.strip().lower()
    if key == "arch":
        return ARCHES.get(value, value)
    if key == "gpu":
        return re.sub("[ _-]", "", value)
    if key.startswith("driver") and re.fullmatch(r"r[0-9][0-9.]*", value):
        return value[1:]
    return value


def clauses(wanted: str) -> list[tuple[str, str]]:
    """`>=12.0,<12.4` as (operator, value) pairs; a bare value has no operator."""
    found = []
    for part in map(str.strip, wanted.split(",")):
        op = next(filter(part.startswith, _OPERATORS))
        found.append((op, part.removeprefix(op).strip()))
    return found


def applies(when: Condition, unless: Condition, facts: Facts) -> bool | None:
    """None where the answer rests on a fact that is not known yet."""
    selected = holds(when, facts) if when else True
    if selected is False or not unless:
        return selected
    taken_away = holds(unless, facts)
    if taken_away is None:
        return None
    return False if taken_away else selected


def holds(condition: Condition, facts: Facts) -> bool | None:
    keys, packages = facts
    answer: bool | None = False
    for mapping in condition:
        undecided = False
        for key, wanted in mapping.items():
            if isinstance(wanted, dict):
                if packages is None:
                    undecided = True
                elif not _installed(wanted, packages):
                    break
            elif (found := keys.get(key, None if key == TIER else ())) is None or (
                key == "python" and isinstance(found, str) and rests_on_patch(found, *wanted)
            ):
                undecided = True
            elif not _matches(found, *wanted):
                break
        else:  # no key of this mapping is false
            if not undecided:
                return True
            answer = None
    return answer


@cache
def rests_on_patch(python: str, *wanted: str) -> bool:
    """Whether some patch releases of this Python match, and others do not."""
    named = [numbers(value) for one in wanted for _, value in clauses(one)]
    patches = {0, *(value[2] + step for value in named if len(value) > 2 for step in (0, 1))}
    return len({_matches((python, with_patch(python, patch)), *wanted) for patch in patches}) > 1


def with_patch(python: str, patch: int) -> str:
    minor = python.removesuffix("t")
    return f"{minor}.{patch}{python.removeprefix(minor)}"


def keys_of(*conditions: Condition) -> list[str]:
    return list(
        dict.fromkeys(key for condition in conditions for mapping in condition for key in mapping)
    )


@cache
def _matches(found: str | tuple[str, ...], *wanted: str) -> bool:
    names = (found,) if isinstance(found, str) else found
    return any(_matches_one(names, one) for one in wanted)


def _matches_one(names: tuple[str, ...], wanted: str) -> bool:
    if wanted.startswith(EXACTLY):
        return wanted.removeprefix(EXACTLY) in names
    return all(_meets(names, op, value) for op, value in clauses(wanted))


def _meets(names: tuple[str, ...], op: str, value: str) -> bool:
    if value == LACKING:
        lacks = names in ((), (NONE,))
        return not lacks if op == "!=" else lacks
    if op in _ORDER:
        # Of 3.11 and 3.11.7, only the second can tell how it stands to 3.11.1.
        finest = max(map(numbers, names), key=len, default=())
        return bool(finest) and _ORDER[op](at_precision(finest, value), numbers(value))
    finer = [name for name in names if len(numbers(name)) >= len(numbers(value))]
    equal = any(_equal(name, value) for name in finer or names)
    return not equal if op == "!=" else equal


def _equal(name: str, value: str) -> bool:
    # `3.14t` is not numeric, which keeps the two builds of a Python apart.
    return (
        agrees(name, value)
        if NUMERIC.fullmatch(name) and NUMERIC.fullmatch(value)
        else name == value
    )


def _installed(wanted: Mapping[str, str], installed: Mapping[str, str]) -> bool:
    return all(
        name in installed and satisfies(installed[name], spec) for name, spec in wanted.items()
    )


@cache
def satisfies(version: str, spec: str) -> bool:
    from packaging.specifiers import SpecifierSet
    from packaging.version import InvalidVersion, Version

    try:
        return SpecifierSet(spec).contains(Version(version), prereleases=True)
    except InvalidVersion:
        return not spec
