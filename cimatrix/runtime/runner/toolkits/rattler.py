"""Reaching conda's channels on a host that has no conda."""

import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from ...plan.store import digest
from . import conda_install
from .cache import cached, download, install_with_uv
from .conda_install import Request

_LIBRARIES = ("py-rattler==0.30.2", "pyyaml>=6,<7")


def command(
    action: Literal["solve", "install", "activate"],
    request: Request,
    repository: Path,
    variables: Mapping[str, str],
) -> list[str]:
    libraries = str(_libraries(repository, variables))
    return [sys.executable, "-I", conda_install.__file__, libraries, action, json.dumps(request)]


def _libraries(repository: Path, variables: Mapping[str, str]) -> Path:
    """In a folder of their own, so that neither the runner's environment nor the row's has them."""

    def fill(folder: Path, _: Path) -> None:
        install_with_uv("py-rattler", _LIBRARIES, folder, repository, variables)

    name = f"rattler-{digest(*_LIBRARIES, str(sys.implementation.cache_tag), size=6)}"
    return cached(name, "py-rattler, which reads conda's channels", variables, fill)


def cached_prefix(
    name: str,
    what: str,
    specs: list[str],
    repository: Path,
    variables: Mapping[str, str],
    mend: Callable[[Path], None] | None = None,
) -> Path:
    """These packages of conda-forge, in the machine's cache."""

    def fill(folder: Path, final: Path) -> None:
        request = Request(specs, str(folder), str(final))
        download(what, command("install", request, repository, variables), variables)
        if mend:
            mend(folder)

    return cached(name, what, variables, fill)
