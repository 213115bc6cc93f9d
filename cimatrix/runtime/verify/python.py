"""Whether an interpreter and its packages are the row's."""

from collections.abc import Iterator, Mapping

from ..host.interpreter import Interpreter
from ..plan.model import Plan
from ..plan.pins import BANNED, Pins, broken, custom_packages
from ..plan.row import Row
from ..report.errors import Diagnostic
from .difference import difference


def python_differences(
    plan: Plan, row: Row, pins: Pins, python: Interpreter
) -> Iterator[Diagnostic]:
    fields = row.fields
    packages = python.packages
    if python.python != fields.python:
        way_out = "activate an environment with that Python; `cimatrix run ROW` makes one"
        yield difference("python", fields.python, f"{python.python} ({python.executable})", way_out)
    if python.arch and python.arch != fields.arch:
        yield difference("python's arch", fields.arch, python.arch, "install a native Python")
    if fields.ctk and fields.needs_wheels and packages.keys().isdisjoint(plan.components):
        way_out = "install the toolkit's wheels, or use `toolkit: system`"
        way_out += "; `cimatrix check --resolve` tells why none came"
        yield difference(
            "toolkit", f"wheels of CUDA {fields.ctk.minor}", "no toolkit wheel", way_out
        )
    for name, spec in broken(pins, packages):
        wanted = "none, as it is of another CUDA major" if spec == BANNED else spec
        way_out = "install under the row's constraints (`uv sync` ignores them)"
        yield difference(
            name, wanted, packages[name], f"{way_out}, or allow it in a hot-fix's `constraints`"
        )
    for name, version in custom_packages(plan.custom, fields).items():
        if name not in packages:
            yield difference(name, version, "it not installed", "install it in `install`")


def remarks(plan: Plan, row: Row, packages: Mapping[str, str]) -> Iterator[str]:
    """What is worth knowing, and is no difference."""
    jetpack = row.fields.jetpack
    if jetpack and jetpack.major in (5, 6) and packages.keys() & plan.components:
        yield "the installed toolkit wheels are built for Arm servers, not for JetPack 5 or 6"
