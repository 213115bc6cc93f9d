"""What a Python is, and which packages it can import."""

import json
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

from ..inject import INJECT
from ..plan.versions import PythonVersion, Version, minor
from ..records import decode
from ..report.errors import Diagnostic, NotTheRow

# The toolkit's own wheels carry its minor, unlike cuBLAS and the other libraries.
_TELLING = ("nvidia-cuda-nvrtc", "nvidia-cuda-runtime", "nvidia-nvjitlink", "nvidia-cuda-nvcc")


class Interpreter(NamedTuple):
    python: PythonVersion  # the minor
    version: PythonVersion
    executable: str
    arch: str | None  # where it can differ from the machine's
    gpus_hidden: bool
    packages: dict[str, str] = {}

    @property
    def toolkit_wheel(self) -> str | None:
        """The installed wheel that tells which toolkit the wheels are of."""
        names = (name + suffix for name in _TELLING for suffix in ("", "-cu12", "-cu11"))
        return next((name for name in names if name in self.packages), None)

    @property
    def wheels_minor(self) -> Version | None:
        wheel = self.toolkit_wheel
        return minor(self.packages[wheel]) if wheel else None


class Inspection:
    """It starts at once, so that the caller can do something else until it wants the answer."""

    def __init__(self, python: str | None, env: Mapping[str, str]) -> None:
        self.python = python
        self.child = None
        if python:
            argv = [python, "-B", str(INJECT / "cimatrix_witness.py")]
            self.child = subprocess.Popen(
                argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )

    def answer(self) -> Interpreter:
        if self.child is None:
            raise NotTheRow(
                Diagnostic("there is no python on PATH", help="activate the environment to test")
            )
        printed, complaint = self.child.communicate()
        try:
            return decode(Interpreter, json.loads(printed.splitlines()[-1]))
        except (ValueError, IndexError):
            said = complaint.decode(errors="replace").strip()
            message = f"{self.python} could not be inspected"
            raise NotTheRow(Diagnostic(message, None, said, "use Python 3.8 or newer")) from None


def inspect(python: str | None, env: Mapping[str, str]) -> Interpreter:
    return Inspection(python, env).answer()
