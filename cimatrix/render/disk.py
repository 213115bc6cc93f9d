"""Bringing `.github/` in line with the rendered files, and touching nothing else."""

import contextlib
import glob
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
    present = {path: _read(root, path) for path in dict.fromkeys([*_in_our_places(root), *files])}
    ours = {
        path: text for path, text in present.items() if text is not None and _is_ours(path, text)
    }
    foreign = [
        path for path in files if path not in ours and os.path.lexists(os.path.join(root, path))
    ]
    if foreign:
        message = "cimatrix did not generate this file, and will not overwrite it"
        raise BadInput(
            *(
                Diagnostic(message, Place(path), help="move it away, or delete it")
                for path in foreign
            )
        )
    found = [
        Change(path, text, None)
        for path, text in sorted(ours.items())
        if path not in files and text
    ]
    for path, text in files.items():
        if path.endswith(".yml") and ours.get(path, text) != text:
            text = keep_bumps(text, ours[path], earlier_actions)
        if ours.get(path) != text:
            found.append(Change(path, ours.get(path), text))
    return found


def _in_our_places(root: Path) -> Iterator[str]:
    patterns = (
        "workflows/cimatrix*.yml",
        "cimatrix/**/*.*",
        "actions/cimatrix/**/*.py",
        "actions/cimatrix/*.yml",
    )
    for pattern in patterns:
        for path in glob.iglob(f".github/{pattern}", root_dir=root, recursive=True):
            yield path.replace(os.sep, "/")


def _read(root: Path, path: str) -> str | None:
    name = os.path.join(root, path)
    if not os.path.isfile(name) or os.path.islink(name):
        return None
    with open(name, "rb", buffering=0) as file:
        return store.normalised(file.read()).decode(errors="replace")


def _is_ours(path: str, text: str) -> bool:
    return not text or store.marker(path).partition(" Do not")[0] in text[:2000]


def apply(root: Path, wanted: list[Change]) -> None:
    """All new text is on disk before the first file is replaced, so a full disk changes nothing."""
    for leftover in glob.iglob(f".github/**/*{_STAGED}", root_dir=root, recursive=True):
        (root / leftover).unlink()
    staged = {
        change.path: root / (change.path + _STAGED) for change in wanted if change.new is not None
    }
    try:
        for folder in {os.path.dirname(path) for path in staged}:
            (root / folder).mkdir(parents=True, exist_ok=True)
        for path, _, text in wanted:
            if text is not None:
                staged[path].write_bytes(text.encode())
        for path, _, text in wanted:
            if text is None:
                (root / path).unlink()
            else:
                os.replace(staged[path], root / path)
    except BaseException:
        for file in staged.values():
            with contextlib.suppress(OSError):
                file.unlink()
        raise
    finally:
        for folder in {os.path.dirname(change.path) for change in wanted}:
            _remove_if_empty(root, Path(folder))


def _remove_if_empty(root: Path, folder: Path) -> None:
    with contextlib.suppress(OSError):  # at the first folder that is not empty
        for one in (folder, *folder.parents[:-1]):
            (root / one).rmdir()
