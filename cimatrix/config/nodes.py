"""What a YAML file is read into: mappings, lists and text that remember where they stood."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..runtime.records import Json

Where = tuple[str | int, ...]
Span = tuple[int, int, int]  # line and column, both from 0, and width
_WORDS = {"true": True, "false": False, "null": None}


class Quoted(str):
    """Text that was quoted, and so is no number or boolean to GitHub."""


class Map(dict[str, "Node"]):
    spans: dict[str, tuple[Span, Span]]  # of each key and its value
    was_cut = False  # a faulty item was reported and taken out


class Seq(list["Node"]):
    spans: list[Span]
    was_cut = False


Node = Map | Seq | str | None


class InMap(NamedTuple):
    """Where a value stands: in this mapping, under this key."""

    holder: Map
    key: str

    @property
    def value(self) -> Node:
        return self.holder[self.key]

    def span(self, *, of_key: bool) -> Span:
        return self.holder.spans[self.key][0 if of_key else 1]

    def cut(self) -> None:
        del self.holder[self.key], self.holder.spans[self.key]
        self.holder.was_cut = True


class InSeq(NamedTuple):
    holder: Seq
    key: int

    @property
    def value(self) -> Node:
        return self.holder[self.key]

    def span(self, *, of_key: bool) -> Span:
        return self.holder.spans[self.key]

    def cut(self) -> None:
        del self.holder[self.key], self.holder.spans[self.key]
        self.holder.was_cut = True


def trail(node: Node, where: Where) -> list[InMap | InSeq]:
    """The way to a value, as far as it is in the file."""
    slots: list[InMap | InSeq] = []
    for key in where:
        if isinstance(node, Map) and isinstance(key, str) and key in node:
            slots.append(InMap(node, key))
        elif isinstance(node, Seq) and isinstance(key, int) and key < len(node):
            slots.append(InSeq(node, key))
        elif isinstance(node, Map) and key != 0:
            break
        else:
            continue  # a short form, as one value is for a list of one
        node = slots[-1].value
    return slots


def texts_in(value: object, where: Where = ()) -> Iterator[tuple[str, Where]]:
    """Each text in it, with its place."""
    if isinstance(value, str):
        yield value, where
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from texts_in(item, (*where, key))
    elif isinstance(value, list | tuple):
        yield from texts_in(dict(enumerate(value)), where)


def depth_of(node: Node) -> int:
    if isinstance(node, Map):
        return 1 + max(map(depth_of, node.values()), default=0)
    if isinstance(node, Seq):
        return 1 + max(map(depth_of, node), default=0)
    return 0


def typed(node: object) -> Json:
    """As GitHub reads it, except that a number whose spelling would be lost, such as 3.10, stays text."""
    if isinstance(node, dict):
        return {str(key): typed(item) for key, item in node.items()}
    if isinstance(node, list):
        return list(map(typed, node))
    if node is None:
        return None
    text = str(node)
    return text if isinstance(node, Quoted) else _unquoted(text)


def _unquoted(text: str) -> Json:
    word = text.lower()
    if word in _WORDS and text in (word, word.title(), word.upper()):
        return _WORDS[word]
    if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text):
        return int(text)
    if re.fullmatch(r"(0|[1-9][0-9]{0,5})\.[0-9]{0,3}[1-9]", text):
        return float(text)
    return text
