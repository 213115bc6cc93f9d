"""Checking a written condition, and putting it in the form that the runner evaluates."""

import re
from collections.abc import Iterator
from functools import cache

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ..config.nodes import Where
from ..runtime.plan.conditions import EXACTLY, KEYS, TIER, Condition, Wanted, holds
from ..runtime.plan.facts import Fact, Facts
from ..runtime.plan.fields import ToolkitKind
from ..runtime.plan.versions import NUMERIC
from ..runtime.plan.vocabulary import BadValue, one_of
from ..runtime.report.errors import suggest
from .values import FieldReader

_MATCHES_NOTHING: dict[str, Wanted] = {"os": []}  # stands for a part that was reported as faulty


def canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


def specifier(text: str) -> str:
    """A PEP 440 range in one spelling; a bare version means itself and its patches."""
    text = re.sub(r"\s+", "", text)
    if text in ("", "*", "any"):
        return ""
    if NUMERIC.fullmatch(text):
        return f"=={text}.*"
    # The plainest ranges are known good, which spares most runs the import.
    if not re.fullmatch(r"(?:(?:[<>]=?|[=!]=)[0-9]+(?:\.[0-9]+)*(?:,(?!$)|$))+", text):
        try:
            SpecifierSet(text)
        except InvalidSpecifier:
            raise BadValue(
                f"'{text}' is not a range of versions", 'write it as ">=2.1,<3"'
            ) from None
        if "===" in text:
            raise BadValue(f"'{text}' compares letter for letter", "use ==")
    return text


def on_conda_rows(when: Condition) -> Condition:
    """The same, narrowed to those rows."""
    conda = ToolkitKind.CONDA.value
    narrowed = [
        mapping | {"toolkit": [conda]}
        for mapping in when or [{}]
        if holds([{"toolkit": mapping.get("toolkit", [conda])}], Facts({"toolkit": conda}))
    ]
    return narrowed or [_MATCHES_NOTHING]


def read_condition(words: FieldReader, raw: object, where: Where, *, at_render: bool) -> Condition:
    mappings = raw if isinstance(raw, list) else [raw]
    return [
        _mapping(words, mapping, (*where, index), at_render)
        for index, mapping in enumerate(mappings)
    ]


def _mapping(
    words: FieldReader, mapping: object, where: Where, at_render: bool
) -> dict[str, Wanted]:
    if not isinstance(mapping, dict):
        words.source.error(where, "a condition is a mapping", 'write it as {gpu: v100, ctk: "<13"}')
        return _MATCHES_NOTHING
    read: dict[str, Wanted] = {}
    for key, raw in mapping.items():
        wanted = _wanted(words, key, raw, (*where, key), at_render)
        stored = TIER if _asks_for_the_tier(words, key) else str(key)
        read |= {stored: wanted} if wanted else _MATCHES_NOTHING
    return read


def _asks_for_the_tier(words: FieldReader, key: str) -> bool:
    return key == "tier" and key not in words.custom


def _wanted(
    words: FieldReader, key: str, raw: object, where: Where, at_render: bool
) -> Wanted | None:
    known = [*KEYS, "tier", *words.other_fields]
    if words.builds:
        known.append("build")
    if key not in known:
        words.source.error(
            where, f"unknown key '{key}' in a condition", suggest(key, known), key=True
        )
        return None
    if key != "packages" and not _asks_for_the_tier(words, key):
        return words.attempt(where, _values, words, key, raw)
    if at_render:
        message = f"`{key}` is known only at run time, and this is decided at render time"
        words.source.error(where, message, "use the row's fields here", key=True)
        return None
    if key == "packages":
        return words.attempt(where, _packages, raw)
    return words.attempt(where, _tiers, words.tiers, raw)


def _tiers(known: list[str], raw: object) -> list[str]:
    names = [str(value).strip() for value in (raw if isinstance(raw, list) else [raw])]
    if not names or any(name.startswith("!=") for name in names):
        raise BadValue("`tier` takes a name or a list of names", "leave tiers out with `unless`")
    return [EXACTLY + one_of("tier", name, known) for name in names]


def _packages(raw: object) -> dict[str, str]:
    if (
        not raw
        or not isinstance(raw, dict)
        or not all(isinstance(spec, str | None) for spec in raw.values())
    ):
        raise BadValue("`packages` takes names with ranges", 'write it as {numpy: "<2"}')
    return {canonical(name): specifier(spec or "") for name, spec in raw.items()}


def _values(words: FieldReader, key: str, raw: object) -> list[str]:
    values = raw if isinstance(raw, list) else [raw]
    if not values or not all(isinstance(value, str) and value.strip() for value in values):
        raise BadValue(
            f"`{key}` takes a value or a list of values",
            'quote one that starts with a sign, as in ">=13"',
        )
    read = [words.wanted(key, str(value)) for value in values]
    if len({value for value in read if value.startswith("!=")}) > 1:
        raise BadValue(
            "a list means any of its values, so this one always holds", f'write "{",".join(read)}"'
        )
    return read


class Sieve:
    """Finds the few of many one-mapping conditions that can hold for a row. A set of them is a bit mask."""

    def __init__(self, conditions: list[Condition]) -> None:
        self.asking: dict[str, list[tuple[int, Wanted]]] = {}
        self.all = (1 << len(conditions)) - 1
        for number, (mapping,) in enumerate(conditions):
            for key, wanted in mapping.items():
                self.asking.setdefault(key, []).append((number, wanted))
        self.ruled_out = cache(self._ruled_out)

    def _ruled_out(self, key: str, fact: Fact) -> int:
        facts = Facts({key: fact})
        asking = self.asking[key]
        return sum(
            1 << number for number, wanted in asking if holds([{key: wanted}], facts) is False
        )

    def numbers(self, facts: Facts) -> Iterator[int]:
        left = self.all
        for key in self.asking:
            left &= ~self.ruled_out(key, facts.keys.get(key, ()))
        while left:
            lowest = left & -left
            yield lowest.bit_length() - 1
            left ^= lowest
