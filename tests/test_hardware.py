"""On a real GPU, as a row of cimatrix's own hardware tier."""

import ctypes
import os

import pytest

pytestmark = pytest.mark.skipif(
    os.environ.get("CIMATRIX_GPU", "none") == "none", reason="needs a GPU row"
)


def test_the_probe_agrees_with_the_driver_and_sees_a_hidden_gpu(repo):
    version = ctypes.c_int()
    assert ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version)) == 0
    env = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
    found = repo.run("probe", "--format", "json", env=env).json()
    assert found["driver-cuda"] == f"{version.value // 1000}.{version.value % 1000 // 10}"
    assert found["gpus"]
    assert (
        repo.run("probe", "--format", "json", env=env | {"CUDA_VISIBLE_DEVICES": ""}).json()["gpus"]
        == []
    )
