"""Finding an MSVC that an nvcc accepts, and its variables."""

import os
import platform
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from ...gpucode.compilers import NVCC
from ...plan.versions import numbers
from ...report.errors import Diagnostic, NotTheRow
from .protocol import Order

_ANY = range(1900, 3000)


def msvc(order: Order, variables: Mapping[str, str], *, needed: bool) -> dict[str, str]:
    """Empty if a fitting one is active already. Unless one is `needed`, a host may have none."""
    accepted = NVCC[order.ctk].msvc if order.ctk in NVCC else _ANY
    if _number(variables.get("VCTOOLSVERSION", "")) in accepted:
        return {}
    toolsets = _toolsets(variables)
    fitting = [toolset for toolset in toolsets if _number(toolset.name) in accepted]
    if fitting:
        return _activated(max(fitting, key=lambda toolset: numbers(toolset.name)), variables)
    if not (toolsets or needed):
        return {}
    wanted = (
        f"MSVC {_dotted(accepted[0])} to {_dotted(accepted[-1])}, for the nvcc of CUDA {order.ctk}"
    )
    found = ", ".join(_dotted(_number(toolset.name)) for toolset in toolsets) or "none"
    way_out = "add such a toolset with the Visual Studio Installer, or use a runner that has one"
    raise NotTheRow(Diagnostic(f"host compiler: wanted {wanted}, found {found}", help=way_out))


def _number(toolset: str) -> int:
    """Toolset 14.44 is _MSC_VER 1944."""
    parts = numbers(toolset)
    return 1900 + parts[1] if len(parts) > 1 else 0


def _dotted(number: int) -> str:
    return f"14.{number - 1900}"


def _toolsets(variables: Mapping[str, str]) -> list[Path]:
    installer = Path(variables.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio", "Installer")
    vswhere = shutil.which(
        "vswhere", path=os.pathsep.join([str(installer), variables.get("PATH", "")])
    )
    if vswhere is None:
        return []
    argv = [vswhere, "-products", "*", "-utf8", "-property", "installationPath"]
    homes = subprocess.run(
        argv, env=variables, capture_output=True, encoding="utf-8"
    ).stdout.splitlines()
    return [toolset for home in homes for toolset in sorted(Path(home).glob("VC/Tools/MSVC/14.*"))]


def _activated(toolset: Path, variables: Mapping[str, str]) -> dict[str, str]:
    script = toolset.parents[2] / "Auxiliary" / "Build" / "vcvarsall.bat"
    command = f'cmd /u /s /c ""{script}" {platform.machine().lower()} -vcvars_ver={toolset.name} >nul && set"'
    done = subprocess.run(command, env=variables, capture_output=True)
    lines = (
        line.partition("=")
        for line in done.stdout.decode("utf-16-le", errors="replace").splitlines()
    )
    changed = {
        name.upper(): value
        for name, _, value in lines
        if name and variables.get(name.upper()) != value
    }
    if done.returncode or "VCTOOLSVERSION" not in changed:
        raise NotTheRow(
            Diagnostic(f"{script} did not set up MSVC {toolset.name}", help="repair Visual Studio")
        )
    return changed | {"DISTUTILS_USE_SDK": "1"}  # or setuptools would look for the newest by itself
