"""Telling a file of plain rows from a format with rules of its own, which would be read wrongly."""

from collections.abc import Iterator

from ..config.nodes import Where
from ..config.reader import Source
from ..runtime.report.errors import BadInput, Diagnostic

_CHANGES_ROWS = (
    "exclude",
    "excludes",
    "exclusions",
    "include",
    "override",
    "overrides",
    "defaults",
)
_INHERITS = ("extends", "inherit", "inherits", "inherit_from", "template")
_ALIASES = ("alias", "aliases")


def refuse_own_rules(source: Source) -> None:
    """For a file that is no workflow."""
    data = source.data
    if isinstance(data, dict) and list(data) == ["include"]:  # then it only holds the rows
        signs = _signs(data["include"], ("include",))
    else:
        signs = _signs(data, ())
    if sign := next(signs, None):
        place, detail = sign
        way_out = "have your generator print its rows as a JSON list, and import that"
        message = "this format has rules of its own, which `import` does not know"
        raise BadInput(Diagnostic(message, source.place(place, key=True), detail, way_out))


def _signs(node: object, where: Where) -> Iterator[tuple[Where, str]]:
    if isinstance(node, list):
        for index, row in enumerate(node):
            yield from _signs_in_a_row(row, (*where, index))
    elif isinstance(node, dict):
        for key, value in node.items():
            if key.lower() in (*_CHANGES_ROWS, *_INHERITS, *_ALIASES) and value:
                yield (*where, key), f"`{key}` changes which rows there are, or what they mean."
            elif not key.startswith("_"):
                yield from _signs(value, (*where, key))


def _signs_in_a_row(row: object, where: Where) -> Iterator[tuple[Where, str]]:
    for key, value in row.items() if isinstance(row, dict) else ():
        if key.lower() in _INHERITS:
            yield (*where, key), f"With `{key}`, this row takes values from elsewhere."
        elif isinstance(value, list) and len(value) > 1 and not _lists_labels(key):
            yield (*where, key), f"`{key}` has several values, so this may stand for several rows."


def _lists_labels(key: str) -> bool:
    return key.lower().replace("_", "-") in ("runs-on", "runner", "labels")
