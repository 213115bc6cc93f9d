"""A `strategy.matrix`, expanded by GitHub's own rules."""

import re
from collections.abc import Collection, Iterator
from itertools import product
from math import prod

from ..config.nodes import Quoted, Where
from ..config.reader import Source

MOST_COMBINATIONS = 20_000
_NOT_AXES = ("include", "exclude")
_REFERENCE = re.compile(r"\$\{\{\s*matrix\.([\w.-]+)\s*\}\}")
Values = dict[str, object]


def expand(source: Source, where: Where, matrix: object) -> list[Values]:
    faults = list(_faults(matrix))
    for path, message, way_out in faults:
        source.error((*where, *path), message, way_out)
    if faults:
        source.raise_errors()
    sections = {
        key: values or []
        for key, values in mapping(matrix).items()
        if isinstance(values, list | None)
    }
    axes = {key.lower(): values for key, values in sections.items() if key not in _NOT_AXES}
    rows = (
        [dict(zip(axes, values, strict=True)) for values in product(*axes.values())] if axes else []
    )
    excludes = list(map(_lowered, sections.get("exclude", [])))
    rows = [row for row in rows if not any(_agrees(row, entry) for entry in excludes)]
    added = []
    for entry in map(_lowered, sections.get("include", [])):
        # Only the product's rows take extras, and what an axis gave them is never changed.
        matching = [
            row
            for row in rows
            if _agrees(row, {key: value for key, value in entry.items() if key in axes})
        ]
        for row in matching:
            row |= {key: value for key, value in entry.items() if key not in axes}
        if not matching:
            added.append(entry)
    return rows + added


def mapping(value: object) -> Values:
    """Empty for anything else."""
    return value if isinstance(value, dict) else {}


def is_null(value: object) -> bool:
    if isinstance(value, str) and not isinstance(value, Quoted):
        return value in ("null", "Null", "NULL", "~")
    return value is None


def _faults(matrix: object) -> Iterator[tuple[Where, str, str]]:
    computed = "import the file that it is computed from, or write its values out"
    if not isinstance(matrix, dict) or not matrix:
        yield (), "this matrix has no values of its own", computed
        return
    axes = {key.lower(): values for key, values in matrix.items() if key not in _NOT_AXES}
    for key, values in matrix.items():
        if not isinstance(values, list | None) or (key.lower() in axes and not values):
            way_out = computed if "${{" in str(values) else "GitHub needs a list with a value in it"
            yield (key,), f"`{key}` is not a list of values", way_out
        elif key in _NOT_AXES:
            yield from _faulty_entries(key, values or [], axes.keys())
    size = prod(len(values) for values in axes.values() if isinstance(values, list))
    entries = sum(len(matrix[key]) for key in _NOT_AXES if isinstance(matrix.get(key), list))
    if size > MOST_COMBINATIONS or size * entries > MOST_COMBINATIONS * 100:
        message = (
            f"this matrix has {size:,} combinations and {entries} entries, which is past the limit"
        )
        yield (), message, "GitHub runs at most 256 jobs"


def _faulty_entries(
    key: str, entries: list[object], axes: Collection[str]
) -> Iterator[tuple[Where, str, str]]:
    for index, entry in enumerate(entries):
        if not mapping(entry):
            yield (
                (key, index),
                f"an entry of `{key}` is a mapping with a key in it",
                "write it as GitHub needs it",
            )
        elif key == "exclude" and (unknown := _lowered(entry).keys() - axes):
            message = f"`exclude` names '{min(unknown)}', which is not an axis"
            yield (key, index), message, "GitHub refuses this too: remove the key"


def _lowered(entry: object) -> Values:
    return {key.lower(): value for key, value in mapping(entry).items()}


def _agrees(found: object, wanted: object) -> bool:
    """Leaf by leaf, so that an object can match in part."""
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(
            _agrees(_lowered(found).get(key.lower()), value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        return (
            isinstance(found, list)
            and len(found) >= len(wanted)
            and all(map(_agrees, found, wanted))
        )
    if not (isinstance(found, str | None) and isinstance(wanted, str | None)):
        return False
    # As `==` does: two strings compare without case, and anything else as numbers.
    if _is_string(found) and _is_string(wanted):
        return str(found).lower() == str(wanted).lower()
    return _number(found) == _number(wanted)


def _is_string(value: str | None) -> bool:
    return isinstance(value, Quoted) or (value is not None and _number(value) != _number(value))


def _number(value: str | None) -> float:
    if value is None or (
        not isinstance(value, Quoted) and value.lower() in ("true", "false", "null")
    ):
        return float(str(value).lower() == "true")
    return float(value or 0) if re.fullmatch(r"(-?[0-9]+(\.[0-9]*)?)?", value) else float("nan")


def filled(value: object, row: Values) -> object:
    """`value`, with each `${{ matrix.KEY }}` in it replaced."""

    def look_up(path: str) -> object:
        found: object = row
        for key in path.lower().split("."):
            found = _lowered(found).get(key)
        return "" if is_null(found) else found

    if isinstance(value, dict):
        return {key: filled(item, row) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, row) for item in value]
    text = str(value or "")
    whole = _REFERENCE.fullmatch(text)
    return (
        look_up(whole[1]) if whole else _REFERENCE.sub(lambda found: str(look_up(found[1])), text)
    )
