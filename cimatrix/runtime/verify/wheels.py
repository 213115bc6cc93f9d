"""Whether a row tested the very wheels that its builds left."""

import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..host.interpreter import Interpreter, interpreter_of
from ..report.errors import Diagnostic
from .builds import project_of
from .difference import difference
from .evidence import Evidence, Observed

_CHUNK = 1 << 20
_BY_NAME = "install the project by its name, with pip or `uv pip`, and not from the checkout or a lock file"


def those_wheels(evidence: Evidence, suite: Observed) -> Iterator[Diagnostic]:
    """A suite can install packages, have an environment of its own, or import the checkout."""
    if not evidence.wheels:
        return
    processes = {str((one.survey, one.modules)): one for one in suite.reports.testers}
    for process in processes.values():
        assert process.survey
        python = interpreter_of(process.survey)
        yield from other_copies(evidence.wheels, python)
        for wheel in not_installed(evidence.wheels, python):
            if imported := sorted(_modules(wheel) & process.modules.keys()):
                found = f"that it is not installed, and the tests imported {imported[0]} from the checkout"
                yield difference(project_of(wheel), f"the built {wheel.name}", found, _BY_NAME)


def not_installed(wheels: Iterable[Path], python: Interpreter) -> list[Path]:
    return [wheel for wheel in wheels if project_of(wheel) not in python.packages]


def other_copies(wheels: Iterable[Path], python: Interpreter) -> Iterator[Diagnostic]:
    for wheel in wheels:
        installed = python.distributions.get(project_of(wheel))
        if installed and (changed := _first_change(wheel, installed.metadata.parent)):
            found = f"another copy, {installed.version}, in which {changed} is missing or differs"
            yield difference(installed.name, f"the built {wheel.name}", found, _BY_NAME)


def _members(wheel: Path) -> dict[str, int]:
    """What an installer puts in site-packages as it is, with each file's checksum."""
    import zipfile

    with zipfile.ZipFile(wheel) as archive:
        files = [member for member in archive.infolist() if not member.is_dir()]
    paths = {re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", one.filename): one.CRC for one in files}
    elsewhere = re.compile(r"[^/]+\.data/|[^/]+\.dist-info/(?!METADATA)")
    return {path: checksum for path, checksum in paths.items() if not elsewhere.match(path)}


def _modules(wheel: Path) -> set[str]:
    sources = (path.removesuffix(".py") for path in _members(wheel) if path.endswith(".py"))
    names = {path.removesuffix("/__init__").replace("/", ".") for path in sources}
    return {name for name in names if not name.startswith(("test", "conftest"))}


def _first_change(wheel: Path, site: Path) -> str:
    """By content, since an installer need not record where a package came from."""
    if not site.is_dir():  # an environment that was thrown away after its tests
        return ""
    changed = (path for path, crc in _members(wheel).items() if _checksum(site / path) != crc)
    return next(changed, "")


def _checksum(file: Path) -> int | None:
    if not file.is_file():
        return None
    checksum = 0
    with file.open("rb") as stream:
        while chunk := stream.read(_CHUNK):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
