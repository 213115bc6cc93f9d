"""A `strategy.matrix`, expanded by GitHub's own rules."""

from collections.abc import Collection, Iterator
from itertools import product
from math import prod

from ..config.nodes import Where
from ..config.reader import Source
from .expressions import Values, equal, lowered, mapping

MOST_COMBINATIONS = 20_000
_NOT_AXES = ("include", "exclude")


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
    excludes = list(map(lowered, sections.get("exclude", [])))
    rows = [row for row in rows if not any(_agrees(row, entry) for entry in excludes)]
    added = []
    for entry in map(lowered, sections.get("include", [])):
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
        elif key == "exclude" and (unknown := lowered(entry).keys() - axes):
            message = f"`exclude` names '{min(unknown)}', which is not an axis"
            yield (key, index), message, "GitHub refuses this too: remove the key"


def _agrees(found: object, wanted: object) -> bool:
    """Leaf by leaf, so that an object can match in part."""
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(
            _agrees(lowered(found).get(key.lower()), value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        return (
            isinstance(found, list)
            and len(found) >= len(wanted)
            and all(map(_agrees, found, wanted, strict=False))
        )
    return equal(found, wanted)
