"""Making a job's machine ready, on the action's first use in that job."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from .host.toolkit import read_text
from .plan.model import FIRST_UV
from .plan.row import Row
from .plan.versions import numbers
from .report import github
from .report.errors import Diagnostic, Failure

_ITS_LAST_PYTHON = (3, 14)  # of the next, the first uv knows only a release candidate
_LATER_UV = "0.14.1"
_LATER_UV_WHEELS = (  # Linux and Windows, on amd64 and arm64
    "95742d9e737d89a0e196341fa93908a31714da6a1f1473dfac493e2ff2860c32",
    "a0a50e23316773a952bc29f689855e59d068d6f6be43501ada6aa2ddc873be44",
    "e3a5aa95b90f52e58ce0b9ae0bb35651c576b5ac3086ac761ef08170efb6c469",
    "287bd51003a28986380d84baeccf100876e84f311001f90963df8d78fb8abe94",
)


def settle() -> None:
    if os.environ.get("CIMATRIX__RUNNER") == sys.executable:
        return
    action = os.environ["GITHUB_ACTION_PATH"]
    spare = shutil.copy(Path(action, "action.yml"), sys.prefix)
    # Variables end with the job, where a file in a folder that root owns may outlive it.
    github.set_variables(
        {"CIMATRIX__RUNNER": sys.executable, "CIMATRIX__ACTION": action, "CIMATRIX__SPARE": spare}
    )
    _trust(Path(os.environ["GITHUB_WORKSPACE"]))


def _trust(workspace: Path) -> None:
    """In a container the workspace is another user's, and checkout trusts it only for its own step."""
    if sys.platform != "win32" and workspace.stat().st_uid != os.geteuid() and shutil.which("git"):
        argv = ["git", "config", "--global", "--add", "safe.directory", str(workspace)]
        subprocess.run(argv, cwd=sys.prefix, check=False)


def renew_uv(row: Row, root: Path, folder: Path) -> None:
    """Where the first uv lacks the row's Python, or the project refuses it. A uv of the user's own stays."""
    too_old = numbers(row.fields.python.with_gil) > _ITS_LAST_PYTHON or _is_refused(root)
    if not (too_old and _has_first_uv()):
        return
    hashes = "".join(f" --hash=sha256:{digest}" for digest in _LATER_UV_WHEELS)
    wanted = folder / "uv.txt"
    wanted.write_text(f"uv=={_LATER_UV}{hashes}\n", encoding="ascii")
    argv = ["uv", "pip", "install", "--quiet", "--python", sys.executable, "--require-hashes"]
    argv += ["--target", str(folder / "uv"), "--requirement", str(wanted)]
    env = {name: value for name, value in os.environ.items() if name != "UV_CONSTRAINT"}
    if subprocess.run(argv, cwd=folder, env=env, check=False).returncode:
        message = f"could not install uv {_LATER_UV}, which this {row.noun} needs"
        raise Failure(Diagnostic(message, help="see its output above"))
    github.add_to_path(str(folder / "uv" / "bin"))


def _is_refused(root: Path) -> bool:
    # Python 3.10 reads no TOML. Another tool's key of this name costs only a download.
    text = "\n".join(read_text(str(root / name)) for name in ("pyproject.toml", "uv.toml"))
    wanted = re.findall(r"""(?m)^\s*required-version\s*=\s*["']([^"']*)""", text)
    lowest = re.findall(r"(?:^|,)\s*(?:[>=~]=|>)?\s*([0-9][0-9.]*)", ",".join(wanted))
    return any(numbers(version) > numbers(FIRST_UV) for version in lowest)


def _has_first_uv() -> bool:
    said = subprocess.run(["uv", "--version"], capture_output=True, text=True, check=False).stdout
    return FIRST_UV in said.split()
