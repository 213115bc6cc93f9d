"""The parts of a toolkit, by the names of `cuda-toolkit`'s extras."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...plan.versions import Version


class Component(NamedTuple):
    conda: str  # its package on conda-forge, unless it comes with nvcc's or has none
    file: str  # a header or a program that tells that a toolkit has it
    first_wheel: str = "13.0"  # the first toolkit with nvcc among its wheels that has it too


ALWAYS = ("nvcc", "cudart", "cccl")
COMPONENTS = {
    "cccl": Component("", ""),
    "crt": Component("", ""),
    "cublas": Component("libcublas-dev", "cublas_v2.h"),
    "cudart": Component("", ""),
    "cufft": Component("libcufft-dev", "cufft.h"),
    "cufile": Component("libcufile-dev", "cufile.h"),
    "culibos": Component("", ""),
    "cuobjdump": Component("cuda-cuobjdump", "cuobjdump", "13.2"),
    "cupti": Component("cuda-cupti-dev", "cupti.h"),
    "curand": Component("libcurand-dev", "curand.h"),
    "cusolver": Component("libcusolver-dev", "cusolverDn.h"),
    "cusparse": Component("libcusparse-dev", "cusparse.h"),
    "cuxxfilt": Component("cuda-cuxxfilt", "cu++filt"),
    "npp": Component("libnpp-dev", "npp.h"),
    "nvcc": Component("", "nvcc"),
    "nvdisasm": Component("cuda-nvdisasm", "nvdisasm", "13.2"),
    "nvfatbin": Component("libnvfatbin-dev", "nvFatbin.h"),
    "nvjitlink": Component("libnvjitlink-dev", "nvJitLink.h"),
    "nvjpeg": Component("libnvjpeg-dev", "nvjpeg.h"),
    "nvml": Component("cuda-nvml-dev", "nvml.h"),
    "nvptxcompiler": Component("", ""),
    "nvrtc": Component("cuda-nvrtc-dev", "nvrtc.h"),
    "nvtx": Component("cuda-nvtx-dev", "nvtx3"),
    "nvvm": Component("", ""),
    "opencl": Component("cuda-opencl-dev", "CL"),
    "profiler": Component("cuda-profiler-api", "cuda_profiler_api.h"),
    "sanitizer": Component("cuda-sanitizer-api", "compute-sanitizer"),
    "tileiras": Component("", "tileiras", "13.1"),
}
_FOLDERS = ("include", "bin", "targets/*/include", "extras/CUPTI/include", "compute-sanitizer")


def is_in_wheels(ctk: Version, components: Iterable[str]) -> bool:
    """The wheels of CUDA 12 have no nvcc."""
    return all(ctk >= COMPONENTS[name].first_wheel for name in (*ALWAYS, *components))


def is_on_conda_forge(ctk: Version, components: Iterable[str]) -> bool:
    parts = (COMPONENTS[name] for name in components)
    return ctk >= "12.0" and all(part.conda or not part.file for part in parts)


def can_be_fetched(ctk: Version, components: list[str]) -> bool:
    return is_in_wheels(ctk, components) or is_on_conda_forge(ctk, components)


def has_component(root: Path, name: str) -> bool:
    file = COMPONENTS[name].file
    places = (
        root.glob(f"{folder}/{file}{ending}") for folder in _FOLDERS for ending in ("", ".exe")
    )
    return not file or any(any(found) for found in places)
