"""Bringing `.github/` in line with the rendered files, and touching nothing else."""

import contextlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from ..runtime.plan import store
from ..runtime.report.errors import BadInput, Diagnostic, Place
from .actions import keep_bumps

_STAGED = ".cimatrix-staged"


class Change(NamedTuple):
    path: str
    old: str | None
    new: str | None


def changes(root: Path, files: dict[str, str], earlier_actions: Collection[str]) -> list[Change]:
    """What writing would change. Line ends do not count, since git may have converted them."""
    present = {path: _read(root / path) for path in dict.fromkeys([*_in_our_places(root), *files])}
    ours = {path: text for path, text in present.items() if text is not None and _is_ours(path, text)}
    foreign = [path for path in files if path not in ours and os.path.lexists(root / path)]
    if foreign:
        message = "cimatrix did not generate this file, and will not overwrite it"
        raise BadInput(*(Diagnostic(message, Place(path), help="move it away, or delete it") for path in foreign))
    found = [Change(path, text, None) for path, text in sorted(ours.items()) if path not in files and text]
    for path, text in files.items():
        if path.endswith(".yml") and ours.get(path, text) != text:
            text = keep_bumps(text, ours[path], earlier_actions)
        if ours.get(path) != text:
            found.append(Change(path, ours.get(path), text))
    return found


def _in_our_places(root: Path) -> Iterator[str]:
    for pattern in ("workflows/cimatrix*.yml", "cimatrix/**/*.*", "actions/cimatrix/**/*.py", "actions/cimatrix/*.yml"):
        yield from (file.relative_to(root).as_posix() for file in (root / ".github").glob(pattern))


def _read(file: Path) -> str | None:
    if not file.is_file() or file.is_symlink():
        return None
    return store.normalised(file.read_bytes()).decode(errors="replace")


def _is_ours(path: str, text: str) -> bool:
    return not text or store.marker(path).partition(" Do not")[0] in text[:2000]


def apply(root: Path, wanted: list[Change]) -> None:
    """All new text is on disk before the first file is replaced, so a full disk changes nothing."""
    for leftover in (root / ".github").rglob(f"*{_STAGED}"):
        leftover.unlink()
    staged = {change.path: root / (change.path + _STAGED) for change in wanted if change.new is not None}
    try:
        for path, _, text in wanted:
            if text is not None:
                staged[path].parent.mkdir(parents=True, exist_ok=True)
                staged[path].write_bytes(text.encode())
        for path, _, text in wanted:
            if text is None:
                (root / path).unlink()
            else:
                os.replace(staged[path], root / path)
    finally:
        for change in wanted:
            _tidy(root, root / (change.path + _STAGED))


def _tidy(root: Path, staged: Path) -> None:
    with contextlib.suppress(OSError):  # at the first folder that is not empty
        staged.unlink(missing_ok=True)
        for folder in staged.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
