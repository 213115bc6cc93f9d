"""Toolkits that NVIDIA's wheels do not have whole, and host compilers, from conda-forge."""

import platform
import sys
from collections.abc import Mapping
from pathlib import Path

from ...plan.store import digest
from .components import COMPONENTS, is_on_conda_forge
from .protocol import Order, Supply
from .rattler import cached_prefix

_TOOLKIT = ("cuda-nvcc-impl", "cuda-cudart-dev")  # nvcc, without a compiler of conda's
_OLD_GLIBC = "2.28"  # CUDA 12's math headers clash with those of 2.41 and later
_OLD_GCC = 12  # what a newer one builds needs a newer libstdc++ than many hosts have


class FromConda:
    def provide(self, order: Order, variables: Mapping[str, str]) -> Supply | None:
        if not (order.may_fetch and is_on_conda_forge(order.ctk, order.components)):
            return None
        name = f"cuda-{order.ctk}-conda-{digest(*order.components, size=6)}"
        parts = filter(None, (COMPONENTS[one].conda for one in order.components))
        specs = [f"cuda-version={order.ctk}", *_TOOLKIT, *parts]
        what = f"CUDA {order.ctk} from conda-forge"
        if sys.platform == "win32":
            return Supply(cached_prefix(name, what, specs, order.repository, variables) / "Library")
        return Supply(cached_prefix(name, what, specs, order.repository, variables, _add_links))


def gcc_up_to(major: int, order: Order, variables: Mapping[str, str]) -> tuple[Path, Path]:
    """Its C and its C++ compiler."""
    major = min(major, _OLD_GCC)
    machine = platform.machine()
    subdir = "linux-64" if machine == "x86_64" else f"linux-{machine}"
    specs = [f"gxx_impl_{subdir}={major}", f"sysroot_{subdir}={_OLD_GLIBC}"]
    what = f"GCC {major} from conda-forge"
    programs = cached_prefix(f"gcc-{major}-conda", what, specs, order.repository, variables) / "bin"
    return programs / f"{machine}-conda-linux-gnu-gcc", programs / f"{machine}-conda-linux-gnu-g++"


def _add_links(prefix: Path) -> None:
    """Builders look for include/ and lib64/, which conda has under targets/."""
    (target,) = prefix.glob("targets/*-linux")
    inside = target.relative_to(prefix)
    (prefix / "lib64").symlink_to(inside / "lib")
    (prefix / "include").mkdir(exist_ok=True)
    for header in (target / "include").iterdir():
        if not (prefix / "include" / header.name).exists():
            (prefix / "include" / header.name).symlink_to(
                Path("..", inside, "include", header.name)
            )
