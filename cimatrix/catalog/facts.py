"""The built-in data files, with a project's additions laid over them."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from ..runtime.plan.fields import Fields
from ..runtime.plan.hardware import Board, Hardware
from ..runtime.plan.versions import Version, major, numbers
from ..runtime.records import decode
from .entries import Driver, Gpu, Jetpack, Major, Platform, PythonRelease, Toolkit, TorchRelease

DATA = Path(__file__).with_name("data")
RELEASES = DATA / "releases.json"

Layer = dict[str, Any]  # one file of facts, by section
Table = dict[str, dict[str, Any]]  # one section: each entry's facts, as JSON


def built_in() -> list[Layer]:
    return [json.loads(file.read_bytes()) for file in sorted(DATA.glob("*.json"))]


class Catalog:
    def __init__(self, layers: list[Layer]) -> None:
        """Later layers add entries, and replace single facts of earlier ones."""
        self.toolkits = by_version(_typed(Toolkit, _merged(layers, "toolkits")))
        self.jetpacks = by_version(_typed(Jetpack, _merged(layers, "jetpacks")))
        self.pythons = by_version(_typed(PythonRelease, _merged(layers, "pythons")))
        self.platforms = _typed(Platform, _merged(layers, "platforms"))
        self.gpus = _typed(Gpu, _gpus(layers))
        drivers = _merged(layers, "drivers")
        majors = _merged(layers, "majors")
        for name, toolkit in self.toolkits.items():
            if toolkit.driver:  # a new toolkit brings its branch, and a new major its floor
                drivers.setdefault(toolkit.driver, {}).setdefault("cuda", name)
                majors.setdefault(major(name), {}).setdefault("floor", toolkit.driver)
        self.drivers = by_version(_typed(Driver, drivers))
        self.branches = list(self.drivers)  # oldest first
        self.majors = {int(name): facts for name, facts in _typed(Major, majors).items()}
        never = (name for layer in layers for name in layer.get("unreleased", []))
        self.unreleased = [Version(name) for name in never if name not in self.toolkits]
        self.capabilities = _merged(layers, "capabilities")
        self.hardware = self._hardware()
        self.layers = layers

    @cached_property
    def torch(self) -> dict[Version, TorchRelease]:
        return by_version(_typed(TorchRelease, _merged(self.layers, "torch")))

    def _hardware(self) -> Hardware:
        return Hardware(
            branches={branch: driver.cuda for branch, driver in self.drivers.items()},
            gpus={
                name: Board(gpu.cc, gpu.by_cc, gpu.jetson, gpu.last_driver, gpu.also)
                for name, gpu in self.gpus.items()
            },
            l4t={
                l4t: release
                for jetpack in self.jetpacks.values()
                for l4t, release in jetpack.l4t.items()
            },
            least_cc={
                str(name): facts.least_cc for name, facts in self.majors.items() if facts.least_cc
            },
            last_drivers={
                Version(cc): Version(facts["last-driver"])
                for cc, facts in self.capabilities.items()
                if "last-driver" in facts
            },
        )

    def is_jetson(self, gpu: str) -> bool:
        return gpu in self.gpus and self.gpus[gpu].jetson

    def is_tegra(self, fields: Fields) -> bool:
        """Whether it is a Jetson whose toolkit is not that of Arm servers."""
        return bool(fields.jetpack and self.jetpacks[fields.jetpack.minor].tegra)

    def branch_named(self, number: str) -> Version | None:
        """The branch that a bare number means, by its own name or by one of its Windows numbers."""
        if number in self.drivers:
            return Version(number)
        for branch, driver in self.drivers.items():
            if driver.windows and driver.windows[0] <= number <= driver.windows[1]:
                return branch
        return None


def _merged(layers: Iterable[Layer], section: str) -> Table:
    table: Table = {}
    for layer in layers:
        for name, facts in layer.get(section, {}).items():
            known = table.setdefault(name, {})
            for key, fact in facts.items():
                known[key] = known.get(key, {}) | fact if isinstance(fact, dict) else fact
    return table


def _gpus(layers: list[Layer]) -> Table:
    """A GPU has the facts of its compute capability, unless it states its own."""
    capabilities = _merged(layers, "capabilities")
    return {
        name: {"label": name, **capabilities.get(gpu["cc"], {}), **gpu}
        for name, gpu in _merged(layers, "gpus").items()
    }


def _typed[T](kind: type[T], table: Table) -> dict[str, T]:
    return {name: decode(kind, facts) for name, facts in table.items()}


def by_version[T](table: Mapping[str, T]) -> dict[Version, T]:
    return {name: table[name] for name in sorted(map(Version, table), key=numbers)}


def without_old_news(learned: Layer, layers: list[Layer]) -> Layer:
    """What `update` learned, less what a newer cimatrix has come to know better."""
    known = _merged(layers, "toolkits")
    toolkits = {}
    for name, toolkit in learned.get("toolkits", {}).items():
        toolkits[name] = dict(toolkit)
        if "releases" in toolkit and set(toolkit["releases"]) <= set(
            known.get(name, {}).get("releases", [])
        ):
            del toolkits[name]["releases"]
            toolkits[name].pop("pins", None)
    complete = {
        name for name, facts in _merged(layers, "torch").items() if not facts.get("incomplete")
    }
    torch = {
        name: facts for name, facts in learned.get("torch", {}).items() if name not in complete
    }
    return learned | {"toolkits": toolkits, "torch": torch}
