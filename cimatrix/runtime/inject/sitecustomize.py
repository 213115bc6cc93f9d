"""Runs at the start of every Python under a row, for the two things that variables alone cannot do."""

import os
import sys

_OLDEST = (3, 8)  # an older helper of the suite must not trip over the witness


def _allow_unisolated_builds() -> None:
    """pip refuses --no-build-isolation while PIP_BUILD_CONSTRAINT is set, and such a build has no use for it."""
    if (
        any(word.startswith("--no-build") for word in sys.argv)
        or "PIP_NO_BUILD_ISOLATION" in os.environ
    ):
        os.environ.pop("PIP_BUILD_CONSTRAINT", None)


def _start_the_witness(folder: str) -> None:
    """The folder exists only while suites run."""
    if os.path.isdir(folder) and sys.version_info[:2] >= _OLDEST and not hasattr(sys, "_cimatrix"):
        __import__("cimatrix_witness").start(folder)


def _run_the_hidden_one() -> None:
    """This file takes the place of the system's own sitecustomize, which must still run."""
    # These are importlib's own parts. Python has loaded them, and not importlib itself.
    finder = sys.modules["_frozen_importlib_external"].PathFinder
    here = os.path.dirname(__file__)
    later = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    spec = finder.find_spec("sitecustomize", [folder for folder in later if folder != here])
    if spec and spec.loader:
        spec.loader.exec_module(sys.modules["_frozen_importlib"].module_from_spec(spec))


if os.environ.get("CIMATRIX_CONSTRAINTS"):
    _allow_unisolated_builds()
_start_the_witness(os.environ.get("CIMATRIX_REPORTS", ""))
_run_the_hidden_one()
