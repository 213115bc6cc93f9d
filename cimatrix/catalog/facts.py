"""The built-in data files, with a project's additions laid over them."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..runtime.plan.hardware import Hardware
from ..runtime.plan.versions import major, numbers

DATA = Path(__file__).with_name("data")
RELEASES = DATA / "releases.json"

Table = dict[str, dict[str, Any]]


def built_in() -> list[dict[str, Any]]:
    return [json.loads(file.read_bytes()) for file in sorted(DATA.glob("*.json"))]


class Catalog:
    def __init__(self, layers: Iterable[Mapping[str, Any]]) -> None:
        """Later layers add entries, and replace single facts of earlier ones."""
        self.layers = list(layers)
        self.toolkits = by_version(self._table("toolkits"))
        self.jetpacks = by_version(self._table("jetpacks"))
        self.pythons, self.platforms = self._table("pythons"), self._table("platforms")
        self.unreleased = [
            name for layer in self.layers for name in layer.get("unreleased", []) if name not in self.toolkits
        ]
        capabilities = self._table("capabilities")
        self.gpus = {
            name: {"label": name, **capabilities.get(gpu.get("cc", ""), {}), **gpu}
            for name, gpu in self._table("gpus").items()
        }
        self.drivers, self.majors = self._table("drivers"), self._table("majors")
        for name, toolkit in self.toolkits.items():
            if "driver" in toolkit:  # a new toolkit brings its branch, and a new major its floor
                self.drivers.setdefault(toolkit["driver"], {}).setdefault("cuda", name)
                self.majors.setdefault(major(name), {}).setdefault("floor", toolkit["driver"])
        self.drivers = by_version(self.drivers)
        self.hardware = Hardware(
            branches={branch: driver.get("cuda", "") for branch, driver in self.drivers.items()},
            gpus={
                name: {key: gpu[key] for key in ("cc", "by-cc", "jetson", "last-driver") if key in gpu}
                for name, gpu in self.gpus.items()
            },
            l4t={
                release: name for jetpack in self.jetpacks.values() for release, name in jetpack.get("l4t", {}).items()
            },
            least_cc={name: facts["least-cc"] for name, facts in self.majors.items() if "least-cc" in facts},
        )

    def _table(self, section: str) -> Table:
        table: Table = {}
        for layer in self.layers:
            for name, facts in layer.get(section, {}).items():
                known = table.setdefault(name, {})
                known |= {
                    key: known.get(key, {}) | fact if isinstance(fact, dict) else fact for key, fact in facts.items()
                }
        return table

    def is_jetson(self, gpu: str) -> bool:
        return bool(self.gpus.get(gpu, {}).get("jetson"))

    def branch_named(self, number: str) -> str | None:
        """The branch that a bare number means, by its own name or by one of its Windows numbers."""
        if number in self.drivers:
            return number
        ranges = {branch: driver["windows"] for branch, driver in self.drivers.items() if "windows" in driver}
        return next((branch for branch, (low, high) in ranges.items() if int(low) <= int(number) <= int(high)), None)


def by_version(table: Table) -> Table:
    return dict(sorted(table.items(), key=lambda item: numbers(item[0])))


def without_old_news(learned: Mapping[str, Any], layers: list[dict[str, Any]]) -> dict[str, Any]:
    """What `update` learned, less the pins that a newer cimatrix has come to know better."""
    known = Catalog(layers).toolkits

    def news(name: str, toolkit: dict[str, Any]) -> dict[str, Any]:
        old = set(toolkit.get("releases", [""])) <= set(known.get(name, {}).get("releases", []))
        return {key: fact for key, fact in toolkit.items() if not (old and key in ("releases", "pins"))}

    return {**learned, "toolkits": {name: news(name, toolkit) for name, toolkit in learned.get("toolkits", {}).items()}}
