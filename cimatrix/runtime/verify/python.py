"""Whether an interpreter and its packages are the row's."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ..host.interpreter import Interpreter
from ..host.toolkit import conda_version
from ..plan.fields import Fields
from ..plan.model import Plan
from ..plan.pins import BANNED, Pins, broken, custom_packages
from ..plan.row import Row
from ..plan.versions import agrees
from ..report.errors import Diagnostic
from .difference import difference
from .torch import torch_differences


def python_differences(
    plan: Plan, row: Row, pins: Pins, python: Interpreter
) -> Iterator[Diagnostic]:
    fields = row.fields
    packages = python.packages
    survey = python.survey
    if survey.python != fields.python:
        way_out = "activate an environment with that Python; `cimatrix run ROW` makes one"
        yield difference("python", fields.python, f"{survey.python} ({survey.executable})", way_out)
    if survey.arch and survey.arch != fields.arch:
        yield difference("python's arch", fields.arch, survey.arch, "install a native Python")
    # On Windows, torch holds the toolkit's libraries itself.
    has_wheels = row.torch or not packages.keys().isdisjoint(plan.components)
    if fields.ctk and fields.needs_wheels and not has_wheels:
        way_out = "install the toolkit's wheels, or use `toolkit: system`"
        way_out += "; `cimatrix check --resolve` tells why none came"
        yield difference(
            "toolkit", f"wheels of CUDA {fields.ctk.minor}", "no toolkit wheel", way_out
        )
    yield from pin_differences(pins, packages)
    for name, version in custom_packages(plan.custom, fields).items():
        if name not in packages:
            yield difference(name, version, "it not installed", "install it in `install`")
    yield from _conda(fields, Path(survey.prefix))
    yield from torch_differences(plan, row, python)


def pin_differences(pins: Pins, packages: Mapping[str, str]) -> Iterator[Diagnostic]:
    for name, spec in broken(pins, packages):
        wanted = "none, as it is of another CUDA major" if spec == BANNED else spec
        way_out = "install under the row's constraints (`uv sync` ignores them)"
        yield difference(
            name, wanted, packages[name], f"{way_out}, or allow it in a hot-fix's `constraints`"
        )


def not_of_conda(fields: Fields, python: Interpreter) -> Iterator[Diagnostic]:
    """For the row's own environment. A tool such as tox may lay another over it."""
    prefix = python.survey.prefix
    if fields.ctk and fields.is_conda and not conda_version(Path(prefix)):
        way_out = f"use a conda environment that has cuda-version={fields.ctk.minor}"
        yield difference("conda's cuda-version", fields.ctk.minor, f"none in {prefix}", way_out)


def _conda(fields: Fields, prefix: Path) -> Iterator[Diagnostic]:
    found = conda_version(prefix)
    if not (found and fields.ctk):
        return
    wanted = fields.ctk.minor if fields.holds_minor else str(fields.ctk.major)
    if not agrees(found, wanted):
        yield difference(
            "conda's cuda-version",
            wanted,
            found,
            f"make the environment with cuda-version={wanted}",
        )


def remarks(plan: Plan, row: Row, packages: Mapping[str, str]) -> Iterator[str]:
    """What is worth knowing, and is no difference."""
    jetpack = row.fields.jetpack
    if jetpack and jetpack.major in (5, 6) and packages.keys() & plan.components:
        yield "the installed toolkit wheels are built for Arm servers, not for JetPack 5 or 6"
