"""Asking uv what a set of requirements comes to, for any Python and platform."""

import os
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..runtime.plan.pins import Pins, as_lines
from ..runtime.plan.versions import PythonVersion
from ..runtime.report.output import without_logins
from ..runtime.runner import pipconfig
from ..runtime.runner.processes import find_uv

_TIMEOUT = 600
_PLATFORMS = {
    "linux-amd64": "x86_64-manylinux_2_35",
    "linux-arm64": "aarch64-manylinux_2_35",
    "windows-amd64": "x86_64-pc-windows-msvc",
    "windows-arm64": "aarch64-pc-windows-msvc",
}


class Case(NamedTuple):
    """Rows that agree on all of this resolve alike."""

    python: PythonVersion
    platform: str  # such as linux-amd64
    pins: tuple[tuple[str, str], ...]
    lines: tuple[str, ...]
    options: tuple[str, ...]
    wheels: bool = False
    named: frozenset[str] = (
        frozenset()
    )  # torch and custom axes' packages: their pins never give way
    unread: str = ""  # an install command that could not be followed


class Answer(NamedTuple):
    packages: dict[str, str] | None
    said: str

    @property
    def conflict(self) -> bool:
        """False where the index, or a whole package, was out of reach."""
        unreachable = r"network was disabled|could not be queried|was not found in|no versions of [\w.,\[\]-]+ and"
        return "No solution found" in self.said and not re.search(unreachable, self.said)


class Uv:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.uv = find_uv() or "uv"
        self.env = {"UV_PYTHON_DOWNLOADS": "never", "NO_COLOR": "1", "UV_NO_WRAP": "1"} | {
            name: value
            for name, value in os.environ.items()
            if name not in ("UV_PYTHON", "UV_PYTHON_DOWNLOADS")
        }
        self.env |= pipconfig.for_uv(os.environ)  # the rows may well install with pip
        self.has = cache(
            lambda python: self.run(["python", "find", "--no-project", python]).returncode == 0
        )

    def run(self, arguments: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
        argv = [self.uv, *arguments]
        try:
            return subprocess.run(
                argv,
                input=text,
                env=self.env,
                cwd=self.root,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(
                argv, 1, "", f"uv did not finish within {_TIMEOUT} s"
            )

    def solve(self, case: Case, pins: Pins) -> Answer:
        # uv can pretend to be any version of Python, but not a free-threaded one.
        if case.python.free_threaded and self.has(case.python):
            python = ["--python", case.python]
        else:
            python = ["--python-version", case.python.with_gil]
        with tempfile.TemporaryDirectory(prefix="cimatrix-") as folder:
            file = Path(folder, "pins.txt")
            file.write_text("\n".join(as_lines(pins)) + "\n", encoding="utf-8")
            options = [
                "--quiet",
                "--no-header",
                "--no-annotate",
                "--python-platform",
                _PLATFORMS[case.platform],
                *python,
                *case.options,
            ]
            done = self.run(
                ["pip", "compile", "-", *options], "\n".join([*case.lines, f"-c {file.as_uri()}"])
            )
        packages = dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", done.stdout))
        return Answer(None if done.returncode else packages, without_logins(done.stderr.strip()))
