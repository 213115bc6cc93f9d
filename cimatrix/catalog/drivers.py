"""What a row's `driver` comes to on a fleet."""

from collections.abc import Mapping
from typing import NamedTuple

from ..runtime.plan.fields import ANY, Fields
from ..runtime.plan.hardware import DriverDemand, Hold
from ..runtime.plan.versions import Version
from .entries import Major, Platform
from .facts import Catalog

Fleet = Mapping[
    str, Mapping[str, str]
]  # driver name, then toolkit major or "*", to a branch or a version


class DriverChoice(NamedTuple):
    branch: Version | None  # None for `any`
    version: Version | None = None
    demand: DriverDemand | None = None


def exact(catalog: Catalog, number: str) -> DriverChoice:
    value = Version(number)
    if "." in value:
        return DriverChoice(
            catalog.hardware.branch_of(value), value, DriverDemand(Hold.VERSION, value)
        )
    return DriverChoice(value, None, DriverDemand(Hold.BRANCH, value))


def choose(catalog: Catalog, fleet: Fleet, fields: Fields) -> DriverChoice | None:
    """None for a name that the fleet does not define for this toolkit."""
    number = _number(fleet, fields)
    if fields.driver == "latest":
        return _latest(catalog, fields.gpu, exact(catalog, number).branch if number else None)
    if number:
        return exact(catalog, number)
    if fields.driver == "earliest":
        return exact(catalog, _earliest(catalog, fields))
    return DriverChoice(None) if fields.driver == ANY else None


def _number(fleet: Fleet, fields: Fields) -> str | None:
    if fields.driver[0].isdigit():
        return fields.driver
    meanings = fleet.get(fields.driver, {})
    if fields.ctk and str(fields.ctk.major) in meanings:
        return meanings[str(fields.ctk.major)]
    return meanings.get("*")


def _latest(catalog: Catalog, gpu: str, declared: Version | None) -> DriverChoice:
    newest = declared or catalog.branches[-1]
    last = catalog.gpus[gpu].last_driver if gpu in catalog.gpus else None
    if last and last < newest:
        return DriverChoice(last)
    return DriverChoice(newest, None, DriverDemand(Hold.LEAST, declared) if declared else None)


def _earliest(catalog: Catalog, fields: Fields) -> Version:
    limits = [Version("0"), catalog.platforms.get(fields.platform, Platform()).first_driver]
    if board := catalog.gpus.get(fields.gpu):
        # `listed` is the first branch known to drive the board. An earlier one may, but a fleet cannot be held to that.
        limits.append(board.listed or board.first_driver)
    first = max(filter(None, limits))
    if fields.ctk is None:
        return max(first, catalog.branches[0])
    if fields.compat:
        supported = [
            one for one, driver in catalog.drivers.items() if fields.ctk.minor in driver.compat
        ]
        for branch in supported + compat_bases(catalog, fields.ctk):
            if branch >= first:
                return branch
    return max(first, catalog.majors.get(fields.ctk.major, Major()).floor or catalog.branches[-1])


def compat_bases(catalog: Catalog, ctk: Version) -> list[Version]:
    """The branches that this toolkit's forward-compatibility package is known to run on."""
    drivers = catalog.drivers.items()
    return [branch for branch, one in drivers if ctk.minor in one.compat + one.compat_allowed]


def compat_may_run(catalog: Catalog, ctk: Version, branch: Version) -> bool:
    listed = [one for driver in catalog.drivers.values() for one in driver.compat]
    if not min(listed) <= ctk.minor <= max(listed) or branch not in catalog.drivers:
        return True
    return (
        branch in compat_bases(catalog, ctk)
        or ctk.minor in catalog.drivers[branch].compat_unconfirmed
    )
