"""Matching tests by path, node id or glob; and files by path or glob."""

from __future__ import annotations

import re
from typing import Iterable


def _for_paths(anything: str, in_a_folder: str) -> dict[str, str]:
    return {
        "**/": f"(?:{anything}*/)?",
        "**": f"{anything}*",
        "*": f"{in_a_folder}*",
        "?": in_a_folder,
    }


_IN_A_FILE = _for_paths(".", "[^/]")
# A test's name starts at `::`, and a pattern for paths stops there.
_IN_PATH = _for_paths("(?:(?!::).)", "(?:(?!::)[^/])")
_IN_NAME = {"**/": ".*/", "**": ".*", "*": ".*", "?": "."}


def compile_selectors(selectors: Iterable[str]) -> re.Pattern[str]:
    """Matches the tests that any selector names, with all that lies below them. Brackets are plain text."""
    return _any_of(map(_translate, selectors))


def compile_paths(selectors: Iterable[str]) -> re.Pattern[str]:
    """The same for files, in whose names `::` means nothing."""
    return _any_of(_wild(_as_path(selector), _IN_A_FILE) + r"(?:\Z|/)" for selector in selectors)


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns) or "(?!)", re.DOTALL)


def _translate(selector: str) -> str:
    path, colons, name = selector.partition("::")
    pattern = _wild(_as_path(path), _IN_PATH)
    if colons:
        return pattern + colons + _wild(name, _IN_NAME) + r"(?:\Z|::|\[)"
    return pattern + r"(?:\Z|/|::)"


def _as_path(written: str) -> str:
    path = re.sub(r"^(\./)+|/+$", "", written.replace("\\", "/"))
    if path.startswith("*") and "/" not in path:
        path = f"**/{path}"
    return path.replace("**/*", "**")  # the same, and far quicker to match


def _wild(text: str, meanings: dict[str, str]) -> str:
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", re.sub(r"\*{3,}", "**", text))
    return "".join(meanings.get(part) or re.escape(part) for part in parts)
