"""Rows back to the text of `matrix.yml`, as a person would write them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..runtime.plan.versions import numbers
from ..runtime.report.output import as_yaml

_PLAIN = re.compile(r"[A-Za-z0-9][\w./+-]*", re.ASCII)
_ORDER = ("os", "arch", "gpu", "gpus", "jetpack", "driver", "compat", "ctk", "toolkit", "python")


def flow(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow, value)) + "]"
    value = value or ""
    return value if _PLAIN.fullmatch(value) else as_yaml(value)


def ordered(values: Iterable[str]) -> list[str]:
    return sorted(set(values), key=lambda value: (not numbers(value), numbers(value), value))


def key_order(keys: Iterable[str]) -> list[str]:
    last = ("name", "optional", "env")
    return sorted(
        dict.fromkeys(keys),
        key=lambda key: _ORDER.index(key) if key in _ORDER else 20 + (key in last and 1 + last.index(key)),
    )


def entries(rows: list[dict[str, Any]], axes: Mapping[str, list[str]], defaults: Mapping[str, str]) -> list[str]:
    """These rows and no others, with those that differ in one field folded into lists, and defaults left out."""
    keys = key_order(key for row in rows for key in row)
    folded = [{key: _held(key, row[key]) for key in keys if key in row} for row in rows]
    foldable = [key for key in keys if key not in ("name", "optional", "env")]
    while True:
        shortest = min((_fold(folded, key) for key in foldable), key=len, default=folded)
        if len(shortest) == len(folded):
            return [
                flow(
                    {
                        key: _written(key, values, axes)
                        for key, values in entry.items()
                        if values != (defaults.get(key),)
                    }
                )
                for entry in folded
            ]
        folded = shortest


def _held(key: str, value: Any) -> tuple[Any, ...]:
    return tuple(value.items()) if key == "env" else (value,)


def _written(key: str, values: tuple[Any, ...], axes: Mapping[str, list[str]]) -> Any:
    if key == "env":
        return dict(values)
    return values[0] if len(values) == 1 else "all" if list(values) == axes.get(key) and "all" not in values else values


def _fold(rows: list[dict[str, tuple[Any, ...]]], key: str) -> list[dict[str, tuple[Any, ...]]]:
    groups: dict[Any, dict[str, tuple[Any, ...]]] = {}
    for row in rows:
        rest = (key in row, *(item for item in row.items() if item[0] != key))
        kept = groups.setdefault(rest, row)
        if key in row:
            groups[rest] = {**kept, key: tuple(ordered(kept[key] + row[key]))}
    return list(groups.values())
