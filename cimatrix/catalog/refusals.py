"""Every reason why a machine cannot run a toolkit."""

from collections.abc import Iterator
from typing import NamedTuple

from ..runtime.plan.fields import NONE, Arch, System
from ..runtime.plan.versions import Version, agrees, numbers
from ..runtime.report.errors import some
from . import drivers
from .drivers import DriverChoice
from .entries import Gpu, Major, Platform
from .machine import Machine


class Refusal(NamedTuple):
    message: str
    fields: tuple[
        str, ...
    ]  # with `gpu` and `jetpack`, all that it rests on; the first is the one to point at
    help: str = ""
    detail: str = ""


_ON_DRIVER = ("driver", "ctk", "compat", "os", "arch")


def refusals(machine: Machine) -> Iterator[Refusal]:
    """The plainest reason comes first."""
    yield from _toolkit(machine)
    yield from _board(machine)
    if machine.gpu and machine.ctk:
        yield from _capability(machine, machine.gpu, machine.ctk)
    if not machine.fields.has_gpu:
        yield from _cpu(machine)
    elif machine.gpu and machine.gpu.jetson:
        yield from _jetson(machine, machine.gpu)
    else:
        yield from _server(machine)
    yield from _platform(machine)


def _toolkit(machine: Machine) -> Iterator[Refusal]:
    ctk = machine.ctk
    if ctk is None:
        if machine.fields.toolkit:
            yield Refusal(
                "a row with ctk none has no toolkit", ("toolkit", "ctk"), "leave `toolkit` out"
            )
        if machine.fields.compat:
            yield Refusal(
                "a forward-compatibility package needs a toolkit",
                ("compat", "ctk"),
                "give the row a `ctk`",
            )
    elif ctk in machine.catalog.unreleased:
        near = sorted(
            machine.catalog.toolkits,
            key=lambda one: (one.major != ctk.major, abs(numbers(one)[1] - numbers(ctk)[1])),
        )
        yield Refusal(f"CUDA {ctk} was never released", ("ctk",), f"use ctk {near[0]} or {near[1]}")


def _board(machine: Machine) -> Iterator[Refusal]:
    gpu = machine.gpu
    if machine.fields.jetpack and not machine.is_jetson:
        modules = some(machine.catalog.jetpacks[machine.fields.jetpack.minor].gpus)
        way_out = f"set gpu to {modules}, or leave `jetpack` out"
        yield Refusal("only a Jetson module has a JetPack", ("jetpack",), way_out)
    if gpu and gpu.arch not in (None, machine.fields.arch):
        yield Refusal(
            f"the {gpu.label} exists only on {gpu.arch}", ("arch",), f"use arch {gpu.arch}"
        )


def _capability(machine: Machine, gpu: Gpu, ctk: Version) -> Iterator[Refusal]:
    least = {
        major: facts.least_cc for major, facts in machine.catalog.majors.items() if facts.least_cc
    }
    # A major that the catalog does not know yet takes back nothing that an earlier one dropped.
    needed = max((cc for major, cc in least.items() if major <= ctk.major), default=gpu.cc)
    if gpu.cc < needed:
        usable = [
            one
            for one in machine.catalog.toolkits
            if one.major in least and least[one.major] <= gpu.cc
        ]
        detail = f"CUDA {ctk.major} needs compute capability {needed} or newer; the {gpu.label} has {gpu.cc}."
        way_out = f"use ctk {usable[-1]}, or another GPU" if usable else "use another GPU"
        yield Refusal(f"CUDA {ctk} cannot target the {gpu.label}", ("ctk",), way_out, detail)


def _cpu(machine: Machine) -> Iterator[Refusal]:
    for field in ("driver", "compat", "gpus"):
        if getattr(machine.fields, field):
            yield Refusal(f"a row with no GPU has no `{field}`", (field,), f"leave `{field}` out")


def _jetson(machine: Machine, gpu: Gpu) -> Iterator[Refusal]:
    fields = machine.fields
    jetpack = machine.jetpack
    if jetpack is None or fields.gpu not in jetpack.gpus:
        carrying = [
            name for name, one in machine.catalog.jetpacks.items() if fields.gpu in one.gpus
        ]
        if jetpack:
            message = f"JetPack {fields.jetpack} does not run on the {gpu.label}"
        else:
            message = f"the {gpu.label} needs a `jetpack`"
        yield Refusal(message, ("jetpack", "gpu"), f"use jetpack {some(carrying, 9)}")
        return
    if fields.driver:
        detail = "It is part of the JetPack."
        yield Refusal(
            "a Jetson's driver cannot be chosen", ("driver",), "leave `driver` out", detail
        )
    if fields.os is not System.LINUX:
        yield Refusal(f"the {gpu.label} runs only Linux", ("os",), "leave `os` out")
    if fields.gpus != 1:
        yield Refusal(f"the {gpu.label} has one GPU", ("gpus",), "leave `gpus` out")
    usable = [jetpack.ctk, *jetpack.upgrades]
    if machine.ctk and not any(agrees(machine.ctk, one) for one in usable + jetpack.unconfirmed):
        message = f"CUDA {machine.ctk} does not run on JetPack {fields.jetpack}"
        yield Refusal(message, ("ctk",), f"use ctk {some(usable, 9)}")


