"""Rows back to the text of `matrix.yml`, as a person would write them."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..runtime.plan.versions import numbers
from .quoting import as_yaml

_PLAIN = re.compile(r"[A-Za-z0-9][\w./+-]*", re.ASCII)
_FIRST = (
    "os",
    "arch",
    "gpu",
    "gpus",
    "jetpack",
    "driver",
    "compat",
    "ctk",
    "toolkit",
    "python",
    "torch",
)
LABELS = ("name", "optional", "first", "timeout-minutes")  # keys of an entry that take no list


class Written(NamedTuple):
    """An entry for one row."""

    values: dict[str, str]  # fields, custom axes and labels
    env: dict[str, str]


class _Folded(NamedTuple):
    """An entry whose fields may list several values."""

    values: dict[str, tuple[str, ...]]
    env: dict[str, str]


def flow(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow, value)) + "]"
    text = str(value or "")
    return text if _PLAIN.fullmatch(text) else as_yaml(text)


def ordered(values: Iterable[str]) -> list[str]:
    return sorted(set(values), key=lambda value: (not numbers(value), numbers(value), value))


def key_order(keys: Iterable[str]) -> list[str]:
    """The built-in fields, then the custom axes as they come, then the rest."""
    given = dict.fromkeys(keys)
    last = (*LABELS, "env")
    custom = [key for key in given if key not in (*_FIRST, *last)]
    return [key for key in (*_FIRST, *custom, *last) if key in given]


def entries(
    rows: list[Written], axes: Mapping[str, list[str]], defaults: Mapping[str, str]
) -> list[str]:
    """These rows and no others, with those that differ in one field folded into lists, and defaults left out."""
    keys = key_order(key for row in rows for key in row.values)
    folded = [
        _Folded({key: (row.values[key],) for key in keys if key in row.values}, row.env)
        for row in rows
    ]
    foldable = [key for key in keys if key not in LABELS]
    while True:
        shortest = min((_fold(folded, key) for key in foldable), key=len, default=folded)
        if len(shortest) == len(folded):
            return [_text(entry, axes, defaults) for entry in folded]
        folded = shortest


def _text(entry: _Folded, axes: Mapping[str, list[str]], defaults: Mapping[str, str]) -> str:
    written: dict[str, object] = {}
    for key, values in entry.values.items():
        if len(values) > 1:
            whole_axis = list(values) == axes.get(key) and "all" not in values
            written[key] = "all" if whole_axis else values
        elif values[0] != defaults.get(key):
            written[key] = values[0]
    if entry.env:
        written["env"] = entry.env
    return flow(written)


def _fold(rows: list[_Folded], key: str) -> list[_Folded]:
    groups: dict[object, _Folded] = {}
    for row in rows:
        others = tuple(item for item in row.values.items() if item[0] != key)
        rest = (key in row.values, others, tuple(row.env.items()))
        kept = groups.setdefault(rest, row)
        if key in row.values:
            both = tuple(ordered(kept.values[key] + row.values[key]))
            groups[rest] = kept._replace(values=kept.values | {key: both})
    return list(groups.values())
