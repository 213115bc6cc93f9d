"""Values as block YAML that GitHub and every YAML version read alike."""

import re
from collections.abc import Iterator
from typing import Any

from ..runtime.report.errors import BadInput, Diagnostic
from ..runtime.report.output import as_yaml

_LONGEST = 20_000  # GitHub refuses an expression of 21,000 characters, and no validator notices
_PLAIN = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)(?:[A-Za-z_]|\./|\$\{\{ )[\w ./@=+(){}$'&|!,*-]*(?<! )", re.ASCII
)


class Noted(str):
    """Text with a comment after it."""

    note = ""


def noted(text: str, note: str) -> Noted:
    value = Noted(text)
    value.note = note
    return value


def block(value: dict[str, Any] | list[Any], indent: int) -> str:
    return "".join(f"{' ' * indent}{line}\n" if line else "\n" for line in _lines(value))


def _lines(value: dict[str, Any] | list[Any]) -> Iterator[str]:
    items = (
        [(f"{scalar(key)}:", item) for key, item in value.items()]
        if isinstance(value, dict)
        else [("-", item) for item in value]
    )
    for lead, item in items:
        if item and isinstance(item, dict | list):
            inner = list(_lines(item))
            yield f"- {inner.pop(0)}" if lead == "-" else lead
        elif isinstance(item, str) and len(item) > _LONGEST:
            raise BadInput(
                Diagnostic(
                    f"a workflow value is longer than GitHub's {_LONGEST:,} characters",
                    None,
                    item[:60],
                    "move it to a script",
                )
            )
        elif isinstance(item, str) and _fits_a_literal(item):
            inner = item.removesuffix("\n").split("\n")
            yield f"{lead} |" + "-" * (not item.endswith("\n"))
        else:
            inner = []
            yield f"{lead} {scalar(item)} {getattr(item, 'note', '')}".rstrip()
        yield from (line and f"  {line}" for line in inner)


def _fits_a_literal(text: str) -> bool:
    lines = text.removesuffix("\n").split("\n")
    return (
        "\n" in text
        and not text[0].isspace()
        and lines[-1] != ""
        and all(line.isprintable() and line == line.rstrip() for line in lines)
    )


def scalar(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else as_yaml(value)
