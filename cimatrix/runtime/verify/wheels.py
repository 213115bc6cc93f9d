"""Whether a row tested the very wheels that its builds left."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..host.interpreter import Interpreter, interpreter_of, is_site_folder
from ..report.errors import Diagnostic
from .builds import Wheel
from .difference import difference
from .evidence import Evidence, Observed

_CHUNK = 1 << 20


def those_wheels(evidence: Evidence, suite: Observed) -> Iterator[Diagnostic]:
    """A suite can install packages, have an environment of its own, or import the checkout."""
    if not evidence.wheels:
        return
    # A linter may well read the checkout, where other suites run the tests.
    processes = suite.reports.testers if evidence.tests_ran else suite.reports.others
    for process in {str((one.survey, one.modules)): one for one in processes}.values():
        assert process.survey
        python = interpreter_of(process.survey)
        yield from other_copies(evidence.wheels, python)
        for wheel in not_installed(evidence.wheels, python):
            if imported := sorted(_modules(wheel).keys() & process.modules.keys()):
                yield _difference(wheel, f"that the tests imported {imported[0]} from the checkout")


def not_installed(wheels: Iterable[Wheel], python: Interpreter) -> list[Wheel]:
    return [wheel for wheel in wheels if wheel.project not in python.packages]


def other_copies(wheels: Iterable[Wheel], python: Interpreter) -> Iterator[Diagnostic]:
    sites = list(map(Path, filter(is_site_folder, python.survey.installed)))
    for wheel in wheels:
        installed = python.distributions.get(wheel.project)
        if installed is None:  # a build may have renamed the project
            files = (
                path
                for path in _modules(wheel).values()
                for site in sites
                if (site / path).exists()
            )
            if taken := next(files, ""):
                yield _difference(wheel, f"that another package has installed its {taken}")
        elif changed := _first_change(wheel, installed.metadata.parent):
            found = f"another copy, {installed.version}, in which {changed} is missing or differs"
            yield _difference(wheel, found)


def _difference(wheel: Wheel, found: str) -> Diagnostic:
    way_out = f"install {wheel.project} by that name, with pip or `uv pip`, and not from the checkout or a lock file"
    return difference(wheel.project, f"the built {wheel.file.name}", found, way_out)


def _modules(wheel: Wheel) -> dict[str, str]:
    """Each with its file. Unrelated wheels ship tests of the same names."""
    files = (path for path in wheel.members if path.endswith((".py", ".so", ".pyd")))
    names = {
        path.partition(".")[0].removesuffix("/__init__").replace("/", "."): path for path in files
    }
    return {name: path for name, path in names.items() if not name.startswith(("test", "conftest"))}


def _first_change(wheel: Wheel, site: Path) -> str:
    """By content, since an installer need not record where a package came from."""
    if not site.is_dir():  # an environment that was thrown away after its tests
        return ""
    changed = (path for path, crc in wheel.members.items() if _checksum(site / path) != crc)
    return next(changed, "")


def _checksum(file: Path) -> int | None:
    if not file.is_file():
        return None
    checksum = 0
    with file.open("rb") as stream:
        while chunk := stream.read(_CHUNK):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
