"""Matching tests by path, node id or glob."""

from __future__ import annotations

import re
from typing import Iterable

# A test's name starts at `::`, and a pattern for paths stops there.
_ANYTHING = "(?:(?!::).)"
_IN_A_FOLDER = "(?:(?!::)[^/])"
_IN_PATH = {
    "**/": f"(?:{_ANYTHING}*/)?",
    "**": f"{_ANYTHING}*",
    "*": f"{_IN_A_FOLDER}*",
    "?": _IN_A_FOLDER,
}
_IN_NAME = {"**/": ".*/", "**": ".*", "*": ".*", "?": "."}


def compile_selectors(selectors: Iterable[str]) -> re.Pattern[str]:
    """Matches the tests that any selector names, with all that lies below them. Brackets are plain text."""
    return re.compile("|".join(map(_translate, selectors)) or "(?!)", re.DOTALL)


def _translate(selector: str) -> str:
    path, colons, name = re.sub(r"\*{3,}", "**", selector).partition("::")
    path = re.sub(r"^(\./)+|/+$", "", path.replace("\\", "/"))
    if path.startswith("*") and "/" not in path:
        path = f"**/{path}"
    if colons:
        return _wild(path, _IN_PATH) + colons + _wild(name, _IN_NAME) + r"(?:\Z|::|\[)"
    return _wild(path, _IN_PATH) + r"(?:\Z|/|::)"


def _wild(text: str, meanings: dict[str, str]) -> str:
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", text)
    return "".join(meanings.get(part) or re.escape(part) for part in parts)
