"""Checking a written condition, and putting it in the form that the runner evaluates."""

import re
from typing import Any

from ..config.reader import Where
from ..runtime.plan.conditions import EXACTLY, FLAGS, KEYS, Condition, clauses, spelling
from ..runtime.plan.versions import NUMERIC, numbers
from ..runtime.report.errors import suggest
from .values import BadValue, Vocabulary

_NUMBERS = ("ctk", "python", "gpus", "jetpack", "cc", "driver-cuda", "driver-branch")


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
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        try:
            SpecifierSet(text)
        except InvalidSpecifier:
            raise BadValue(f"'{text}' is not a range of versions", 'write it as ">=2.1,<3"') from None
        if "===" in text:
            raise BadValue(f"'{text}' compares letter for letter", "use ==")
    return text


def read_condition(words: Vocabulary, raw: Any, where: Where, *, at_render: bool) -> Condition:
    mappings = raw if isinstance(raw, list) else [raw]
    return [_mapping(words, mapping, (*where, index), at_render) for index, mapping in enumerate(mappings)]


def _mapping(words: Vocabulary, mapping: Any, where: Where, at_render: bool) -> dict[str, Any]:
    source, known = words.source, [*KEYS, *words.custom]
    if not isinstance(mapping, dict):
        source.error(where, "a condition is a mapping", 'write it as {gpu: v100, ctk: "<13"}')
        return {"os": []}
    read: dict[str, Any] = {}
    for key, raw in mapping.items():
        wanted = None
        if key not in known:
            source.error((*where, key), f"unknown key '{key}' in a condition", suggest(key, known), key=True)
        elif key == "packages" and at_render:
            source.error(
                (*where, key),
                "`packages` is known only at run time, and this is decided at render time",
                "use the row's fields here",
                key=True,
            )
        else:
            wanted = words.attempt((*where, key), _packages if key == "packages" else _values, words, key, raw)
        read |= {str(key): wanted} if wanted else {"os": []}  # a broken key matches nothing
    return read


def _packages(_words: Vocabulary, _key: str, raw: Any) -> dict[str, str]:
    if not raw or not isinstance(raw, dict) or not all(isinstance(spec, str | None) for spec in raw.values()):
        raise BadValue("`packages` takes names with ranges", 'write it as {numpy: "<2"}')
    return {canonical(name): specifier(spec or "") for name, spec in raw.items()}


def _values(words: Vocabulary, key: str, raw: Any) -> list[str]:
    values = raw if isinstance(raw, list) else [raw]
    if not values or not all(isinstance(value, str) and value.strip() for value in values):
        raise BadValue(f"`{key}` takes a value or a list of values", 'quote one that starts with a sign, as in ">=13"')
    declared = words.custom.get(key, [])
    read = [
        EXACTLY + value if value in declared else ",".join(_clause(words, key, *one) for one in clauses(value))
        for value in values
    ]
    if len({value for value in read if value.startswith("!=")}) > 1:
        raise BadValue("a list means any of its values, so this one always holds", f'write "{",".join(read)}"')
    return read


def _clause(words: Vocabulary, key: str, op: str, raw: str) -> str:
    value = spelling(key, raw).removesuffix(".*")
    if key in ("ctk", "python") and value in ("oldest", "newest"):
        value = words.extreme(key, value)
    if key in ("cc", "driver-cuda") and numbers(value) >= (30,):
        raise BadValue(f"`{key}` is written with a dot, not as {value}", "write 9.0 for sm_90, and 12.4 for 12040")
    if op.startswith(("<", ">")):
        if key not in (*_NUMBERS, *words.custom) or not NUMERIC.fullmatch(value):
            way_out = (
                "`driver-branch` compares numbers" if key == "driver" else "compare with a version, or use != or a list"
            )
            raise BadValue(f"`{key}` cannot be compared with '{op}{raw}'", way_out)
    elif key in FLAGS:
        words.one_of(f"{key} value", value, ("true", "false"))
    elif key in words.custom:
        value = value if NUMERIC.fullmatch(value) else words.value(key, value)
    elif key in ("cc", "driver-cuda", "driver-branch") and not NUMERIC.fullmatch(value):
        raise BadValue(f"`{key}` takes a version, not '{raw}'", 'write it as 12.4, "<12.4" or ">=12.0,<12.4"')
    elif key != "name" and not (key in _NUMBERS and NUMERIC.fullmatch(value)):
        value = words.value(key, value)
    if key == "driver-branch":  # 537.13 and 537 are branch 535
        value = words.catalog.hardware.branch_of(value) if "." in value else words.catalog.branch_named(value) or value
    return op + value
