"""YAML to mappings, lists and text. Every value stays as it was typed, and keeps its position."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from ..runtime.report.errors import BadInput, Diagnostic, Place
from .nodes import Map, Node, Quoted, Seq, Span, Where, depth_of, trail

Event = Any  # PyYAML does not declare what its events hold

MOST_BYTES = 2_000_000
MOST_DEPTH = 40
MOST_VALUES = 300_000  # with aliases expanded
_QUOTE_IT = 'put it in quotes, as in "!=v100"'


class Source:
    """A file that was read: its data, and the errors found in it so far."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.lines = re.split("\r\n|[\r\n\x85\u2028\u2029]", text)
        self.errors: list[Diagnostic] = []
        self.data = _Parser(self, text).document()

    @classmethod
    def read(cls, file: Path) -> Source:
        name = file.as_posix()
        with file.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            message = f"the file is larger than the limit of {MOST_BYTES:,} bytes"
            raise BadInput(Diagnostic(message, Place(name), help="fold rows into lists"))
        try:
            return cls(name, content.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            place = Place(name, error.object[: error.start].count(b"\n") + 1)
            raise BadInput(
                Diagnostic("the file is not UTF-8 text", place, help="save it as UTF-8")
            ) from None

    def at(self, span: Span) -> Place:
        line, column, width = span
        return Place(
            self.name,
            line + 1,
            column + 1,
            width,
            self.lines[line] if line < len(self.lines) else "",
        )

    def place(self, where: Where, *, key: bool = False) -> Place:
        slots = trail(self.data, where)
        if slots:
            return self.at(slots[-1].span(of_key=key))
        if isinstance(self.data, Map) and self.data:
            first_key, _ = next(iter(self.data.spans.values()))
            return self.at(first_key)
        return self.at((0, 0, 1))

    def error(
        self, where: Where, message: str, help: str = "", detail: str = "", *, key: bool = False
    ) -> None:
        self.errors.append(Diagnostic(message, self.place(where, key=key), detail, help))

    def lacks(self, where: Where, message: str, help: str) -> None:
        """Report that something is missing here, unless that comes of cutting out a fault."""
        slots = trail(self.data, where)
        value = slots[-1].value if slots else None
        if not (isinstance(value, Map | Seq) and value.was_cut):
            self.error(where, message, help, key=True)

    def raise_errors(self) -> None:
        if self.errors:
            raise BadInput(*sorted(dict.fromkeys(self.errors), key=lambda error: error.place or ()))


def read_plain(file: Path) -> object:
    """A file that a program wrote, which may be large and needs no positions."""
    try:
        return yaml.load(file.read_bytes(), yaml.CBaseLoader)
    except yaml.YAMLError as error:
        raise BadInput(
            Diagnostic("not valid YAML", Place(file.name), str(error), "write it anew")
        ) from None


class _Parser:
    """Built on events, since PyYAML's own tree has no limit on depth or on aliases."""

    def __init__(self, source: Source, text: str) -> None:
        self.source = source
        self.text = text
        self.next = yaml.CBaseLoader(text).get_event
        self.anchors: dict[str, tuple[Node, int]] = {}
        self.size = 0

    def fatal(self, span: Span, message: str, help: str) -> BadInput:
        return BadInput(*self.source.errors, Diagnostic(message, self.source.at(span), help=help))

    def document(self) -> Node:
        try:
            self.next()
            data = (
                self.value(self.next(), 0)[0]
                if isinstance(self.next(), yaml.DocumentStartEvent)
                else None
            )
            if data is None:
                raise self.fatal((0, 0, 1), "the file is empty", "put a matrix in it")
            self.next()
            while isinstance(start := self.next(), yaml.DocumentStartEvent):
                if self.value(self.next(), 0)[0] is not None:
                    raise self.fatal(
                        _span(start), "a second document starts here", "remove the `---`"
                    )
                self.next()
        except yaml.MarkedYAMLError as error:
            raise self.syntax(error) from None
        except yaml.reader.ReaderError as error:
            before = self.text.encode()[: error.position].decode(errors="ignore").split("\n")
            span = (len(before) - 1, len(before[-1]), 1)
            way_out = "remove it, or save the file as UTF-8"
            raise self.fatal(span, "YAML does not allow this control character", way_out) from None
        return data

    def syntax(self, error: yaml.MarkedYAMLError) -> BadInput:
        mark = error.problem_mark
        span = (mark.line, mark.column, 1) if mark else (0, 0, 1)
        if re.match(r" *\t", self.source.at(span).text):
            return self.fatal(span, "a tab is used for indentation", "indent with spaces")
        if "\xa0" in "".join(self.source.lines[max(0, span[0] - 1) : span[0] + 1]):
            return self.fatal(
                span,
                "there is a no-break space on or above this line",
                "type a plain space in its place",
            )
        if "tag" in str(error.context):
            return self.fatal(span, "a value that starts with ! reads as a YAML tag", _QUOTE_IT)
        if "nesting depth" in str(error.problem):
            return self.too_much(span, True)
        context = (
            f" {error.context} from line {error.context_mark.line + 1}"
            if error.context_mark
            else ""
        )
        return self.fatal(
            span,
            f"not valid YAML: {error.problem}{context}",
            "check indentation and brackets, and quote a value that holds punctuation",
        )

    def value(self, event: Event, depth: int) -> tuple[Node, Span]:
        span = _span(event)
        before = self.size
        self.size += (
            1 + len(getattr(event, "value", "")) // 100
        )  # under aliases, a long text weighs more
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
        data: Node
        if isinstance(event, yaml.ScalarEvent):
            data = self.scalar(event, span)
        elif isinstance(event, yaml.MappingStartEvent):
            data = self.mapping(depth + 1)
        else:
            data = self.sequence(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = data, self.size - before
        return data, span

    def scalar(self, event: yaml.ScalarEvent, span: Span) -> str | None:
        if event.tag == "!":
            raise self.fatal(span, "'!' reads as a YAML tag", _QUOTE_IT)
        if "\0" in event.value:
            raise self.fatal(span, "a value cannot hold a NUL character", "remove it")
        if event.style or event.tag:
            return Quoted(event.value)
        return None if event.value in ("", "~") else str(event.value)

    def alias(self, event: yaml.AliasEvent, span: Span, depth: int) -> Node:
        if event.anchor not in self.anchors:
            raise self.fatal(
                span,
                f"no anchor &{event.anchor} ends before this alias",
                "define it first, or quote a value that starts with *",
            )
        data, size = self.anchors[event.anchor]
        self.size += size
        if self.size > MOST_VALUES or depth + depth_of(data) > MOST_DEPTH:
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
        items = Map()
        merged = []
        items.spans = {}
        while not isinstance(event := self.next(), yaml.MappingEndEvent):
            (key, key_span) = self.value(event, depth)
            (item, span) = self.value(self.next(), depth)
            if not isinstance(key, str):
                raise self.fatal(
                    key_span, "a key must be text", "quote a value that starts with { or ["
                )
            if key == "<<" and not isinstance(key, Quoted):
                merged += self.merged(item if isinstance(item, list) else [item], span)
            elif key in items:
                first = f"It is first given on line {items.spans[key][0][0] + 1}."
                self.source.errors.append(
                    Diagnostic(
                        f"the key '{key}' is repeated",
                        self.source.at(key_span),
                        first,
                        "keep one of them",
                    )
                )
            else:
                items[key] = item
                items.spans[key] = (key_span, span)
        for other in merged:
            for key in other:
                if key not in items:
                    items[key] = other[key]
                    items.spans[key] = other.spans[key]
        return items

    def merged(self, others: Sequence[Node], span: Span) -> list[Map]:
        mappings = [other for other in others if isinstance(other, Map)]
        if len(mappings) < len(others):
            raise self.fatal(
                span, "only mappings can be merged", "give `<<` the alias of a mapping"
            )
        return mappings


def _span(event: Event) -> Span:
    start = event.start_mark
    end = event.end_mark
    return start.line, start.column, end.column - start.column if end.line == start.line else 1
