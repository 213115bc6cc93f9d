"""Giving a row its toolkit, and a compiler for it."""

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
    if supply.fetched and sys.platform != "win32":
        activation.add_driver_stub(supply.root, {**variables, **compiler})
    paths = {name: value for name, value in compiler.items() if name in _SEARCHED}
    names = {name: value for name, value in compiler.items() if name not in _SEARCHED}
    paths |= activation.paths(supply.root, {**base, **paths})
    return Provided(supply.root, names | activation.names(supply.root), paths)


def _supply(order: Order, variables: Mapping[str, str]) -> Supply:
    try:
        supply = next(filter(None, (source.provide(order, variables) for source in SOURCES)), None)
    except NotTheRow as error:
        raise NotTheRow(_not_the_hosts(order, variables), *error.diagnostics) from None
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
