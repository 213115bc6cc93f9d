"""What was measured of a machine."""

from typing import NamedTuple

from ..plan.facts import HostFacts
from ..plan.versions import Version
from ..records import hyphenated


class Device(NamedTuple):
    name: str  # as the driver reports it
    cc: Version
    model: str = ""  # its name in the catalog


class Memory(NamedTuple):
    """Of one GPU, in bytes."""

    total: int
    free: int


@hyphenated
class Sources(NamedTuple):
    """Where each fact came from, or why it is missing."""

    driver: str
    driver_cuda: str
    nvml: str
    headers: str
    l4t: str


@hyphenated
class Host(NamedTuple):
    os: str  # a System, unless it is one that no row can have
    arch: str  # an Arch, likewise
    gpus: list[Device]  # the visible ones
    memory: list[Memory | None]  # of each of them, where NVML tells
    error: str  # why CUDA did not start
    library: str
    stub: bool
    compat: bool
    driver: Version | None
    driver_branch: Version | None
    driver_cuda: Version | None
    nvml: bool
    jetson: bool
    l4t: Version | None
    jetpack: Version | None
    headers: Version | None
    sources: Sources

    @property
    def model(self) -> str:
        """That of the GPU which tests get first."""
        return self.gpus[0].model if self.gpus else ""

    def facts(self, ctk: Version | None) -> HostFacts:
        return HostFacts(
            jetson=self.jetson,
            nvml=self.nvml,
            cc=self.gpus[0].cc if self.gpus else None,
            driver_branch=self.driver_branch,
            driver_cuda=self.driver_cuda,
            ptx_jit=self.driver_cuda >= ctk.minor if ctk and self.driver_cuda else None,
        )
