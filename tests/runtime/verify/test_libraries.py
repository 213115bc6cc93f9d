"""Which toolkit each loaded library is of."""

import pytest
from support.hosts import WHEELS, headers, installed


@pytest.mark.parametrize(
    ("toolkit", "file", "origin"),
    [
        ("wheels", "site-packages/nvidia/cublas/lib/libcublasLt.so.12", "wheel"),
        ("wheels", "site-packages/torch/lib/libcudart.so.11.0", "bundled"),
        ("wheels", "site-packages/dep/a/b/backends/nvidia/lib/cupti/libcupti.so.12", "bundled"),
        ("wheels", "elsewhere/libcudart-d0da41ae.so.11.0", "bundled"),
        ("wheels", "toolkit/lib64/libcublas.so.12.9.1.4", None),
        ("unpinned", "cuda-11.8/nvvm/lib64/libnvvm.so.4.0.0", None),
        ("system", "site-packages/mine.libs/libcurand.so.10", "bundled"),
        ("system", "toolkit/nvvm/lib64/libnvvm.so.4.0.0", "system"),
        ("system", "toolkit/targets/x86_64-linux/lib/libcufft.so.11.4.1.4", "system"),
        ("system", "sdk/math/lib64/libcufft.so.11.4.1.4", "system"),
        ("system", "sdk/math/lib64/libcufft.so.11.3.0.4", None),
        ("system", "sdk/math/lib64/libnppig.so.12.3.1.54", None),
        ("system", "older/nvvm/lib64/libnvvm.so.4.0.0", None),
        ("system", "unknown/a/b/lib/libnvvm.so.4", None),
        ("system", "conda/lib/libcusparse.so.12", None),
        ("system", "toolkit/lib64/libcudart.so.13", None),
        ("system", "site-packages/nvidia/cuda_runtime/lib/libcudart.so.12", None),
        ("both", "toolkit/lib64/libcudart.so.12.9.79", "system"),
        ("both", "older/lib64/libcudart.so.12", None),
    ],
)
def test_a_toolkit_library(repo, host, toolkit, file, origin):
    repo.write("../older/include/cuda.h", "#define CUDA_VERSION 12060")
    repo.write("../conda/conda-meta/cuda-version-12.6-h7480c83_3.json", "{}")
    loaded = str(host.library(repo.path.parent / file))
    repo.render("", f"{{gpu: none, toolkit: {toolkit}}}")
    load = ["python", "-c", f"import ctypes; ctypes.CDLL({loaded!r})"]
    env = installed(repo, *WHEELS) | headers(repo, 12090)
    done = repo.run(
        "run", "py", "--results", "results", "--", *load, env=env, code=0 if origin else 3
    )
    assert repo.result()["libraries"][loaded] == origin if origin else loaded in done.err


@pytest.mark.parametrize(
    "name", ["libcudnn.so.9", "libcusparseLt.so.0", "libnvidia-nvvm.so.4", "libnvjpeg2k.so.0"]
)
def test_what_is_not_the_toolkits_is_left_alone(repo, host, name):
    loaded = str(host.library(repo.path.parent / "usr/lib" / name))
    load = ["python", "-c", f"import ctypes; ctypes.CDLL({loaded!r})"]
    repo.render("", "{gpu: none}").run("run", "py", "--", *load, env=installed(repo, *WHEELS))
