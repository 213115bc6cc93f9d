"""Toolkits and builds. Usage: builds.py toolkit CTK | read WHEEL

`toolkit` needs micromamba.
"""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import side_by_side

PROVIDE = """
import os, sys, pathlib
from cimatrix.runtime.plan.versions import Version
from cimatrix.runtime.runner.toolkits import choice, protocol
order = protocol.Order(Version(sys.argv[1]), [], True, True, pathlib.Path(), pathlib.Path())
choice.provide(order, os.environ, os.environ)
"""
READ = """
import sys, pathlib
from cimatrix.runtime.gpucode.wheels import code_in_wheel
assert code_in_wheel(pathlib.Path(sys.argv[1]))
"""


def show(cases, rounds):
    for name, (seconds, megabytes) in side_by_side(cases, rounds).items():
        print(f"{name}: {seconds:.2f} s, {megabytes:.0f} MB")


def toolkit(scratch, ctk):
    """Cold is with every cache empty, that of py-rattler's own download too."""
    cold = scratch / "cold"
    empty = partial(shutil.rmtree, cold, ignore_errors=True)
    provide = [sys.executable, "-c", PROVIDE, ctk]
    create = ["micromamba", "create", "-qy", "-r", cold, "-p", cold / "env", "-c", "conda-forge"]
    create += ["--override-channels", f"cuda-version={ctk}", "cuda-nvcc-impl", "cuda-cudart-dev"]
    nothing_kept = ["env", f"XDG_CACHE_HOME={cold}", f"CONDA_PKGS_DIRS={cold}/pkgs"]
    cases = {
        "cold": ([*nothing_kept, *provide], scratch, empty),
        "micromamba create": ([*nothing_kept, *create], scratch, empty),
        "cached": (["env", f"XDG_CACHE_HOME={scratch}/kept", *provide], scratch),
    }
    show(cases, 7)


def read(scratch, wheel):
    cases = {
        "reading the GPU code": ([sys.executable, "-c", READ, wheel],),
        "unzip -p of the libraries": (["unzip", "-p", wheel, "*.so*"],),
        "zipfile, testing them all": ([sys.executable, "-m", "zipfile", "-t", wheel],),
    }
    show(cases, 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        what, argument = sys.argv[1:]
        if what == "read":
            argument = os.path.abspath(argument)
        {"toolkit": toolkit, "read": read}[what](Path(folder), argument)
