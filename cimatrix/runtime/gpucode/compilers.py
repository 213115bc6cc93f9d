"""What each toolkit's nvcc accepts and makes, from its crt/host_config.h and its ptxas."""

from functools import cache
from typing import NamedTuple

from ..plan.versions import Version


class Nvcc(NamedTuple):
    gcc: int  # the newest major that it accepts
    clang: int
    msvc: range  # of _MSC_VER
    ptx: str  # the ISA version that it writes, and that the driver of its API version reads
    targets: str


_KEPLER = "3.5 3.7 "
_HOPPER = "5.0 5.2 5.3 6.0 6.1 6.2 7.0 7.2 7.5 8.0 8.6 8.7 8.9 9.0"
_THIRTEEN = "7.5 8.0 8.6 8.7 8.8 8.9 9.0 10.0 10.3 11.0 12.0 12.1"
NVCC = {
    "11.8": Nvcc(11, 14, range(1910, 1940), "7.8", _KEPLER + _HOPPER),
    "12.0": Nvcc(12, 14, range(1910, 1940), "8.0", _HOPPER),
    "12.1": Nvcc(12, 15, range(1910, 1940), "8.1", _HOPPER),
    "12.2": Nvcc(12, 16, range(1910, 1940), "8.2", _HOPPER),
    "12.3": Nvcc(12, 16, range(1910, 1940), "8.3", _HOPPER),
    "12.4": Nvcc(13, 17, range(1910, 1950), "8.4", _HOPPER),
    "12.5": Nvcc(13, 17, range(1910, 1950), "8.5", _HOPPER),
    "12.6": Nvcc(13, 18, range(1910, 1950), "8.5", _HOPPER),
    "12.8": Nvcc(14, 19, range(1910, 1950), "8.7", _HOPPER + " 10.0 10.1 12.0"),
    "12.9": Nvcc(14, 19, range(1910, 1950), "8.8", _HOPPER + " 10.0 10.1 10.3 12.0 12.1"),
    "13.0": Nvcc(15, 20, range(1920, 1950), "9.0", _THIRTEEN),
    "13.1": Nvcc(15, 21, range(1920, 1950), "9.1", _THIRTEEN),
    "13.2": Nvcc(15, 21, range(1920, 1960), "9.2", _THIRTEEN),
    "13.3": Nvcc(15, 21, range(1920, 1960), "9.3", _THIRTEEN),
    "13.4": Nvcc(16, 22, range(1920, 1960), "9.4", _THIRTEEN + " 10.7"),
    "13.5": Nvcc(16, 22, range(1920, 1960), "9.5", _THIRTEEN + " 10.7"),
}


NEWEST = list(NVCC)[-1]


@cache
def nearest(ctk: Version) -> Nvcc:
    """For a minor that is not listed, the one before it; or else the oldest."""
    earlier = [one for one in NVCC if ctk.minor >= one]
    return NVCC[earlier[-1] if earlier else next(iter(NVCC))]


@cache
def targets_of(ctk: Version) -> list[Version]:
    return sorted(map(Version, nearest(ctk).targets.split()))


def reads_ptx(api: Version, isa: Version) -> bool:
    """Whether a driver can compile PTX of this ISA version. One that is newer than this table is taken to."""
    return api > NEWEST or isa <= nearest(api).ptx
