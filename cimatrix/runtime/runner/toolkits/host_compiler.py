"""Finding a GCC or a Clang that an nvcc accepts."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ...gpucode.compilers import NVCC, Nvcc
from ...plan.versions import Version
from ...report.errors import Diagnostic, NotTheRow
from ...report.output import tell
from . import conda
from .protocol import Order

_CLASHING_GLIBC = "2.41"  # from here on, its math headers may clash with the toolkit's
_NAMES = re.compile(r"(?P<family>g|clang)\+\+(-(?P<major>[0-9]+))?")


class HostCompiler(NamedTuple):
    cc: str
    cxx: str
    family: str  # GCC or Clang
    major: int

    def fits(self, nvcc: Nvcc) -> bool:
        return self.major <= (nvcc.clang if self.family == "Clang" else nvcc.gcc)


def host_compiler(
    order: Order, root: Path, variables: Mapping[str, str], *, needed: bool
) -> dict[str, str]:
    """The variables that choose it; none if the default will do. Unless one is `needed`, a host may have none."""
    nvcc = NVCC.get(order.ctk)
    if nvcc is None:  # it will say so itself if it cannot work with the default
        return {}
    refused: list[str] = []
    for compiler in filter(None, (_described(cxx, variables) for cxx in _candidates(variables))):
        if compiler.fits(nvcc) and _works(compiler, root, variables):
            is_default = not refused and "CXX" not in variables and Path(compiler.cxx).name == "g++"
            return {} if is_default else _chosen(compiler.cc, compiler.cxx, variables)
        refused.append(f"{compiler.family} {compiler.major}")
    if not (refused or needed):
        return {}
    none = _none(order, nvcc, refused)
    if not order.may_fetch:
        raise NotTheRow(none)
    try:
        cc, cxx = conda.gcc_up_to(nvcc.gcc, order, variables)
    except NotTheRow as error:
        raise NotTheRow(none, *error.diagnostics) from None
    return _chosen(str(cc), str(cxx), variables)


def _none(order: Order, nvcc: Nvcc, refused: list[str]) -> Diagnostic:
    wanted = f"GCC up to {nvcc.gcc} or Clang up to {nvcc.clang}, for the nvcc of CUDA {order.ctk}"
    found = ", ".join(dict.fromkeys(refused)) or "none"
    way_out = f"install g++-{nvcc.gcc}, or let this runner fetch one"
    return Diagnostic(f"host compiler: wanted {wanted}, found {found}", help=way_out)


def _candidates(variables: Mapping[str, str]) -> Iterator[str]:
    """The default, and then the others: GCC before Clang, and the newest first."""
    path = variables.get("PATH", os.defpath)
    named = [variables.get("CUDAHOSTCXX", ""), variables.get("CXX", "").rpartition(" ")[2], "g++"]
    yield from filter(None, (shutil.which(name, path=path) for name in named if name))
    others = (file for folder in path.split(os.pathsep) for file in Path(folder).glob("*++*"))
    versioned = {str(file): found for file in others if (found := _NAMES.fullmatch(file.name))}
    yield from sorted(versioned, key=lambda file: _rank(versioned[file]))


def _rank(name: re.Match[str]) -> tuple[bool, int]:
    return name["family"] != "g", -int(name["major"] or 0)


def _described(cxx: str, variables: Mapping[str, str]) -> HostCompiler | None:
    try:
        said = subprocess.run(
            [cxx, "-dumpversion"], env=variables, capture_output=True, text=True
        ).stdout
    except OSError:
        return None
    version = re.match("[0-9]+", said)
    if not version:
        return None
    name = Path(cxx).name
    cc = Path(cxx).with_name(
        name.replace("clang++", "clang").replace("g++", "gcc").replace("c++", "cc")
    )
    return HostCompiler(
        str(cc), cxx, "Clang" if "clang" in Path(cxx).resolve().name else "GCC", int(version[0])
    )


def _works(compiler: HostCompiler, root: Path, variables: Mapping[str, str]) -> bool:
    """Only a compile can tell, so it is tried only where there is reason for doubt."""
    if Version(platform.libc_ver()[1]) < _CLASHING_GLIBC:
        return True
    argv = [str(root / "bin" / "nvcc"), "-ccbin", compiler.cxx, "-x", "cu", "-ptx", os.devnull]
    done = subprocess.run([*argv, "-o", os.devnull], env=variables, capture_output=True)
    return not done.returncode


def _chosen(cc: str, cxx: str, variables: Mapping[str, str]) -> dict[str, str]:
    tell(f"host compiler: {cxx}")
    flags = f'-ccbin "{cxx}" {variables.get("NVCC_PREPEND_FLAGS", "")}'.strip()
    chosen = {"CUDAHOSTCXX": cxx, "NVCC_PREPEND_FLAGS": flags}
    named = variables.get("CXX", "").rpartition(" ")[2]  # it may have ccache in front
    if named in (cxx, Path(cxx).name):
        return chosen
    return chosen | {"CC": cc, "CXX": cxx}
