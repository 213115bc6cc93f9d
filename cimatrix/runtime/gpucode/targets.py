"""A piece of GPU code, and the GPUs and drivers that can run it."""

from collections.abc import Iterable
from typing import NamedTuple

from ..plan.versions import Version
from .compilers import reads_ptx


class GpuCode(NamedTuple):
    cc: Version
    suffix: str = ""  # `a` for that GPU alone, `f` for its family
    ptx: Version | None = None  # its ISA version; None for a cubin

    def __str__(self) -> str:
        target = f"{self.cc}{self.suffix}"
        return f"{target} as PTX {self.ptx}" if self.ptx else target

    def runs_on(self, cc: Version, api: Version | None) -> bool:
        """With no API version, the driver may be any."""
        if self.ptx and api and not reads_ptx(api, self.ptx):
            return False
        if self.suffix == "a":
            return cc == self.cc
        if self.ptx and not self.suffix:
            return cc >= self.cc
        return cc.major == self.cc.major and cc >= self.cc


def in_order(codes: Iterable[GpuCode]) -> list[GpuCode]:
    return sorted(
        set(codes), key=lambda code: (bool(code.ptx), code.cc, code.suffix, code.ptx or "")
    )


def of_arch(arch: str, isa: Version) -> list[GpuCode]:
    """What an item of `archs`, such as 9.0a or 9.0+PTX, comes to."""
    name = arch.removesuffix("+PTX")
    cubin = GpuCode(Version(name.rstrip("af")), name.lstrip("0123456789."))
    return [cubin] if name == arch else [cubin, cubin._replace(ptx=isa)]


def for_cmake(archs: Iterable[str]) -> str:
    names = (arch.replace(".", "") for arch in archs)
    return ";".join(
        name.removesuffix("+PTX") if name.endswith("+PTX") else f"{name}-real" for name in names
    )
