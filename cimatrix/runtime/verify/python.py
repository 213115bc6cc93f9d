"""Whether an interpreter and its packages are the row's."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..plan.model import Plan
from ..plan.pins import BANNED, Pins, broken, custom_packages
from ..plan.row import Row
from ..plan.versions import minor
from ..report.errors import Diagnostic
from .host import difference


def python_differences(plan: Plan, row: Row, pins: Pins, python: Mapping[str, Any]) -> Iterator[Diagnostic]:
    packages = python["packages"]
    if python["python"] != row.fields.texts()["python"]:
        way_out = "activate an environment with that Python; `cimatrix run ROW` makes one"
        yield difference(
            "python", row.fields.texts()["python"], f"{python['python']} ({python['executable']})", way_out
        )
    if python.get("arch") not in (None, row.fields.texts()["arch"]):
        yield difference("python's arch", row.fields.texts()["arch"], python["arch"], "install a native Python")
    if row.fields.needs_wheels and not packages.keys() & set(plan.components):
        way_out = (
            "install the toolkit's wheels, or use `toolkit: system`; `cimatrix check --resolve` tells why none came"
        )
        yield difference("toolkit", f"wheels of CUDA {minor(row.fields.texts()['ctk'])}", "no toolkit wheel", way_out)
    for name, spec in broken(pins, packages):
        wanted = "none, as it is of another CUDA major" if spec == BANNED else spec
        way_out = (
            "install under the row's constraints (`uv sync` ignores them), or allow it in a hot-fix's `constraints`"
        )
        yield difference(name, wanted, packages[name], way_out)
    for name, version in custom_packages(plan.custom, row.fields).items():
        if name not in packages:
            yield difference(name, version, "it not installed", "install it in `install`")


def remarks(plan: Plan, row: Row, packages: Mapping[str, str]) -> Iterator[str]:
    """What is worth knowing, and is no difference."""
    if row.fields.texts().get("jetpack", "").startswith(("5.", "6.")) and packages.keys() & set(plan.components):
        yield "the installed toolkit wheels are built for Arm servers, not for JetPack 5 or 6"
