"""What a Python is, and which packages it can import."""

import marshal
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..inject import INJECT
from ..plan.versions import PythonVersion, Version, minor
from ..records import decode
from ..report.errors import Diagnostic, NotTheRow
from .toolkit import conda_packages

# The toolkit's own wheels carry its minor, unlike cuBLAS and the other libraries.
_TELLING = ("nvidia-cuda-nvrtc", "nvidia-cuda-runtime", "nvidia-nvjitlink", "nvidia-cuda-nvcc")
_WINDOWS_BUILDS = {"(AMD64)": "amd64", "(ARM64)": "arm64", "(Intel)": "x86"}


class Survey(NamedTuple):
    """What an interpreter says of itself."""

    version: PythonVersion
    executable: str
    prefix: str
    build: str
    made: float  # when its virtual environment was
    installed: dict[str, list[str]]  # each folder on its path, with the metadata folders in it

    @property
    def python(self) -> PythonVersion:
        """The minor."""
        build = "t" if self.version.free_threaded else ""
        return PythonVersion(self.version.minor + build)

    @property
    def arch(self) -> str | None:
        """Only where it can differ from the machine's: Windows on Arm also runs x86-64 Pythons."""
        return next((arch for mark, arch in _WINDOWS_BUILDS.items() if mark in self.build), None)


class Distribution(NamedTuple):
    name: str
    version: str
    metadata: Path


class Interpreter(NamedTuple):
    survey: Survey
    distributions: dict[str, Distribution]
    packages: dict[str, str]  # name to version, with those of a conda environment


def toolkit_wheel(packages: Mapping[str, str]) -> str | None:
    """The one that tells which toolkit the wheels are of."""
    names = (name + suffix for name in _TELLING for suffix in ("", "-cu12", "-cu11"))
    return next((name for name in names if name in packages), None)


def wheels_minor(packages: Mapping[str, str]) -> Version | None:
    wheel = toolkit_wheel(packages)
    return minor(packages[wheel]) if wheel else None


def interpreter_of(survey: Survey) -> Interpreter:
    distributions: dict[str, Distribution] = {}
    for one in _distributions(survey):
        distributions.setdefault(one.name, one)  # the first on the path wins
    packages = {name: one.version for name, one in distributions.items()}
    return Interpreter(survey, distributions, conda_packages(Path(survey.prefix)) | packages)


def _distributions(survey: Survey) -> Iterator[Distribution]:
    """Read from folder names, which is far quicker than importlib.metadata."""
    for folder, entries in survey.installed.items():
        for entry in sorted(entries):
            stem = re.sub(r"-py[0-9.]+(-.*)?$", "", os.path.splitext(entry)[0])
            name, *version = re.split(r"-(?=[0-9])", stem, maxsplit=1)
            metadata = Path(folder, entry)
            stated = version[0].replace("_", "+") if version else _stated(metadata)
            yield Distribution(re.sub(r"[-_.]+", "-", name).lower(), stated, metadata)


def _stated(metadata: Path) -> str:
    for file in (metadata / "PKG-INFO", metadata / "METADATA", metadata):
        if file.is_file() and (found := re.search(rb"(?m)^Version: *(\S+)", file.read_bytes())):
            return found[1].decode(errors="replace")
    return ""


class Inspection:
    """It starts at once, so that the caller can do something else until it wants the answer."""

    def __init__(self, python: str | None, env: Mapping[str, str]) -> None:
        self.python = python
        self.child = None
        if python:
            code = f"import sys; sys.path[:] = [{str(INJECT)!a}, *filter(None, sys.path)]"
            code += "; import cimatrix_survey; cimatrix_survey.main()"
            self.child = subprocess.Popen(
                [python, "-B", "-c", code], env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )

    def answer(self) -> Interpreter:
        if self.child is None:
            raise NotTheRow(
                Diagnostic("there is no python on PATH", help="activate the environment to test")
            )
        printed, complaint = self.child.communicate()
        try:
            record = marshal.loads(bytes.fromhex(printed.splitlines()[-1].decode()))
            return interpreter_of(decode(Survey, record))
        except (ValueError, IndexError, EOFError):
            said = complaint.decode(errors="replace").strip()
            message = f"{self.python} could not be inspected"
            raise NotTheRow(Diagnostic(message, None, said, "use Python 3.8 or newer")) from None


def inspect(python: str | None, env: Mapping[str, str]) -> Interpreter:
    return Inspection(python, env).answer()


def is_site_folder(folder: str) -> bool:
    return folder.endswith(("site-packages", "dist-packages"))