def _server(machine: Machine) -> Iterator[Refusal]:
    fields = machine.fields
    gpu = machine.gpu
    if fields.compat and fields.os is not System.LINUX:
        yield Refusal(
            "forward-compatibility packages exist only for Linux",
            ("compat", "os"),
            "leave `compat` out",
        )
    if fields.compat and gpu and gpu.geforce:
        message = f"the {gpu.label} cannot use a forward-compatibility package"
        yield Refusal(message, ("compat",), "use a data-center GPU")
    if machine.wanted is None:
        message = f"`drivers` does not say what {fields.driver} is for CUDA {fields.ctk.major if fields.ctk else NONE}"
        yield Refusal(message, ("driver", "ctk"), "add that major to it")
        return
    if machine.installed:
        yield from _runner(machine.wanted, machine.installed)
    if machine.branch and gpu:
        yield from _driver_and_gpu(machine.branch, gpu)
    if machine.branch and machine.ctk:
        check = _forward if fields.compat else _driver_and_toolkit
        yield from check(machine, machine.branch, machine.ctk)


def _runner(wanted: DriverChoice, installed: DriverChoice) -> Iterator[Refusal]:
    if wanted.demand is None or installed.branch is None:
        return
    if wanted.demand.is_exact:
        versions = {numbers(driver.version) for driver in (wanted, installed) if driver.version}
        fits = wanted.branch == installed.branch and len(versions) <= 1
    else:
        fits = installed.branch >= wanted.demand.value
    if not fits:
        yield Refusal(
            f"the row needs driver {wanted.demand.value}, and its runner has {installed.version or installed.branch}",
            _ON_DRIVER,
            "put a runner with that driver earlier in `runners`, or say under `drivers` what the fleet has",
        )


def _driver_and_gpu(branch: Version, gpu: Gpu) -> Iterator[Refusal]:
    message = f"driver R{branch} does not support the {gpu.label}"
    if gpu.first_driver and branch < gpu.first_driver:
        yield Refusal(
            message,
            _ON_DRIVER,
            f"use driver {gpu.listed or gpu.first_driver} or newer, or another GPU",
        )
    elif gpu.last_driver and branch > gpu.last_driver:
        yield Refusal(message, _ON_DRIVER, f"use driver {gpu.last_driver} or older, or another GPU")


def _driver_and_toolkit(machine: Machine, branch: Version, ctk: Version) -> Iterator[Refusal]:
    limits = machine.catalog.majors.get(ctk.major, Major())
    if machine.api and machine.api.major < ctk.major:
        if limits.floor:
            floor = f"driver {limits.floor} or newer"
        else:
            floor = "a new driver branch: give it as `driver` in `catalog.toolkits`"
        way_out = "use a newer driver or an older ctk"
        if branch in drivers.compat_bases(machine.catalog, ctk):
            way_out += ", or `compat: true` on a host with that package"
        detail = f"CUDA {ctk.major} needs {floor}."
        yield Refusal(f"CUDA {ctk} cannot run on driver R{branch}", _ON_DRIVER, way_out, detail)
    build = limits.linux if machine.fields.os is System.LINUX else limits.windows
    version = machine.driver.version if machine.driver else None
    if version and build and machine.fields.arch is Arch.AMD64 and version < build:
        yield Refusal(
            f"CUDA {ctk} cannot run on driver {version}", _ON_DRIVER, f"use {build} or newer"
        )


def _forward(machine: Machine, branch: Version, ctk: Version) -> Iterator[Refusal]:
    message = f"the forward-compatibility package of CUDA {ctk} does not run on R{branch}"
    bases = drivers.compat_bases(machine.catalog, ctk)
    own_api = machine.catalog.hardware.branches.get(branch)
    if own_api and own_api >= ctk:
        yield Refusal(
            message,
            ("compat", *_ON_DRIVER),
            "leave `compat` out",
            "That driver is new enough by itself.",
        )
    elif not drivers.compat_may_run(machine.catalog, ctk, branch):
        yield Refusal(message, _ON_DRIVER, f"use driver {some(bases, 9)}")


def _platform(machine: Machine) -> Iterator[Refusal]:
    fields = machine.fields
    ctk = machine.ctk
    limits = machine.catalog.platforms.get(fields.platform, Platform())
    absent = f"does not exist for {fields.os} on {fields.arch}"
    if ctk and limits.first_ctk and ctk < limits.first_ctk:
        yield Refusal(
            f"CUDA {ctk} {absent}", ("ctk", "os", "arch"), f"use ctk {limits.first_ctk} or newer"
        )
    if machine.branch and limits.first_driver and machine.branch < limits.first_driver:
        yield Refusal(
            f"driver R{machine.branch} {absent}",
            _ON_DRIVER,
            f"use driver {limits.first_driver} or newer",
        )
    if machine.gpu and limits.least_cc and machine.gpu.cc < limits.least_cc:
        message = f"CUDA on {fields.os} cannot use the {machine.gpu.label}"
        yield Refusal(message, ("os", "arch"), "use a newer GPU, or another system")
    toolkit = machine.catalog.toolkits.get(ctk) if ctk else None
    if toolkit and fields.needs_wheels and fields.holds_minor and fields.arch in toolkit.no_wheels:
        way_out = "use `toolkit: system`, or a newer ctk"
        yield Refusal(
            f"CUDA {ctk} has no wheels for {fields.arch}", ("ctk", "arch", "toolkit"), way_out
        )
