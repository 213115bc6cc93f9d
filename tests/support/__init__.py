"""What the tests share."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STANDINS = ROOT / "tests" / "standins"
BIN = Path(sys.executable).parent
PYTHON = "{}.{}".format(*sys.version_info) + "t" * ("t" in getattr(sys, "abiflags", ""))


def missing(what):
    """A visible skip, which CI does not allow."""
    if os.environ.get("TESTS_NEED_ALL_TOOLS"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


def tool(name):
    return shutil.which(name, path=f"{BIN}{os.pathsep}{os.environ['PATH']}") or missing(name)


def large_download(what):
    if not os.environ.get("TESTS_DOWNLOAD"):
        pytest.skip(f"downloads {what}; set TESTS_DOWNLOAD=1")
