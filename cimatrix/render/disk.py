"""Bringing `.github/` in line with the rendered files, and touching nothing else."""

import contextlib
import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from ..runtime.locks import locked
from ..runtime.plan import store
from ..runtime.report.errors import BadInput, Diagnostic, Place
from .actions import keep_bumps

_STAGED = ".cimatrix-staged"
# Each folder with how the names of our files in it start, and how they end.
_OUR_PLACES = {
    ".github/workflows": ("cimatrix", (".yml",)),
    store.FOLDER: ("", (".txt", ".md", ".json")),
    ".github/actions/cimatrix": ("", (".py", ".yml")),
}


class Change(NamedTuple):
    path: str
    old: str | None
    new: str | None


def one_at_a_time(root: Path) -> AbstractContextManager[None]:
    """Of two renders at once, one would take the other's staged files for leftovers."""
    name = store.digest(os.fsencode(root), size=16)
    user = os.getuid() if hasattr(os, "getuid") else 0
    return locked(Path(tempfile.gettempdir(), f"cimatrix-{user}-{name}.lock"))


def changes(root: Path, files: dict[str, str], earlier_actions: Collection[str]) -> list[Change]:
    """What writing would change. Line ends do not count, since git may have converted them."""
    present = {path: text_of(f"{root}/{path}") for path in _in_our_places(root)}
    ours = {path: text for path, text in present.items() if _is_ours(path, text)}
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


def files_under(folder: str, *endings: str) -> Iterator[str]:
    """Their paths from the folder. A link to a file is left out."""
    try:
        entries = list(os.scandir(folder))
    except FileNotFoundError, NotADirectoryError:
        return
    for entry in entries:
        if entry.is_file(follow_symlinks=False) and entry.name.endswith(endings):
            yield entry.name
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from (f"{entry.name}/{name}" for name in files_under(entry.path, *endings))


def text_of(file: str) -> str:
    with open(file, "rb", buffering=0) as stream:
        return store.normalised(stream.read()).decode(errors="replace")


def _in_our_places(root: Path) -> Iterator[str]:
    for folder, (start, endings) in _OUR_PLACES.items():
        for name in files_under(f"{root}/{folder}", *endings):
            if name.startswith(start):
                yield f"{folder}/{name}"


def _is_ours(path: str, text: str) -> bool:
    return not text or store.marker(path).partition(" Do not")[0] in text[:2000]


def apply(root: Path, wanted: list[Change]) -> None:
    """All new text is on disk before the first file is replaced, so a full disk changes nothing."""
    for leftover in files_under(f"{root}/.github", _STAGED):
        (root / ".github" / leftover).unlink()
    staged = {path: f"{root}/{path}{_STAGED}" for path, _, text in wanted if text is not None}
    try:
        for folder in {os.path.dirname(path) for path in staged}:
            (root / folder).mkdir(parents=True, exist_ok=True)
        for path, _, text in wanted:
            if text is not None:
                Path(staged[path]).write_bytes(text.encode())
        for path, _, text in wanted:
            if text is None:
                (root / path).unlink()
            else:
                os.replace(staged[path], f"{root}/{path}")
    except BaseException:
        for file in staged.values():
            with contextlib.suppress(OSError):
                os.unlink(file)
        raise
    finally:
        for folder in {os.path.dirname(change.path) for change in wanted}:
            _remove_if_empty(root, Path(folder))


def _remove_if_empty(root: Path, folder: Path) -> None:
    with contextlib.suppress(OSError):  # at the first folder that is not empty
        for one in (folder, *folder.parents[:-1]):
            (root / one).rmdir()
