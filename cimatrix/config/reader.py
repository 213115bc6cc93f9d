"""YAML to mappings, lists and text. Every value stays as it was typed, and keeps its position."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from ..runtime.report.errors import BadInput, Diagnostic, Place

MOST_BYTES = 2_000_000
MOST_DEPTH = 40
MOST_VALUES = 300_000  # with aliases expanded
_QUOTE_IT = 'put it in quotes, as in "!=v100"'

Where = tuple[str | int, ...]
Span = tuple[int, int, int]  # line and column, both from 0, and width


class Quoted(str):
    """Text that was quoted, and so is no number or boolean to GitHub."""


class Map(dict[str, Any]):
    spans: dict[str, tuple[Span, Span]]  # of each key and its value
    was_cut = False  # a faulty item was reported and taken out


class Seq(list[Any]):
    spans: list[Span]
    was_cut = False


class Source:
    """A file that was read: its data, and the errors found in it so far."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.lines = name, re.split("\r\n|[\r\n\x85\u2028\u2029]", text)
        self.errors: list[Diagnostic] = []
        self.data = _Parser(self, text).document()

    @classmethod
    def read(cls, file: Path) -> "Source":
        name = file.as_posix()
        with file.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise BadInput(
                Diagnostic(
                    f"the file is larger than the limit of {MOST_BYTES:,} bytes",
                    Place(name),
                    help="fold rows into lists",
                )
            )
        try:
            return cls(name, content.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            place = Place(name, error.object[: error.start].count(b"\n") + 1)
            raise BadInput(Diagnostic("the file is not UTF-8 text", place, help="save it as UTF-8")) from None

    def at(self, span: Span) -> Place:
        line, column, width = span
        return Place(self.name, line + 1, column + 1, width, self.lines[line] if line < len(self.lines) else "")

    def trail(self, where: Where) -> list[tuple[Any, Any]]:
        """The containers on the way to a value, each with its key, as far as they are in the file."""
        node, steps = self.data, []
        for key in where:
            if (isinstance(node, Map) and key in node) or (
                isinstance(node, Seq) and isinstance(key, int) and key < len(node)
            ):
                steps.append((node, key))
                node = node[key]  # type: ignore[index]
            elif isinstance(node, Map) and key != 0:  # else it is a short form, as one value is for a list of one
                break
        return steps

    def place(self, where: Where, *, key: bool = False) -> Place:
        steps = self.trail(where)
        if not steps:
            return self.at(
                next(iter(self.data.spans.values()))[0] if isinstance(self.data, Map) and self.data else (0, 0, 1)
            )
        node, last = steps[-1]
        return self.at(node.spans[last][not key] if isinstance(node, Map) else node.spans[last])

    def error(self, where: Where, message: str, help: str = "", detail: str = "", *, key: bool = False) -> None:
        self.errors.append(Diagnostic(message, self.place(where, key=key), detail, help))

    def lacks(self, where: Where, message: str, help: str) -> None:
        """Report that something is missing here, unless that comes of cutting out a fault."""
        steps = self.trail(where)
        if not getattr(steps[-1][0][steps[-1][1]] if steps else None, "was_cut", False):
            self.error(where, message, help, key=True)

    def raise_errors(self) -> None:
        if self.errors:
            raise BadInput(*sorted(dict.fromkeys(self.errors), key=lambda error: error.place or ()))


class _Parser:
    """Built on events, since PyYAML's own tree has no limit on depth or on aliases."""

    def __init__(self, source: Source, text: str) -> None:
        self.source, self.text = source, text
        self.next = yaml.CBaseLoader(text).get_event
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0

    def fatal(self, span: Span, message: str, help: str) -> BadInput:
        return BadInput(*self.source.errors, Diagnostic(message, self.source.at(span), help=help))

    def document(self) -> Any:
        try:
            self.next()
            data = self.value(self.next(), 0)[0] if isinstance(self.next(), yaml.DocumentStartEvent) else None
            if data is None:
                raise self.fatal((0, 0, 1), "the file is empty", "put a matrix in it")
            self.next()
            while isinstance(start := self.next(), yaml.DocumentStartEvent):
                if self.value(self.next(), 0)[0] is not None:
                    raise self.fatal(_span(start), "a second document starts here", "remove the `---`")
                self.next()
        except yaml.MarkedYAMLError as error:
            raise self.syntax(error) from None
        except yaml.reader.ReaderError as error:
            before = self.text.encode()[: error.position].decode(errors="ignore").split("\n")
            raise self.fatal(
                (len(before) - 1, len(before[-1]), 1),
                "YAML does not allow this control character",
                "remove it, or save the file as UTF-8",
            ) from None
        return data

    def syntax(self, error: yaml.MarkedYAMLError) -> BadInput:
        mark = error.problem_mark
        span = (mark.line, mark.column, 1) if mark else (0, 0, 1)
        if re.match(r" *\t", self.source.at(span).text):
            return self.fatal(span, "a tab is used for indentation", "indent with spaces")
        if "\xa0" in "".join(self.source.lines[max(0, span[0] - 1) : span[0] + 1]):
            return self.fatal(
                span, "there is a no-break space on or above this line", "type a plain space in its place"
            )
        if "tag" in str(error.context):
            return self.fatal(span, "a value that starts with ! reads as a YAML tag", _QUOTE_IT)
        if "nesting depth" in str(error.problem):
            return self.too_much(span, True)
        context = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        return self.fatal(
            span,
            f"not valid YAML: {error.problem}{context}",
            "check indentation and brackets, and quote a value that holds punctuation",
        )

    def value(self, event: Any, depth: int) -> tuple[Any, Span]:
        span, before = _span(event), self.size
        self.size += 1 + len(getattr(event, "value", "")) // 100  # under aliases, a long text weighs more
        if (
            type(event) is yaml.ScalarEvent
            and event.value
            and not (event.style or event.anchor or event.tag)
            and event.value != "~"
            and self.size < MOST_VALUES
        ):
            return event.value, span  # nearly every value
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, span, depth), span
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise self.fatal(span, f"'{event.tag}' reads as a YAML tag", _QUOTE_IT)
        if depth > MOST_DEPTH or self.size > MOST_VALUES:
            raise self.too_much(span, depth > MOST_DEPTH)
        data: Any
        if isinstance(event, yaml.ScalarEvent):
            data = self.scalar(event, span)
        else:
            data = self.mapping(depth + 1) if isinstance(event, yaml.MappingStartEvent) else self.sequence(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = data, self.size - before
        return data, span

    def scalar(self, event: Any, span: Span) -> str | None:
        if event.tag == "!":
            raise self.fatal(span, "'!' reads as a YAML tag", _QUOTE_IT)
        if "\0" in event.value:
            raise self.fatal(span, "a value cannot hold a NUL character", "remove it")
        if event.style or event.tag:
            return Quoted(event.value)
        return None if event.value in ("", "~") else str(event.value)

    def alias(self, event: Any, span: Span, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise self.fatal(
                span,
                f"no anchor &{event.anchor} ends before this alias",
                "define it first, or quote a value that starts with *",
            )
        data, size = self.anchors[event.anchor]
        self.size += size
        if self.size > MOST_VALUES or depth + _depth(data) > MOST_DEPTH:
            raise self.too_much(span, self.size <= MOST_VALUES)
        return data

    def too_much(self, span: Span, deep: bool) -> BadInput:
        limit = (
            f"is nested deeper than the limit of {MOST_DEPTH} levels"
            if deep
            else f"has more than the limit of {MOST_VALUES:,} values, with its aliases expanded"
        )
        return self.fatal(span, f"the file {limit}", "simplify it")

    def sequence(self, depth: int) -> Seq:
        items = Seq()
        items.spans = []
        while not isinstance(event := self.next(), yaml.SequenceEndEvent):
            item, span = self.value(event, depth)
            items.append(item)
            items.spans.append(span)
        return items

    def mapping(self, depth: int) -> Map:
        items, merged = Map(), []
        items.spans = {}
        while not isinstance(event := self.next(), yaml.MappingEndEvent):
            (key, key_span), (item, span) = self.value(event, depth), self.value(self.next(), depth)
            if not isinstance(key, str):
                raise self.fatal(key_span, "a key must be text", "quote a value that starts with { or [")
            if key == "<<" and not isinstance(key, Quoted):
                merged += self.merged(item if isinstance(item, list) else [item], span)
            elif key in items:
                first = f"It is first given on line {items.spans[key][0][0] + 1}."
                self.source.errors.append(
                    Diagnostic(f"the key '{key}' is repeated", self.source.at(key_span), first, "keep one of them")
                )
            else:
                items[key], items.spans[key] = item, (key_span, span)
        for other in merged:
            for key in other:
                if key not in items:
                    items[key], items.spans[key] = other[key], other.spans[key]
        return items

    def merged(self, others: Sequence[Any], span: Span) -> list[Map]:
        if not all(isinstance(other, Map) for other in others):
            raise self.fatal(span, "only mappings can be merged", "give `<<` the alias of a mapping")
        return list(others)


def _span(event: Any) -> Span:
    start, end = event.start_mark, event.end_mark
    return start.line, start.column, end.column - start.column if end.line == start.line else 1


def _depth(data: Any) -> int:
    items = data.values() if isinstance(data, dict) else data if isinstance(data, list) else None
    return 0 if items is None else 1 + max(map(_depth, items), default=0)


def typed(data: Any) -> Any:
    """As GitHub reads it, except that a number whose spelling would be lost, such as 3.10, stays text."""
    if isinstance(data, dict):
        return {str(key): typed(item) for key, item in data.items()}
    if isinstance(data, list):
        return list(map(typed, data))
    if data is None or isinstance(data, Quoted):
        return data and str(data)
    if data in ("true", "True", "TRUE", "false", "False", "FALSE", "null", "Null", "NULL"):
        return {"true": True, "false": False}.get(data.lower())
    if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", data):
        return int(data)
    return float(data) if re.fullmatch(r"(0|[1-9][0-9]{0,5})\.[0-9]{0,3}[1-9]", data) else data
