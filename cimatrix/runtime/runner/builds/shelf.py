"""The folder of `--builds`. In it, each build has a folder with its files and a list of them.

An artifact is such a folder. It loses file modes on the way, so the list has them.
"""

import hashlib
import json
import os
import shlex
import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ...host.commit import short
from ...plan.row import Row
from ...plan.store import Stored
from ...records import decode, encode
from ...report.errors import BadInput, Diagnostic, Failure, Place
from ...verify.builds import Built, BuiltFile, is_for_python, project_of

MANIFEST = "cimatrix-build.json"
_NO_PRODUCT = {".gitignore", MANIFEST}  # `uv build` leaves the first
_CHUNK = 1 << 20


class Taken(NamedTuple):
    builds: list[Built]
    wheels: list[Path]  # as the row finds them; of a project that has several, none

    @property
    def pins(self) -> list[str]:
        """Constraints by which a project's name means its built wheel."""
        return [f"{project_of(wheel)} @ {wheel.as_uri()}" for wheel in self.wheels]


def files_in(folder: Path) -> dict[str, BuiltFile]:
    walked = os.walk(folder, followlinks=True)
    found = (Path(inner, name) for inner, _, names in walked for name in names)
    files = {file.relative_to(folder).as_posix(): file for file in found if file.is_file()}
    return {name: _described(files[name]) for name in sorted(files.keys() - _NO_PRODUCT)}


def _described(file: Path) -> BuiltFile:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while chunk := stream.read(_CHUNK):
            digest.update(chunk)
    return BuiltFile(digest.hexdigest(), file.stat().st_mode & 0o777)


def withdraw(shelf: Path, build: str) -> None:
    """Ahead of a build, so that no row takes an earlier one's files if this one fails. They stay until it passes."""
    if shelf.is_file():
        raise BadInput(Diagnostic("this is a file", Place(str(shelf)), help="name a folder"))
    place = shelf / build
    if (place / MANIFEST).is_file():
        (place / MANIFEST).write_bytes(b"")
    elif place.exists() and (place.is_file() or any(place.iterdir())):
        message = "cimatrix did not make this, and will not replace it"
        way_out = "move it away, or name another folder"
        raise BadInput(Diagnostic(message, Place(str(place)), help=way_out))


def put(built: Built, out: Path, shelf: Path) -> None:
    partial = shelf / f".{built.build}.{os.getpid()}"
    try:
        _copy(built, out, partial)
        (partial / MANIFEST).write_text(json.dumps(encode(built)), encoding="ascii")
        shutil.rmtree(shelf / built.build, ignore_errors=True)
        os.rename(partial, shelf / built.build)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _copy(built: Built, source: Path, target: Path) -> None:
    for name, file in built.files.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).unlink(missing_ok=True)
        shutil.copyfile(source / name, target / name)
        (target / name).chmod(file.mode & 0o777)


def take(stored: Stored, row: Row, commit: str, shelf: Path, into: Path) -> Taken:
    """The row's builds, each under its name. Several of one name share it, unless their files would collide."""
    names = {id: stored.plan.row(id).build for id in row.builds}
    builds = [_checked(stored, id, commit, shelf) for id in row.builds]
    versions = {(names[one.build], *item) for one in builds for item in one.files.items()}
    paths = Counter((name, path) for name, path, _ in versions)
    colliding = {name for (name, _), times in paths.items() if times > 1}
    wheels = set()
    for built in builds:
        name = names[built.build]
        folder = into / name / built.build if name in colliding else into / name
        _copy(built, shelf / built.build, folder)
        wheels |= {folder / wheel for wheel in built.code}
    return Taken(builds, _one_of_each(row, sorted(wheels)))


def _one_of_each(row: Row, wheels: list[Path]) -> list[Path]:
    if row.build:  # it may have been given the wheels of every Python
        wheels = [wheel for wheel in wheels if is_for_python(wheel.name, row.fields.python)]
    projects = Counter(map(project_of, wheels))
    several = [project for project, number in projects.items() if number > 1]
    if several and not row.build:  # a build may gather several, to merge them
        message = f"two of this row's builds left a wheel of {several[0]}"
        way_out = "keep this row from one of them with `when` or `unless`"
        raise Failure(Diagnostic(message, help=way_out))
    return [wheel for wheel in wheels if project_of(wheel) not in several]


def _checked(stored: Stored, id: str, commit: str, shelf: Path) -> Built:
    def refusal(why: str) -> Failure:
        way_out = f"make it: cimatrix run {id} --builds {shlex.quote(str(shelf))}"
        return Failure(Diagnostic(f"build {id} {why}", help=way_out))

    try:
        listed = (shelf / id / MANIFEST).read_bytes()
        if not listed:
            raise refusal("did not pass when it was last made")
        built = decode(Built, json.loads(listed), sparse=False)
    except (FileNotFoundError, NotADirectoryError):
        raise refusal(f"is missing from {shelf}") from None
    except (ValueError, RecursionError):
        raise refusal("is damaged") from None
    if built.commit != commit:
        raise refusal(f"is of commit {short(built.commit)}, not of {short(commit)}")
    if built.build != id or built.plan != stored.checksum:
        raise refusal("is of another plan")
    present = files_in(shelf / id)
    for name, file in built.files.items():
        if name not in present or present[name].sha256 != file.sha256:
            raise refusal(f"is damaged: {name} is missing or was changed")
    if not built.code.keys() <= built.files.keys():
        raise refusal("is damaged")
    return built
