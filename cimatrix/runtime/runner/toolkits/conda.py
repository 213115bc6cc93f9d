"""Toolkits that NVIDIA's wheels do not have whole, and host compilers, from conda-forge."""

import platform
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from ...plan.store import digest
from .cache import cached, download, install_with_uv
from .components import COMPONENTS, is_on_conda_forge
from .protocol import Order, Supply

_LIBRARIES = ("py-rattler==0.30.2", "pyyaml>=6,<7")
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
            return Supply(_prefix(name, what, specs, order, variables) / "Library")

        return Supply(_prefix(name, what, specs, order, variables, _add_links))


def gcc_up_to(major: int, order: Order, variables: Mapping[str, str]) -> tuple[Path, Path]:
    """Its C and its C++ compiler."""
    major = min(major, _OLD_GCC)
    machine = platform.machine()
    subdir = "linux-64" if machine == "x86_64" else f"linux-{machine}"
    specs = [f"gxx_impl_{subdir}={major}", f"sysroot_{subdir}={_OLD_GLIBC}"]
    programs = (
        _prefix(f"gcc-{major}-conda", f"GCC {major} from conda-forge", specs, order, variables)
        / "bin"
    )
    return programs / f"{machine}-conda-linux-gnu-gcc", programs / f"{machine}-conda-linux-gnu-g++"


def _prefix(
    name: str,
    what: str,
    specs: list[str],
    order: Order,
    variables: Mapping[str, str],
    mend: Callable[[Path], None] | None = None,
) -> Path:
    def fill(folder: Path, final: Path) -> None:
        script = Path(__file__).with_name("conda_install.py")
        paths = map(str, (script, _rattler(order, variables), folder, final))
        download(what, [sys.executable, "-I", *paths, *specs], variables)
        if mend:
            mend(folder)

    return cached(name, what, variables, fill)


def _rattler(order: Order, variables: Mapping[str, str]) -> Path:
    """In a folder of its own, so that neither the runner's environment nor the row's has it."""

    def fill(folder: Path, _: Path) -> None:
        install_with_uv("py-rattler", _LIBRARIES, folder, order.repository, variables)

    name = f"rattler-{digest(*_LIBRARIES, str(sys.implementation.cache_tag), size=6)}"
    return cached(name, "py-rattler, which reads conda-forge", variables, fill)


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
