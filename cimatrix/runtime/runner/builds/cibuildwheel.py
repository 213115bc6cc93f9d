"""Telling cibuildwheel which wheel to make, and carrying the toolkit into its container."""

import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...host.toolkit import read_text
from ...plan.fields import Arch, Fields, System
from .. import caches
from ..job import Job

_MACHINES = {Arch.AMD64: "x86_64", Arch.ARM64: "aarch64"}
# These name the runner's own programs and folders, or are cibuildwheel's to set.
_OF_THE_HOST = (
    *("CC", "CXX", "CUDAHOSTCXX", "NVCC_PREPEND_FLAGS", "PYTHONPATH", "PYTEST_PLUGINS"),
    *("DIST_EXTRA_CONFIG", "PIP_CONSTRAINT", "UV_CONSTRAINT", *caches.NAMES),
)
_PATHS = (
    'PATH="$CUDA_HOME/bin:$PATH" LD_LIBRARY_PATH="$CUDA_HOME/lib64:$LD_LIBRARY_PATH" '
    'LIBRARY_PATH="$CUDA_HOME/lib64:$CUDA_HOME/lib64/stubs"'
)


def settings(job: Job) -> dict[str, str]:
    """A setting that the matrix has made stays."""
    env = job.env()
    chosen = {"CIBW_BUILD": _identifier(job.row.fields), "CIBW_OUTPUT_DIR": env["CIMATRIX_OUT"]}
    if job.row.fields.os is System.LINUX:
        chosen |= _for_the_container(job, env)
    return {name: value for name, value in chosen.items() if name not in env}


def _identifier(fields: Fields) -> str:
    python = f"cp{fields.python.replace('.', '')}"
    if fields.os is System.WINDOWS:
        return f"{python}-win_{fields.arch}"
    return f"{python}-manylinux_{_MACHINES[fields.arch]}"


def _for_the_container(job: Job, env: Mapping[str, str]) -> dict[str, str]:
    """A variable would replace what pyproject.toml says, so there is none for a key that it has."""
    project = read_text(str(job.stored.root / "pyproject.toml"))

    def has(key: str) -> bool:
        return bool(re.search(rf"(?m)^\s*{key}\s*=|cibuildwheel[\w.]*\.{key}\]", project))

    if has("container-engine") or "CIBW_CONTAINER_ENGINE" in env:
        return {}
    volumes = " ".join(shlex.quote(f"--volume={folder}:{folder}") for folder in _folders(job))
    chosen = {"CIBW_CONTAINER_ENGINE": f"docker; create_args: {volumes}"}
    if has("environment-pass"):
        return chosen
    names = (name for name in env["CIMATRIX__VARIABLES"].split() if name not in _OF_THE_HOST)
    chosen["CIBW_ENVIRONMENT_PASS_LINUX"] = " ".join(names)
    if job.toolkit and not has("environment") and "CIBW_ENVIRONMENT" not in env:
        chosen["CIBW_ENVIRONMENT_LINUX"] = _PATHS
    return chosen


def _folders(job: Job) -> Iterator[Path]:
    yield job.scratch
    if job.toolkit and job.toolkit != Path("/usr"):
        yield job.toolkit
    for file in filter(None, (job.compiler.header, job.constraints)):
        if job.scratch not in file.parents:
            yield file.parent
