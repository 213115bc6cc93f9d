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

    @property
    def is_jetson(self) -> bool:
        return bool(self.gpu and self.gpu.jetson)

    @property
    def driver(self) -> DriverChoice | None:
        return self.wanted and (self.installed or self.wanted)

    @property
    def branch(self) -> Version | None:
        return self.driver.branch if self.driver else None

    @property
    def api(self) -> Version | None:
        """The version of the driver API that a test would see."""
        if self.ctk and self.fields.compat:
            return self.ctk
        if self.jetpack is None:
            return self.catalog.hardware.branches.get(self.branch) if self.branch else None
        if self.ctk in self.jetpack.upgrades:
            return self.ctk
        return max(self.ctk or self.jetpack.ctk, self.jetpack.ctk)


def machine_of(catalog: Catalog, fleet: Fleet, fields: Fields, installed: str) -> Machine:
    jetson = catalog.is_jetson(fields.gpu)
    chooses_driver = fields.driver and fields.has_gpu and not jetson
    return Machine(
        catalog=catalog,
        fields=fields,
        ctk=fields.ctk.minor if fields.ctk else None,
        gpu=catalog.gpus.get(fields.gpu),
        jetpack=catalog.jetpacks[fields.jetpack.minor] if jetson and fields.jetpack else None,
        wanted=drivers.choose(catalog, fleet, fields) if chooses_driver else None,
        installed=drivers.exact(catalog, installed) if installed else None,
    )
