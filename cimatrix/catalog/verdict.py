"""Whether a machine can run a toolkit: impossible, possible with a note, or possible."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..runtime.plan.conditions import DRIVER_FACTS, flag, holds
from ..runtime.plan.versions import major, minor, numbers
from ..runtime.report.errors import some
from . import drivers
from .drivers import Driver, Fleet
from .facts import Catalog


class Machine(NamedTuple):
    """The fields that the catalog has a say in. Those that a row does not have are empty."""

    os: str
    arch: str
    ctk: str
    toolkit: str
    gpu: str
    gpus: str
    driver: str
    jetpack: str
    compat: str

    @property
    def platform(self) -> str:
        return f"{self.os}-{self.arch}"


class Refusal(NamedTuple):
    message: str
    fields: tuple[str, ...]  # with `gpu` and `jetpack`, all that it rests on; the first is the one to point at
    help: str = ""
    detail: str = ""


class Verdict(NamedTuple):
    refusal: Refusal | None
    expected: dict[str, str | None]
    demand: Mapping[str, str]
    notes: list[str]


_ON_DRIVER = ("driver", "ctk", "compat", "os", "arch")


def judge(catalog: Catalog, fleet: Fleet, machine: Machine, installed: str = "") -> Verdict:
    """`installed` is the driver that the row's runner is said to have."""
    driver = None
    if machine.driver and machine.gpu != "none" and not catalog.is_jetson(machine.gpu):
        driver = drivers.resolve(
            catalog, fleet, machine.driver, machine.ctk, machine.gpu, machine.compat == "true", machine.platform
        )
    case = _Case(catalog, machine, driver, drivers.exact(catalog, installed) if installed else None)
    refusal = next(case.refusals(), None)
    if refusal and refusal.fields[0] == "driver" and (installed or machine.driver in fleet):
        origin = "the row's runner" if installed else f"`drivers.{machine.driver}`"
        refusal = refusal._replace(detail=f"{refusal.detail} The driver is that of {origin}.".strip())
    return Verdict(refusal, case.expected(), driver.demand if driver else {}, [] if refusal else list(case.notes()))


