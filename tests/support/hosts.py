"""Stand-in machines. The probe reaches them through ctypes, as it would a real driver."""

import platform
import shutil
import subprocess
import sys
from itertools import count

import pytest

from . import STANDINS, tool

L4 = {"name": "NVIDIA L4", "cc": 89, "driver": "580.95.05", "api": 13000}
V100_R535 = {"name": "Tesla V100-PCIE-32GB", "cc": 70, "driver": "535.216.03", "api": 12020}
ORIN = {
    "name": "Orin",
    "cc": 87,
    "driver": "540.4.0",
    "api": 12060,
    "nvml": "partial",
    "machine": "aarch64",
    "l4t": ("36", "4.3"),
}
THOR = {
    "name": "NVIDIA Thor",
    "cc": 110,
    "driver": "580.00",
    "api": 13000,
    "nvml": "partial",
    "machine": "aarch64",
    "l4t": ("38", "2.0"),
}
WHEELS = (
    "nvidia-cuda-nvrtc-cu12==12.9.86",
    "nvidia-nvjitlink-cu12==12.9.86",
    "cuda-bindings==12.9.11",
)
WSL = L4 | {"kernel": "5.15.167.4-microsoft-standard-WSL2", "driver": "581.15"}
COMPAT = L4 | {"driver": "535.216.03", "at": "compat"}


# Python source that loads the driver, and that takes a context of it.
DRIVER = "import ctypes; cuda = ctypes.CDLL('libcuda.so.1'); cuda.cuInit(0)"
USE_GPU = f"{DRIVER}; cuda.cuDevicePrimaryCtxRetain(None, 0)"


class Hosts:
    def __init__(self, folder):
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            pytest.skip("the stand-in machines need Linux on x86-64")
        self.folder, self.numbers = folder, count()
        for name in ("cuda", "nvml", "system"):
            subprocess.run(
                [tool("cc"), "-shared", "-fPIC", "-o", folder / name, STANDINS / f"{name}.c"],
                check=True,
            )

    def __call__(
        self,
        name,
        cc,
        driver,
        api,
        nvml="full",
        machine="x86_64",
        kernel="6.8.0",
        l4t=None,
        count=1,
        fault="",
        proc=False,
        at="lib",
    ):
        """The variables that make a process see this machine."""
        root = self.folder / str(next(self.numbers)) / at
        root.mkdir(parents=True)
        shutil.copy(self.folder / "cuda", root / "libcuda.so.1")
        if nvml:
            shutil.copy(self.folder / "nvml", root / "libnvidia-ml.so.1")
        if l4t:
            (root / "nv_tegra_release").write_text(
                "# R{} (release), REVISION: {}, GCID: 1, BOARD: generic\n".format(*l4t)
            )
        if proc:
            (root / "version").write_text(
                f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {driver}  Thu Apr  3 2025\nGCC version: 12.2.0\n"
            )
        facts = {
            "name": name,
            "cc": cc,
            "driver": driver,
            "api": api,
            "nvml": nvml,
            "machine": machine,
            "kernel": kernel,
            "count": count,
            "fault": fault,
            "root": root,
        }
        return {f"FAKE_{key.upper()}": str(value) for key, value in facts.items()} | {
            "LD_LIBRARY_PATH": str(root),
            "LD_PRELOAD": str(self.folder / "system"),
        }

    def library(self, file):
        """A loadable file under a toolkit library's name."""
        file.parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(self.folder / "nvml", file)


def headers(repo, number):
    repo.write("../toolkit/include/cuda.h", f"#define CUDA_VERSION {number}\n")
    return {"CUDA_HOME": str(repo.path.parent / "toolkit")}


def installed(repo, *packages, folder="site-packages"):
    """Makes `name==version` look installed."""
    for package in packages:
        name, version = package.split("==")
        repo.write(
            f"../{folder}/{name.replace('-', '_')}-{version}.dist-info/METADATA",
            f"Name: {name}\nVersion: {version}\n",
        )
    return {"PYTHONPATH": str(repo.path.parent / folder)}
