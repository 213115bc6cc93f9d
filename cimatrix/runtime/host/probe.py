"""Measuring what this host is."""

import os
import platform
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..plan.conditions import spelling
from ..plan.fields import System
from ..plan.hardware import Hardware
from ..plan.versions import Version
from .driver import Answers, Inquiry, ask_driver
from .host import Host, Sources
from .toolkit import find_headers, read_text

_KERNEL_DRIVER = "/proc/driver/nvidia/version"
_TEGRA_RELEASE = "/etc/nv_tegra_release"


class _KernelDriver(NamedTuple):
    version: Version | None = None
    source: str = ""
    branch: Version | None = None
    compat: bool = False  # a forward-compatibility library stands in front of it


def probe(
    hardware: Hardware, env: Mapping[str, str], *, driver: bool = True, begun: Inquiry | None = None
) -> Host:
    answers = ask_driver(env, begun) if driver else Answers()
    gpus = [gpu._replace(model=hardware.model_of(gpu.name, gpu.cc) or "") for gpu in answers.gpus]
    l4t = _l4t()
    jetson_module = any(hardware.gpus[gpu.model].jetson for gpu in gpus if gpu.model)
    # An IGX has a Jetson's kernel, and may have a board with an ordinary driver.
    on_a_board = bool(gpus) and hardware.is_discrete(gpus[0].cc)
    jetson = not on_a_board and (is_jetson() or jetson_module)
    api = Version.from_cuda_number(answers.api) if answers.api else None
    kernel = _kernel_driver(hardware, answers, api, jetson) if driver else _KernelDriver()
    headers = find_headers(env)
    return Host(
        os=_system(),
        arch=spelling("arch", platform.machine()),
        gpus=gpus,
        memory=answers.memory,
        error=answers.error,
        library=answers.library,
        stub=answers.stub,
        compat=kernel.compat,
        driver=kernel.version,
        driver_branch=kernel.branch,
        driver_cuda=api,
        nvml=answers.nvml,
        jetson=jetson,
        l4t=l4t,
        jetpack=hardware.jetpack_of(l4t) if l4t and jetson else None,
        headers=headers.version,
        sources=Sources(
            driver=kernel.source,
            driver_cuda=answers.library,
            nvml=answers.nvml_error,
            headers=headers.file,
            l4t=_TEGRA_RELEASE if l4t else "",
        ),
    )


def is_jetson() -> bool:
    """As far as the system tells, without the driver."""
    return bool(_l4t()) or "tegra" in platform.release()


def _kernel_driver(
    hardware: Hardware, answers: Answers, api: Version | None, jetson: bool
) -> _KernelDriver:
    compat = bool({"compat", "compat_orin"} & set(Path(answers.library).parts))
    version, source = _driver_version(answers.driver, "" if compat else answers.library)
    branch = None
    if version and not jetson:
        branch = hardware.branch_of(version)
    elif api and not (jetson or compat):
        branch = hardware.branch_with(api)
        source = "the driver's API version" if branch else ""
    # A driver's own library has its branch's API, so a newer one is a compatibility package wherever it lies.
    if api and branch in hardware.branches and api > hardware.branches[branch]:
        compat = True
    return _KernelDriver(version, source, branch, compat)


def _driver_version(from_nvml: str, library: str) -> tuple[Version | None, str]:
    texts = {
        "NVML": from_nvml,
        _KERNEL_DRIVER: read_text(_KERNEL_DRIVER),
        library: Path(library).name,
    }
    for source, text in texts.items():
        if found := re.search(r"(?:^|\s|\.so\.)([0-9]{3,4}\.[0-9]+(?:\.[0-9]+)?)(?:\s|$)", text):
            return Version(found[1]), source
    return None, ""


def _system() -> str:
    if sys.platform != "linux":
        return platform.system().lower()
    in_wsl = "microsoft" in platform.release().lower() or os.path.exists("/dev/dxg")
    return System.WSL if in_wsl else System.LINUX


def _l4t() -> Version | None:
    found = re.search(r"R([0-9]+) \(release\), REVISION: ([0-9.]*[0-9])", read_text(_TEGRA_RELEASE))
    return Version(f"{found[1]}.{found[2]}") if found else None
