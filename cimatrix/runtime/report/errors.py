"""The one diagnostic type of the product, and the errors that carry it."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

_EXCERPT = 100


class Severity(Enum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Place(NamedTuple):
    file: str
    line: int = 0
    column: int = 1
    width: int = 1
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file

    def excerpt(self) -> list[str]:
        if not self.text:
            return []
        start = max(0, self.column + 20 - _EXCERPT) if len(self.text) > _EXCERPT else 0
        shown = self.text[start : start + _EXCERPT]
        offset = self.column - 1 - start
        carets = "^" * max(1, min(self.width, len(shown) - offset))
        return [f"{self.line} | {shown}", f"{' ' * len(str(self.line))} | {' ' * offset}{carets}"]


class Diagnostic(NamedTuple):
    message: str
    place: Place | None = None
    detail: str = ""
    help: str = ""
    severity: Severity = Severity.ERROR
    code: str = ""

    def explanation(self) -> list[str]:
        return self.detail.splitlines() + (f"help: {self.help}".splitlines() if self.help else [])

    def __str__(self) -> str:
        where = f"{self.place}: " if self.place else ""
        code = f"[{self.code}]" if self.code else ""
        body = (self.place.excerpt() if self.place else []) + self.explanation()
        return "\n  ".join([f"{where}{self.severity.value}{code}: {self.message}", *body])


class Failure(Exception):
    """A check or a test failed, or the rendered files are stale."""

    exit_code = 1

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__("\n".join(map(str, diagnostics)))
        self.diagnostics = diagnostics


class BadInput(Failure):
    exit_code = 2


class NotTheRow(Failure):
    exit_code = 3


class Cancelled(Failure):
    exit_code = 130


def near_miss(word: str, names: Iterable[str], cutoff: float = 0.66) -> str | None:
    import difflib

    by_lower = {name.lower(): name for name in names}
    close = difflib.get_close_matches(word.lower()[:200], by_lower, n=1, cutoff=cutoff)
    return by_lower[close[0]] if close else None


def suggest(word: str, names: Iterable[str]) -> str:
    """The way out of an unknown name: the nearest known one, or else the choices."""
    known = list(names)
    if close := near_miss(word, known):
        return f"did you mean '{close}'?"
    return f"use one of: {some(known, 20)}" if known else "there is none to choose from"


def some(items: Iterable[str], most: int = 5) -> str:
    listed = list(items)
    return ", ".join(listed[:most]) + (
        f" and {len(listed) - most} more" if len(listed) > most else ""
    )


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
