"""What other projects call our fields."""

import re

_SYNONYMS = {
    "python": ("python", "pythonversion", "pythonver", "py", "pyver", "pyversion"),
    "ctk": (
        "ctk",
        "ctkversion",
        "ctkver",
        "cuda",
        "cudaver",
        "cudaversion",
        "cudatoolkit",
        "cudatoolkitversion",
        "cuver",
        "desiredcuda",
        "gpuarchversion",
    ),
    "arch": ("arch", "architecture", "cpuarch"),
    "gpu": ("gpu", "gputype", "gpumodel", "gpuname"),
    "gpus": ("gpus", "gpucount", "numgpus"),
    "driver": ("driver", "driverversion", "driverver"),
    "jetpack": ("jetpack", "jetpackversion"),
    "torch": ("torch", "torchversion", "torchver", "pytorch", "pytorchversion", "pytorchver"),
    "toolkit": ("localctk",),
}


def bare(key: str) -> str:
    return re.sub("[^a-z0-9]", "", key.lower())


def field_called(key: str) -> str | None:
    """`ctk` for CUDA_VER or cuda-version."""
    name = bare(key)
    return next((field for field, names in _SYNONYMS.items() if name in names), None)
