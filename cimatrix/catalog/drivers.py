"""What a row's `driver` comes to on a fleet."""

from collections.abc import Mapping
from typing import NamedTuple

from ..runtime.plan.versions import major, minor, numbers
from .facts import Catalog

Fleet = Mapping[str, Mapping[str, str]]  # driver name, then toolkit major or "*", to a branch or a version


class Driver(NamedTuple):
    branch: str | None  # None for `any`
    version: str = ""
    demand: Mapping[str, str] = {}  # what the host is held to


def named(fleet: Fleet, name: str, ctk: str) -> str | None:
    meanings = fleet.get(name, {})
    return meanings.get(major(ctk)) or meanings.get("*")


def exact(catalog: Catalog, value: str) -> Driver:
    if "." in value:
        return Driver(catalog.hardware.branch_of(value), value, {"version": value})
    return Driver(value, "", {"branch": value})


def resolve(
    catalog: Catalog, fleet: Fleet, name: str, ctk: str, gpu: str, compat: bool, platform: str
) -> Driver | None:
    """None for a name that the fleet does not define for this toolkit."""
    value = name if name[0].isdigit() else named(fleet, name, ctk)
    if name == "latest":
        return _latest(catalog, gpu, exact(catalog, value).branch if value else None)
    if value:
        return exact(catalog, value)
    if name == "earliest":
        return exact(catalog, _earliest(catalog, ctk, gpu, compat, platform))
    return Driver(None) if name == "any" else None


def _latest(catalog: Catalog, gpu: str, declared: str | None) -> Driver:
    newest = declared or list(catalog.drivers)[-1]
    last = catalog.gpus.get(gpu, {}).get("last-driver", newest)
    return Driver(last) if int(last) < int(newest) else Driver(newest, "", {"least": declared} if declared else {})


def _earliest(catalog: Catalog, ctk: str, gpu: str, compat: bool, platform: str) -> str:
    board, branches = catalog.gpus.get(gpu, {}), list(catalog.drivers)
    floor = branches[0] if ctk == "none" else catalog.majors.get(major(ctk), {}).get("floor", branches[-1])
    # `listed` is the first branch known to drive the board. An earlier one may, but a fleet cannot be held to that.
    first = int(board.get("listed") or board.get("first-driver") or 0)
    first = max(first, int(catalog.platforms.get(platform, {}).get("first-driver", 0)))
    bases = [branch for branch in compat_bases(catalog, ctk) if int(branch) >= first] if compat else []
    return bases[0] if bases else str(max(int(floor), first))


def compat_bases(catalog: Catalog, ctk: str) -> list[str]:
    """The branches that this toolkit's forward-compatibility package is known to run on."""
    return [branch for branch, driver in catalog.drivers.items() if minor(ctk) in driver.get("compat", [])]


def compat_is_known(catalog: Catalog, ctk: str) -> bool:
    listed = [numbers(one) for driver in catalog.drivers.values() for one in driver.get("compat", [])]
    return min(listed) <= numbers(ctk)[:2] <= max(listed)
