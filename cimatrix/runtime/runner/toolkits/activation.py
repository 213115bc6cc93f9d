"""The variables that make every builder use one toolkit."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...host.toolkit import read_text
from ...report.errors import Diagnostic, NotTheRow

_HOMES = ("CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT")
_NOT_A_DRIVER = 34  # CUDA_ERROR_STUB_LIBRARY


def nvcc_in(root: Path) -> Path:
    return root / "bin" / ("nvcc.exe" if sys.platform == "win32" else "nvcc")


def names(root: Path) -> dict[str, str]:
    """Those that are replaced."""
    homes = dict.fromkeys(_HOMES, str(root))
    return homes | {"CUDACXX": str(nvcc_in(root))} if nvcc_in(root).is_file() else homes


def paths(root: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """Those that the toolkit goes in front of."""
    if root == Path("/usr"):  # a distribution's own, which is on every path already
        return {}
    folders = _on_windows(root) if sys.platform == "win32" else _on_linux(root)
    return {
        name: ahead(listed, variables.get(name, "")) for name, listed in folders.items() if listed
    }


def _on_windows(root: Path) -> dict[str, list[Path]]:
    return {
        "PATH": [root / "bin", *root.glob("bin/*64")],
        "LIB": [*root.glob("lib/*64"), root / "lib"],
    }


def _on_linux(root: Path) -> dict[str, list[Path]]:
    candidates = (root / "lib64", *root.glob("targets/*/lib"))
    libraries = [folder for folder in candidates if folder.is_dir()][:1]
    # Only the linker may see the stubs. At run time they would pass for the driver.
    stubs = [stubs for folder in libraries for stubs in folder.glob("stubs")]
    return {"PATH": [root / "bin"], "LD_LIBRARY_PATH": libraries, "LIBRARY_PATH": libraries + stubs}


def ahead(folders: Iterable[Path], others: str) -> str:
    return os.pathsep.join(filter(None, [*map(str, folders), others]))


def has_driver_stub(root: Path) -> bool:
    return any(
        any(root.glob(f"{folder}/stubs/libcuda.so")) for folder in ("lib64", "targets/*/lib")
    )


def make_driver_stub(root: Path, folder: Path, variables: Mapping[str, str]) -> None:
    """For -lcuda to link to. It has every function of the toolkit's headers."""
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"libcuda.{os.getpid()}"
    compiler = variables.get("CUDAHOSTCXX", "g++")
    argv = [compiler, "-xc", "-shared", "-fPIC", "-nostdlib", "-Wl,-soname,libcuda.so.1"]
    source = _stub_source(root).encode()
    done = subprocess.run(
        [*argv, "-o", partial, "-"], input=source, env=variables, capture_output=True
    )
    if done.returncode or not partial.exists():
        partial.unlink(missing_ok=True)
        message = f"{compiler} could not make a stub of the driver"
        said = done.stderr.decode(errors="replace")[-500:]
        raise NotTheRow(
            Diagnostic(message, None, said, "mend that compiler, or name another in CXX")
        )
    os.replace(partial, folder / "libcuda.so")


def _stub_source(root: Path) -> str:
    headers = "".join(read_text(str(file)) for file in (root / "include").glob("cuda*.h"))
    named = set(re.findall(r"\bcu[A-Z]\w+", headers))
    functions = {name + stream for name in named for stream in ("", "_ptsz", "_ptds")}
    aliases = (f'int {name}(void) __attribute__((alias("refuse")));' for name in sorted(functions))
    return "\n".join([f"static int refuse(void) {{ return {_NOT_A_DRIVER}; }}", *aliases])
