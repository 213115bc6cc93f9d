"""Giving a row its toolkit, and a compiler for it."""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...host.toolkit import find_headers, toolkit_home
from ...report.errors import Diagnostic, NotTheRow
from . import activation
from .components import can_be_fetched
from .conda import FromConda
from .host_compiler import host_compiler
from .installed import Installed, lacking
from .msvc import msvc
from .protocol import Order, Supply, ToolkitSource
from .wheels import FromWheels

SOURCES: list[ToolkitSource] = [Installed(), FromWheels(), FromConda()]
_SEARCHED = ("PATH", "LIB")  # MSVC adds to these


class Provided(NamedTuple):
    root: Path
    names: dict[str, str]  # variables to replace
    paths: dict[str, str]  # search paths, with the toolkit in front


def provide(order: Order, variables: Mapping[str, str], base: Mapping[str, str]) -> Provided:
    """`variables` are the row's, and `base` those under them, which the paths are added to."""
    supply = _supply(order, variables)
    compiler = _compiler(order, supply, variables)
    paths = {name: value for name, value in compiler.items() if name in _SEARCHED}
    names = {name: value for name, value in compiler.items() if name not in _SEARCHED}
    if stubs := _stub_if_missing(order, supply, {**variables, **compiler}):
        paths["LIBRARY_PATH"] = activation.ahead([stubs], base.get("LIBRARY_PATH", ""))
    paths |= activation.paths(supply.root, {**base, **paths})
    return Provided(supply.root, names | activation.names(supply.root), paths)


def _stub_if_missing(order: Order, supply: Supply, variables: Mapping[str, str]) -> Path | None:
    """Its folder, where that is outside the toolkit: the host's own is not ours to change."""
    root = supply.root
    if sys.platform == "win32" or activation.has_driver_stub(root):
        return None
    if supply.fetched:
        activation.make_driver_stub(root, root / "lib64" / "stubs", variables)
        return None
    compiler = variables.get("CUDAHOSTCXX") or shutil.which("g++", path=variables.get("PATH"))
    if not (compiler and activation.nvcc_in(root).is_file()):
        return None
    try:
        activation.make_driver_stub(root, order.scratch / "stubs", variables)
    except NotTheRow:  # the host may well have a driver to link to
        return None
    return order.scratch / "stubs"


def _supply(order: Order, variables: Mapping[str, str]) -> Supply:
    try:
        supply = next(filter(None, (source.provide(order, variables) for source in SOURCES)), None)
    except NotTheRow as error:
        raise NotTheRow(*error.diagnostics, _not_the_hosts(order, variables)) from None
    if supply:
        return supply
    why = "Nothing is fetched on this machine."
    if not can_be_fetched(order.ctk, order.components):
        why = "Neither NVIDIA's wheels nor conda-forge have that toolkit."
    raise NotTheRow(_not_the_hosts(order, variables)._replace(detail=why))


def _compiler(order: Order, supply: Supply, variables: Mapping[str, str]) -> dict[str, str]:
    if not activation.nvcc_in(supply.root).is_file():
        return {}
    needed = supply.fetched or order.compiles
    if sys.platform == "win32":
        return msvc(order, variables, needed=needed)
    return host_compiler(order, supply.root, variables, needed=needed)


def _not_the_hosts(order: Order, variables: Mapping[str, str]) -> Diagnostic:
    headers = find_headers(variables)
    found = f"{headers.version} in {headers.file}" if headers.version else f"no {headers.file}"
    if headers.version == order.ctk:
        found = f"one with no {', '.join(lacking(toolkit_home(variables), order))}"
    way_out = "install that toolkit, and point CUDA_PATH or CUDA_HOME at it"
    return Diagnostic(f"toolkit headers: wanted {order.ctk}, found {found}", help=way_out)