class _Case:
    def __init__(self, catalog: Catalog, machine: Machine, wanted: Driver | None, installed: Driver | None) -> None:
        self.catalog, self.machine, self.wanted, self.installed = catalog, machine, wanted, installed
        self.driver = wanted and (installed or wanted)
        self.ctk = "" if machine.ctk == "none" else minor(machine.ctk)
        self.gpu = catalog.gpus.get(machine.gpu, {})
        self.jetpack = catalog.jetpacks.get(minor(machine.jetpack), {}) if self.gpu.get("jetson") else {}
        self.compat = machine.compat == "true"

    def api(self) -> str | None:
        if self.ctk and (self.compat or self.ctk in self.jetpack.get("upgrades", [])):
            return self.ctk
        if self.jetpack:
            return max(self.ctk, str(self.jetpack["ctk"]), key=numbers)
        return self.catalog.hardware.branches.get(self.driver.branch or "") if self.driver else None

    def expected(self) -> dict[str, str | None]:
        jetson = bool(self.gpu.get("jetson"))
        facts: dict[str, str | None] = {"jetson": flag(jetson), "nvml": flag(self.machine.gpu != "none" and not jetson)}
        if self.machine.gpu == "none":
            return facts
        api = self.api()
        values = (self.driver and self.driver.branch, api, api and flag(numbers(api) >= numbers(self.ctk)))
        absent = ("driver-branch" * jetson, "ptx-jit" * (not self.ctk))
        return (
            facts
            | {"cc": self.gpu.get("cc")}
            | {key: value for key, value in zip(DRIVER_FACTS, values, strict=True) if key not in absent}
        )

    def refusals(self) -> Iterator[Refusal]:
        yield from self.toolkit()
        yield from self.board()
        if self.machine.gpu == "none":
            yield from self.cpu()
        elif self.gpu.get("jetson"):
            yield from self.jetson()
        else:
            yield from self.server()
        yield from self.platform()

    def toolkit(self) -> Iterator[Refusal]:
        if self.ctk in self.catalog.unreleased:
            near = sorted(
                self.catalog.toolkits,
                key=lambda one: (major(one) != major(self.ctk), abs(numbers(one)[1] - numbers(self.ctk)[1])),
            )
            yield Refusal(f"CUDA {self.ctk} was never released", ("ctk",), f"use ctk {near[0]} or {near[1]}")
        if not self.ctk and self.machine.toolkit:
            yield Refusal("a row with ctk none has no toolkit", ("toolkit", "ctk"), "leave `toolkit` out")
        if not self.ctk and self.compat:
            yield Refusal("a forward-compatibility package needs a toolkit", ("compat", "ctk"), "give the row a `ctk`")

    def board(self) -> Iterator[Refusal]:
        label, least = self.gpu.get("label"), self.catalog.hardware.least_cc
        if self.machine.jetpack and not self.gpu.get("jetson"):
            modules = some(self.catalog.jetpacks[minor(self.machine.jetpack)]["gpus"])
            yield Refusal(
                "only a Jetson module has a JetPack", ("jetpack",), f"set gpu to {modules}, or leave `jetpack` out"
            )
        if self.gpu.get("arch", self.machine.arch) != self.machine.arch:
            yield Refusal(f"the {label} exists only on {self.gpu['arch']}", ("arch",), f"use arch {self.gpu['arch']}")
        # A major that the catalog does not know yet takes back nothing that an earlier one dropped.
        needed = max(
            (cc for one, cc in least.items() if self.ctk and int(one) <= int(major(self.ctk))), key=numbers, default="0"
        )
        if self.gpu and numbers(self.gpu["cc"]) < numbers(needed):
            usable = [
                one for one in self.catalog.toolkits if numbers(least.get(major(one), "99")) <= numbers(self.gpu["cc"])
            ]
            detail = (
                f"CUDA {major(self.ctk)} needs compute capability {needed} or newer; the {label} has {self.gpu['cc']}."
            )
            way_out = f"use ctk {usable[-1]}, or another GPU" if usable else "use another GPU"
            yield Refusal(f"CUDA {self.ctk} cannot target the {label}", ("ctk",), way_out, detail)

    def cpu(self) -> Iterator[Refusal]:
        for field, stated in (("driver", self.machine.driver), ("compat", self.compat), ("gpus", self.machine.gpus)):
            if stated:
                yield Refusal(f"a row with no GPU has no `{field}`", (field,), f"leave `{field}` out")

    def jetson(self) -> Iterator[Refusal]:
        machine, label = self.machine, self.gpu["label"]
        carrying = [name for name, jetpack in self.catalog.jetpacks.items() if machine.gpu in jetpack["gpus"]]
        if machine.gpu not in self.jetpack.get("gpus", []):
            message = (
                f"JetPack {machine.jetpack} does not run on the {label}"
                if machine.jetpack
                else f"the {label} needs a `jetpack`"
            )
            yield Refusal(message, ("jetpack", "gpu"), f"use jetpack {some(carrying, 9)}")
            return
        if machine.driver:
            yield Refusal(
                "a Jetson's driver cannot be chosen", ("driver",), "leave `driver` out", "It is part of the JetPack."
            )
        if machine.os != "linux":
            yield Refusal(f"the {label} runs only Linux", ("os",), "leave `os` out")
        if machine.gpus != "1":
            yield Refusal(f"the {label} has one GPU", ("gpus",), "leave `gpus` out")
        usable = [self.jetpack["ctk"], *self.jetpack.get("upgrades", [])]
        if self.ctk and not holds([{"ctk": usable + self.jetpack.get("unconfirmed", [])}], {"ctk": self.ctk}):
            yield Refusal(
                f"CUDA {self.ctk} does not run on JetPack {machine.jetpack}", ("ctk",), f"use ctk {some(usable, 9)}"
            )

    def server(self) -> Iterator[Refusal]:
        if self.compat and self.machine.os != "linux":
            yield Refusal("forward-compatibility packages exist only for Linux", ("compat", "os"), "leave `compat` out")
        if self.compat and self.gpu.get("geforce"):
            yield Refusal(
                f"the {self.gpu['label']} cannot use a forward-compatibility package",
                ("compat",),
                "use a data-center GPU",
            )
        if self.wanted is None:
            message = f"`drivers` does not say what {self.machine.driver} is for CUDA {major(self.machine.ctk)}"
            yield Refusal(message, ("driver", "ctk"), "add that major to it")
            return
        if self.installed:
            yield from self.runner(self.wanted, self.installed)
        if self.driver and self.driver.branch:
            yield from self.driver_and_gpu(self.driver.branch)
            if self.ctk:
                yield from self.forward(self.driver.branch) if self.compat else self.driver_and_toolkit(self.driver)

    def runner(self, wanted: Driver, installed: Driver) -> Iterator[Refusal]:
        least = int(wanted.demand.get("least", 0))
        fixed = wanted.demand and not least
        versions = {numbers(driver.version) for driver in (wanted, installed) if driver.version}
        if int(installed.branch or 0) < least or (fixed and (wanted.branch != installed.branch or len(versions) > 1)):
            needs, has = (driver.version or driver.branch for driver in (wanted, installed))
            message = f"the row needs driver {needs}, and its runner has {has}"
            yield Refusal(
                message,
                _ON_DRIVER,
                "put a runner with that driver earlier in `runners`, or say under `drivers` what the fleet has",
            )

    def driver_and_gpu(self, branch: str) -> Iterator[Refusal]:
        first, last = self.gpu.get("first-driver", branch), self.gpu.get("last-driver", branch)
        if not int(first) <= int(branch) <= int(last):
            limit = f"{self.gpu.get('listed', first)} or newer" if int(branch) < int(first) else f"{last} or older"
            yield Refusal(
                f"driver R{branch} does not support the {self.gpu['label']}",
                _ON_DRIVER,
                f"use driver {limit}, or another GPU",
            )

    def driver_and_toolkit(self, driver: Driver) -> Iterator[Refusal]:
        limits = self.catalog.majors.get(major(self.ctk), {})
        if numbers(self.api() or self.ctk)[0] < numbers(self.ctk)[0]:
            floor = (
                f"driver {limits['floor']} or newer"
                if "floor" in limits
                else "a new driver branch: give it as `driver` in `catalog.toolkits`"
            )
            forward = ", or `compat: true` on a host with that package" * (
                driver.branch in drivers.compat_bases(self.catalog, self.ctk)
            )
            detail = f"CUDA {major(self.ctk)} needs {floor}."
            yield Refusal(
                f"CUDA {self.ctk} cannot run on driver R{driver.branch}",
                _ON_DRIVER,
                f"use a newer driver or an older ctk{forward}",
                detail,
            )
        build = limits.get("linux" if self.machine.os == "linux" else "windows", "0")
        if driver.version and self.machine.arch == "amd64" and numbers(driver.version) < numbers(build):
            yield Refusal(
                f"CUDA {self.ctk} cannot run on driver {driver.version}",
                _ON_DRIVER,
                f"use {build} or newer",
            )

    def forward(self, branch: str) -> Iterator[Refusal]:
        bases, message = (
            drivers.compat_bases(self.catalog, self.ctk),
            f"the forward-compatibility package of CUDA {self.ctk} does not run on R{branch}",
        )
        if numbers(self.catalog.hardware.branches.get(branch, "")) >= numbers(self.ctk):
            yield Refusal(
                message, ("compat", *_ON_DRIVER), "leave `compat` out", "That driver is new enough by itself."
            )
        elif drivers.compat_is_known(self.catalog, self.ctk) and branch not in bases:
            yield Refusal(message, _ON_DRIVER, f"use driver {some(bases, 9)}")

    def platform(self) -> Iterator[Refusal]:
        os, arch, toolkit = self.machine.os, self.machine.arch, self.machine.toolkit
        limits, branch = self.catalog.platforms.get(self.machine.platform, {}), self.driver and self.driver.branch
        first = limits.get("first-ctk")
        if self.ctk and first and numbers(self.ctk) < numbers(first):
            yield Refusal(
                f"CUDA {self.ctk} does not exist for {os} on {arch}", ("ctk", "os", "arch"), f"use ctk {first} or newer"
            )
        if branch and int(branch) < int(limits.get("first-driver", 0)):
            way_out = f"use driver {limits['first-driver']} or newer"
            yield Refusal(f"driver R{branch} does not exist for {os} on {arch}", _ON_DRIVER, way_out)
        if toolkit in ("wheels", "both") and arch in self.catalog.toolkits.get(self.ctk, {}).get("no-wheels", []):
            yield Refusal(
                f"CUDA {self.ctk} has no wheels for {arch}",
                ("ctk", "arch", "toolkit"),
                "use `toolkit: system`, or a newer ctk",
            )

    def notes(self) -> Iterator[str]:
        api, branch = self.api(), self.driver and self.driver.branch
        if not self.ctk:
            return
        if branch and api and numbers(api) < numbers(self.ctk):
            yield f"CUDA {self.ctk} is newer than driver R{branch} (API {api}): no PTX JIT, and no newer driver APIs"
        if numbers(self.ctk) < numbers(self.gpu.get("first-ctk", "0")):
            yield f"CUDA {self.ctk} is older than the {self.gpu['label']}: only PTX, or cubins of its major, run there"
        if self.jetpack and self.ctk != self.jetpack["ctk"]:
            yield f"CUDA {self.ctk} needs an upgrade package: this JetPack comes with {self.jetpack['ctk']}"
        if self.jetpack.get("tegra") and self.machine.toolkit != "system":
            yield f"the toolkit's arm64 wheels are built for servers, not for JetPack {major(self.machine.jetpack)}"
        if self.machine.toolkit in ("wheels", "both") and not self.catalog.toolkits[self.ctk].get("pins"):
            yield f"until `cimatrix update` finds the pins of CUDA {self.ctk}, cuBLAS and its like are not held to it"
