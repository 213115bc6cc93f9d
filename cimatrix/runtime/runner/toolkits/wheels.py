"""CUDA 13 and later, from NVIDIA's wheels."""

import sys
from collections.abc import Mapping
from pathlib import Path

from ...plan.store import digest
from ...report.errors import Diagnostic, NotTheRow
from .cache import cached, install_with_uv
from .components import ALWAYS, is_in_wheels
from .installed import lacking
from .protocol import Order, Supply


class FromWheels:
    def provide(self, order: Order, variables: Mapping[str, str]) -> Supply | None:
        if not (order.may_fetch and is_in_wheels(order.ctk, order.components)):
            return None
        what = f"CUDA {order.ctk} from NVIDIA's wheels"
        inside = Path("nvidia", f"cu{order.ctk.major}")

        def fill(folder: Path, _: Path) -> None:
            # nvcc asks for any version of its siblings, and cannot work with a later one.
            extras = ",".join([*ALWAYS, "crt", "nvvm", *order.components])
            requirement = f"cuda-toolkit[{extras}]=={order.ctk}.*"
            install_with_uv(what, [requirement], folder, order.repository, variables)
            if missing := lacking(folder / inside, order._replace(compiles=True)):
                message = f"{what} has no {', '.join(missing)}"
                raise NotTheRow(Diagnostic(message, help="take it off `components`"))
            if sys.platform != "win32":
                _add_links(folder / inside)

        name = f"cuda-{order.ctk}-wheels-{digest(*order.components, size=6)}"
        return Supply(cached(name, what, variables, fill) / inside)


def _add_links(root: Path) -> None:
    """Wheels cannot hold links. nvcc 13.0 and 13.1 look in lib64, and linkers for names without a version."""
    if not (root / "lib64").exists():
        (root / "lib64").symlink_to("lib")
    for library in sorted((root / "lib").glob("*.so.*")):
        plain = library.with_name(library.name.partition(".so.")[0] + ".so")
        if not plain.exists():
            plain.symlink_to(library.name)
