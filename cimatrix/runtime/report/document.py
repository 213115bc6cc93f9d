"""Headings, paragraphs and tables, written once and shown as plain text or as Markdown."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from .output import printable

# An underscore inside a word is plain in Markdown, and ids are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$!#]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


class Heading(NamedTuple):
    text: str
    level: int = 2


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Code(NamedTuple):
    text: str


Block = Heading | Table | Code | str


@cache
def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_text, blocks))


def _text(block: Block) -> str:
    if isinstance(block, Table):
        lines = [list(map(one_line, row)) for row in (block.header, *block.rows) if any(row)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    if isinstance(block, Code):
        return "\n".join(f"  {line}" for line in block.text.splitlines())
    return one_line(block if isinstance(block, str) else block.text)


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_markdown, blocks)) + "\n"


@cache
def _escape(text: str) -> str:
    return _MARKUP.sub(
        lambda found: {"<": "&lt;", ">": "&gt;", "&": "&amp;"}.get(found[0], "\\" + found[0]),
        one_line(text),
    )


def _markdown(block: Block) -> str:
    if isinstance(block, Table):
        rows = (block.header, ["---"] * len(block.header), *block.rows)
        return "\n".join(f"| {' | '.join(map(_escape, row))} |" for row in rows)
    if isinstance(block, Code):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        return f"{fence}\n{printable(block.text)}\n{fence}"
    return (
        f"{'#' * block.level} {_escape(block.text)}"
        if isinstance(block, Heading)
        else _escape(block)
    )
