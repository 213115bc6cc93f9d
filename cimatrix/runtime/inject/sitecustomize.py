"""Runs at the start of every Python under a row, for the two things that variables alone cannot do."""

import atexit
import contextlib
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


def _report_at_exit(folder: str) -> None:
    witness = __import__("cimatrix_witness")
    real_exit = os._exit

    def report() -> None:
        with contextlib.suppress(
            OSError
        ):  # a process that may not write there must still end as it meant to
            witness.report_exit(folder)

    def exit_now(status: int) -> None:
        try:
            report()
        finally:
            real_exit(status)

    atexit.register(report)
    if hasattr(os, "register_at_fork"):  # forked children end without atexit
        os.register_at_fork(after_in_child=lambda: setattr(os, "_exit", exit_now))


def _run_the_hidden_one() -> None:
    """This file takes the place of the system's own sitecustomize, which must still run."""
    from importlib.machinery import PathFinder

    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec(
        "sitecustomize", sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    )
    if spec and spec.loader and spec.origin != __file__:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


if os.environ.get("CIMATRIX_CONSTRAINTS"):
    _allow_unisolated_builds()
if os.environ.get("CIMATRIX_REPORTS") and sys.version_info[:2] >= _OLDEST:
    _report_at_exit(os.environ["CIMATRIX_REPORTS"])
_run_the_hidden_one()
