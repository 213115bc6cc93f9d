"""Values as block YAML that GitHub and every YAML version read alike."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..config.quoting import as_yaml
from ..runtime.records import Json
from ..runtime.report.errors import BadInput, Diagnostic

_LONGEST = 20_000  # GitHub refuses an expression of 21,000 characters, and no validator notices
_PLAIN = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)(?:[A-Za-z_]|\./|\$\{\{ )[\w ./@=+(){}$'&|!,*-]*(?<! )",
    re.ASCII,
)


class Noted(str):
    """Text with a comment after it."""

    note = ""


def noted(text: str, note: str) -> Noted:
    value = Noted(text)
    value.note = note
    return value


def block(value: Mapping[str, Json] | Sequence[Json], indent: int) -> str:
    return "".join(f"{_indented(line, indent)}\n" for line in _lines(value))


def _indented(line: str, indent: int) -> str:
    return " " * indent + line if line else ""


def _lines(value: Mapping[str, Json] | Sequence[Json]) -> Iterator[str]:
    if isinstance(value, Mapping):
        items = [(f"{scalar(key)}:", item) for key, item in value.items()]
    else:
        items = [("-", item) for item in value]
    for lead, item in items:
        first, *inner = _item(lead, item)
        yield first
        yield from (_indented(line, 2) for line in inner)


def _item(lead: str, item: Json) -> list[str]:
    """Its first line, and then those that go under it."""
    if item and isinstance(item, dict | list):
        inner = list(_lines(item))
        return [f"- {inner[0]}", *inner[1:]] if lead == "-" else [lead, *inner]
    if isinstance(item, str) and len(item) > _LONGEST:
        message = f"a workflow value is longer than GitHub's {_LONGEST:,} characters"
        raise BadInput(Diagnostic(message, None, item[:60], "move it to a script"))
    if isinstance(item, str) and _fits_a_literal(item):
        style = "|" if item.endswith("\n") else "|-"
        return [f"{lead} {style}", *item.removesuffix("\n").split("\n")]
    note = item.note if isinstance(item, Noted) else ""
    return [f"{lead} {scalar(item)} {note}".rstrip()]


def _fits_a_literal(text: str) -> bool:
    lines = text.removesuffix("\n").split("\n")
    return (
        "\n" in text
        and not text[0].isspace()
        and lines[-1] != ""
        and all(line.isprintable() and line == line.rstrip() for line in lines)
    )


def scalar(value: Json) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else as_yaml(value)
