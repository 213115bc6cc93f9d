"""Whether a project has CUDA sources of its own."""

import os
from pathlib import Path

# What lies in these is not compiled into the project's wheel.
_OTHERS = {
    *("bench", "benchmarks", "build", "dist", "doc", "docs", "examples", "node_modules"),
    *("samples", "site-packages", "test", "testing", "tests"),
}


def has_cuda_sources(root: Path) -> bool:
    for _, folders, names in os.walk(root):
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
        elif any(name.endswith(".cu") for name in names):
            return True
        folders[:] = [name for name in folders if name not in _OTHERS and not name.startswith(".")]
    return False
