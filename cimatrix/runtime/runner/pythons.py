"""The Python environment under test: making a fresh one, finding the current one, and asking what it holds."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..plan.row import Row
from ..plan.versions import numbers
from ..report.errors import Diagnostic, NotTheRow
from .processes import find_uv
from .variables import INJECT

_PYTHON = Path("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def create(row: Row, folder: Path, base: Mapping[str, str]) -> dict[str, str]:
    """Make the row's environment in `folder`, and return `base` with it active."""
    said = []
    for argv in _ways_to_create(row, base):
        # Away from the project, whose settings for uv are for its own commands.
        done = subprocess.run(
            [*argv, str(folder)], env=base, cwd=tempfile.gettempdir(), capture_output=True, check=False
        )
        if done.returncode == 0:
            return _activated(folder, base)
        said.append((done.stderr or done.stdout).decode(errors="replace").strip())
        shutil.rmtree(folder, ignore_errors=True)
    python = row.fields.texts()["python"]
    raise NotTheRow(
        Diagnostic(
            f"no environment could be made with Python {python}",
            None,
            "\n".join(said),
            f"install Python {python}, or let uv download it",
        )
    )


def _ways_to_create(row: Row, base: Mapping[str, str]) -> list[list[str]]:
    python, system = row.fields.texts()["python"], row.environment == "system-site"
    options = ["--system-site-packages"] if system else []
    ways = []
    if uv := find_uv():
        # From 3.14 on, uv may answer a plain request with a free-threaded build.
        request = python if python.endswith("t") or numbers(python) < (3, 14) else f"{python}+gil"
        if sys.platform == "win32" and row.fields.texts()["arch"] == "arm64":  # there uv prefers an emulated one
            request = f"cpython-{request}-windows-aarch64"
        ways.append(
            [uv, "venv", "--seed", "--no-project", "--python", request, *options, *["--no-managed-python"] * system]
        )
    if found := shutil.which(f"python{python}", path=base.get("PATH")):
        ways.append([found, "-m", "venv", *options])  # has a pip of its own, so it needs no index
    return ways


def _activated(folder: Path, base: Mapping[str, str]) -> dict[str, str]:
    python = folder / _PYTHON
    # The plugin is then found even by a command that replaces PYTHONPATH.
    for site in (*folder.glob("lib/*/site-packages"), *folder.glob("Lib/site-packages")):
        (site / "cimatrix.pth").write_text(f"import sys; sys.path.append({str(INJECT)!a})\n", encoding="ascii")
    elsewhere = (
        "PYTHONHOME",
        "UV_SYSTEM_PYTHON",
        "UV_MANAGED_PYTHON",
        "PIP_PYTHON",
        "PIP_TARGET",
        "PIP_PREFIX",
        "PIP_USER",
    )
    return {name: value for name, value in base.items() if name not in elsewhere} | {
        "PATH": str(python.parent) + os.pathsep + base.get("PATH", os.defpath),
        "VIRTUAL_ENV": str(folder),
        "UV_PROJECT_ENVIRONMENT": str(folder),
        "UV_PYTHON": str(python),
    }


def current(command: Sequence[str], env: Mapping[str, str]) -> str | None:
    """The Python that `command` would use: itself, its virtual environment's, or the one on PATH."""
    path = env.get("PATH")
    if command and (found := shutil.which(command[0], path=path)):
        program = Path(found).absolute()
        if re.fullmatch(r"python[0-9.]*t?(\.exe)?", program.name, re.IGNORECASE):
            return str(program)
        if program.stem in ("pytest", "pip") and (program.parent.parent / "pyvenv.cfg").is_file():
            return str(program.parent.parent / _PYTHON)
    return shutil.which("python", path=path) or shutil.which("python3", path=path)


def inspect(python: str | None, env: Mapping[str, str]) -> dict[str, Any]:
    """The interpreter's version, and the packages that it can import."""
    if python is None:
        raise NotTheRow(Diagnostic("there is no python on PATH", help="activate the environment to test"))
    done = subprocess.run(
        [python, "-B", str(INJECT / "cimatrix_witness.py")], env=env, capture_output=True, check=False
    )
    try:
        return dict(json.loads(done.stdout.splitlines()[-1]))
    except (ValueError, IndexError, TypeError):
        said = done.stderr.decode(errors="replace").strip()
        raise NotTheRow(Diagnostic(f"{python} could not be inspected", None, said, "use Python 3.8 or newer")) from None
