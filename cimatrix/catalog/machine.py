"""A row's machine, with what the catalog knows of its parts."""

from typing import NamedTuple

from ..runtime.plan.fields import Fields
from ..runtime.plan.versions import Version
from . import drivers
from .drivers import DriverChoice, Fleet
from .entries import Gpu, Jetpack
from .facts import Catalog


class Machine(NamedTuple):
    catalog: Catalog
    fields: Fields
    ctk: Version | None  # the minor
    gpu: Gpu | None  # None for `any` and `none`
    jetpack: Jetpack | None  # only on a Jetson module
    wanted: DriverChoice | None  # by the row
    installed: DriverChoice | None  # on its runner, where that is said
    driver: DriverChoice | None = None  # the one that counts
    branch: Version | None = None
    api: Version | None = None  # the version of the driver API that a test would see

    @property
    def is_jetson(self) -> bool:
        return bool(self.gpu and self.gpu.jetson)


def machine_of(catalog: Catalog, fleet: Fleet, fields: Fields, on_runner: str) -> Machine:
    jetson = catalog.is_jetson(fields.gpu)
    ctk = fields.ctk.minor if fields.ctk else None
    jetpack = catalog.jetpacks[fields.jetpack.minor] if jetson and fields.jetpack else None
    wanted = (
        drivers.choose(catalog, fleet, fields)
        if fields.driver and fields.has_gpu and not jetson
        else None
    )
    installed = drivers.exact(catalog, on_runner) if on_runner else None
    driver = wanted and (installed or wanted)
    branch = driver.branch if driver else None
    api = catalog.hardware.branches.get(branch) if branch else None
    if ctk and (fields.compat or (jetpack and ctk in jetpack.upgrades)):
        api = ctk
    elif jetpack:
        # Only an upgrade package raises it, and none is known for this newer toolkit.
        api = None if ctk and ctk > jetpack.ctk else jetpack.ctk
    return Machine(
        catalog,
        fields,
        ctk,
        catalog.gpus.get(fields.gpu),
        jetpack,
        wanted,
        installed,
        driver,
        branch,
        api,
    )
