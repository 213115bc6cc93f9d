"""A toolkit that the host has already."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...host.toolkit import headers_under
from .components import has_component
from .protocol import Order, Supply


class Installed:
    def provide(self, order: Order, variables: Mapping[str, str]) -> Supply | None:
        for root in _places(order, variables):
            if headers_under(root).version == order.ctk and not lacking(root, order):
                return Supply(root, fetched=False)
        return None


def lacking(root: Path, order: Order) -> list[str]:
    names = ["nvcc", *order.components] if order.compiles else order.components
    return [name for name in names if not has_component(root, name)]


def _places(order: Order, variables: Mapping[str, str]) -> Iterator[Path]:
    names = ("CUDA_PATH", "CUDA_HOME", f"CUDA_PATH_V{order.ctk.replace('.', '_')}")
    yield from (Path(variables[name]) for name in names if variables.get(name))
    if nvcc := shutil.which("nvcc", path=variables.get("PATH")):
        yield Path(nvcc).resolve().parents[1]
    yield Path(f"/usr/local/cuda-{order.ctk}")
    yield Path("/usr/local/cuda")
