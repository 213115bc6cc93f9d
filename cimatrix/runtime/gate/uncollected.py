"""Test files in the repository that no suite collected."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from ..host.toolkit import read_text
from .tally import Tally

_USUAL = ("test_*.py", "*_test.py")
_NOT_THE_PROJECTS = ("build", "dist", "node_modules", "site-packages", "_deps", "__pycache__")
_HAS_A_TEST = re.compile(r"(?m)^\s*(?:(?:async +)?def test|class \w*Test)")


def uncollected(root: Path, tally: Tally) -> list[str]:
    if not tally.files:  # the tests are not of a kind that cimatrix sees
        return []
    whole = {
        name for tests in tally.idle.values() for name in tests if "::" not in name
    }  # skipped files and folders
    known = tally.files | whole
    return sorted(
        path
        for path in _test_files(root, tally.patterns or set(_USUAL))
        if not _is_known(path, known) and _HAS_A_TEST.search(read_text(str(root / path)))
    )


def _test_files(root: Path, patterns: set[str]) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        here = Path(folder)
        # An environment, a submodule or another checkout.
        if here != root and {"pyvenv.cfg", ".git", "conda-meta"} & {*names, *folders}:
            folders.clear()
            continue
        folders[:] = [
            name for name in folders if not name.startswith(".") and name not in _NOT_THE_PROJECTS
        ]
        for name in names:
            if name.endswith(".py") and any(fnmatch(name, pattern) for pattern in patterns):
                yield (here / name).relative_to(root).as_posix()


def _is_known(path: str, known: set[str]) -> bool:
    """Itself or a folder that it lies in. An installed package's tests go by the end of their path."""
    parts = path.split("/")
    starts = range(max(1, len(parts) - 1))
    return any(
        "/".join(parts[start:end]) in known
        for start in starts
        for end in range(start + 1, len(parts) + 1)
        if start == 0 or end - start > 1
    )
