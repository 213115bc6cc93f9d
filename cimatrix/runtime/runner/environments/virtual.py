"""A fresh virtual environment, made by uv or by Python's own venv."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ...plan.fields import Arch, EnvironmentKind
from ...plan.row import Row
from ..processes import find_uv
from .protocol import Active, Unavailable

PYTHON_IN_A_VENV = Path("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
# These would send an installer to another environment.
_ELSEWHERE = (
    "PYTHONHOME",
    "UV_SYSTEM_PYTHON",
    "UV_MANAGED_PYTHON",
    "PIP_PYTHON",
    "PIP_TARGET",
    "PIP_PREFIX",
    "PIP_USER",
)


class UvVenv:
    def serves(self, row: Row, variables: Mapping[str, str]) -> bool:
        return find_uv() is not None

    def provide(self, row: Row, folder: Path, variables: Mapping[str, str]) -> Active:
        argv = [str(find_uv()), "venv", "--seed", "--no-project", "--python", _request(row)]
        if row.environment is EnvironmentKind.SYSTEM_SITE:
            argv += ["--system-site-packages", "--no-managed-python"]
        active = _made(argv, folder, variables)
        offer_uv(active, folder / PYTHON_IN_A_VENV.parent)
        return active


class Venv:
    """It has a pip of its own, so it needs no index."""

    def serves(self, row: Row, variables: Mapping[str, str]) -> bool:
        return _on_path(row, variables) is not None

    def provide(self, row: Row, folder: Path, variables: Mapping[str, str]) -> Active:
        argv = [str(_on_path(row, variables)), "-m", "venv"]
        if row.environment is EnvironmentKind.SYSTEM_SITE:
            argv.append("--system-site-packages")
        return _made(argv, folder, variables)


def _on_path(row: Row, variables: Mapping[str, str]) -> str | None:
    return shutil.which(f"python{row.fields.python}", path=variables.get("PATH"))


def _request(row: Row) -> str:
    python = row.fields.python
    # From 3.14 on, uv may answer a plain request with a free-threaded build.
    request = python if python.free_threaded or python < "3.14" else f"{python}+gil"
    if (
        sys.platform == "win32" and row.fields.arch is Arch.ARM64
    ):  # there uv prefers an emulated one
        return f"cpython-{request}-windows-aarch64"
    return request


def _made(argv: list[str], folder: Path, variables: Mapping[str, str]) -> Active:
    # Away from the project, whose settings for uv are for its own commands.
    done = subprocess.run(
        [*argv, str(folder)], env=variables, cwd=tempfile.gettempdir(), capture_output=True
    )
    if done.returncode:
        shutil.rmtree(folder, ignore_errors=True)
        raise Unavailable((done.stderr or done.stdout).decode(errors="replace").strip())

    python = folder / PYTHON_IN_A_VENV
    active = for_installers(variables, folder, python)
    active["PATH"] = str(python.parent) + os.pathsep + variables.get("PATH", os.defpath)
    active["VIRTUAL_ENV"] = str(folder)
    return Active(str(python), active)


def for_installers(variables: Mapping[str, str], folder: Path, python: Path) -> dict[str, str]:
    kept = {name: value for name, value in variables.items() if name not in _ELSEWHERE}
    return kept | {"UV_PROJECT_ENVIRONMENT": str(folder), "UV_PYTHON": str(python)}


def offer_uv(active: Active, programs: Path) -> None:
    """The uv that came with cimatrix need not be on PATH, and the row's commands may call it."""
    uv = find_uv()
    if uv and not shutil.which("uv", path=active.variables["PATH"]):
        link = programs / Path(uv).name
        link.unlink(missing_ok=True)
        place = shutil.copy if sys.platform == "win32" else os.symlink
        place(Path(uv).absolute(), link)
