"""Whether a machine can run a toolkit: impossible, possible with a note, or possible."""

from collections.abc import Iterator
from typing import NamedTuple

from ..runtime.plan.facts import UNKNOWN, HostFacts
from ..runtime.plan.fields import Fields
from ..runtime.plan.hardware import DriverDemand
from ..runtime.plan.versions import Version
from .drivers import Fleet
from .entries import Platform
from .facts import Catalog
from .machine import Machine, machine_of
from .refusals import Refusal, refusals


class Verdict(NamedTuple):
    refusal: Refusal | None
    expected: HostFacts
    demand: DriverDemand | None
    notes: list[str]


def judge(catalog: Catalog, fleet: Fleet, fields: Fields, installed: str = "") -> Verdict:
    """`installed` is the driver that the row's runner is said to have. The Python has no say."""
    machine = machine_of(catalog, fleet, fields, installed)
    refusal = next(refusals(machine), None)
    if refusal and refusal.fields[0] == "driver" and (installed or fields.driver in fleet):
        origin = "the row's runner" if installed else f"`drivers.{fields.driver}`"
        refusal = refusal._replace(
            detail=f"{refusal.detail} The driver is that of {origin}.".strip()
        )
    demand = machine.wanted.demand if machine.wanted else None
    notes = list(_notes(machine, machine.ctk)) if machine.ctk and not refusal else []
    return Verdict(refusal, _expected(machine), demand, notes)


def _expected(machine: Machine) -> HostFacts:
    if not machine.fields.has_gpu:
        return HostFacts(jetson=False, nvml=False)
    api = machine.api
    facts = HostFacts(
        jetson=machine.is_jetson,
        nvml=not machine.is_jetson and (machine.gpu is None or machine.gpu.nvml),
        cc=machine.gpu.cc if machine.gpu else UNKNOWN,
        driver_branch=None if machine.is_jetson else machine.branch or UNKNOWN,
        driver_cuda=api or UNKNOWN,
    )
    if machine.ctk is None:
        return facts
    return facts._replace(ptx_jit=api >= machine.ctk if api else UNKNOWN)


def _notes(machine: Machine, ctk: Version) -> Iterator[str]:
    fields = machine.fields
    api = machine.api
    gpu = machine.gpu
    jetpack = machine.jetpack
    if machine.branch and api and api < ctk:
        yield f"CUDA {ctk} is newer than driver R{machine.branch} (API {api}): no PTX JIT, and no newer driver APIs"
    if gpu and gpu.first_ctk and ctk < gpu.first_ctk:
        yield f"CUDA {ctk} is older than the {gpu.label}: only PTX, or cubins of its major, run there"
    supported = machine.catalog.platforms.get(fields.platform, Platform()).supported_cc
    if gpu and supported and gpu.cc < supported:
        yield f"NVIDIA does not support the {gpu.label} on {fields.os}, though it may work"
    if jetpack and ctk in jetpack.upgrades:
        yield f"CUDA {ctk} needs an upgrade package: this JetPack comes with {jetpack.ctk}"
    elif jetpack and ctk != jetpack.ctk:
        yield f"CUDA {ctk} is not confirmed to run on this JetPack, which comes with {jetpack.ctk}"
    if jetpack and jetpack.tegra and fields.jetpack and fields.needs_wheels:
        yield f"the toolkit's arm64 wheels are built for servers, not for JetPack {fields.jetpack.major}"
    if fields.needs_wheels and fields.holds_minor and not machine.catalog.toolkits[ctk].pins:
        if any(one.pins for name, one in machine.catalog.toolkits.items() if name < ctk):
            yield f"until `cimatrix update` finds the pins of CUDA {ctk}, cuBLAS and its like are not held to it"
        else:
            yield f"CUDA {ctk} is older than NVIDIA's pins, so cuBLAS and its like are not held to it"
