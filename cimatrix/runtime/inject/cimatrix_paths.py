"""Matching tests by path, node id or glob."""

from __future__ import annotations

import re
from typing import Iterable

_IN_PATH = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_IN_NAME = {"**/": ".*/", "**": ".*", "*": ".*", "?": "."}


def compile_selectors(selectors: Iterable[str]) -> re.Pattern[str]:
    """Matches the tests that any selector names, with all that lies below them. Brackets are plain text."""
    either = "|".join(map(_translate, selectors)) or "(?!)"
    return re.compile(rf"(?:{either})(?:\Z|/|::|\[)", re.DOTALL)


def _translate(selector: str) -> str:
    def wild(text: str, meanings: dict[str, str]) -> str:
        return "".join(
            meanings.get(part) or re.escape(part) for part in re.split(r"(\*\*/|\*\*|\*|\?)", text)
        )

    path, colons, name = re.sub(r"\*{3,}", "**", selector).partition("::")
    path = re.sub(r"^(\./)+|/+$", "", path.replace("\\", "/"))
    if path.startswith("*") and "/" not in path:
        path = f"**/{path}"
    return wild(path, _IN_PATH) + colons + wild(name, _IN_NAME)
