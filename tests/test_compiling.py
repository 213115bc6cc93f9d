"""Real kernels, compiled by real fetched toolkits."""

import shutil

import pytest
from support import PYTHON, ROOT, large_download

KEPT = ("--builds", "made", "--results", "results")
SETUP = """
import os, subprocess
from setuptools import Extension, setup
home = os.environ["CUDA_HOME"]
subprocess.run("nvcc -c -Xcompiler -fPIC -arch=sm_89 k.cu -o k.o".split(), check=True)
setup(name="k", ext_modules=[Extension(
    "k", ["host.cpp"], extra_objects=["k.o"], libraries=["cuda", "cudart"],
    include_dirs=[f"{home}/include"], library_dirs=[f"{home}/lib64"],
)])
"""


@pytest.fixture
def repo(repo):
    large_download("two CUDA toolkits")
    other = repo.write("../other/nvcc", "#!/bin/sh\necho this is not the nvcc of the build; exit 1")
    other.chmod(0o755)
    repo.env = repo.online()
    repo.env["PATH"] = f"{other.parent}:{repo.env['PATH']}"
    return repo


def test_each_build_of_the_example_has_the_code_of_its_own_toolkit(repo):
    shutil.copytree(ROOT / "docs/examples/compiled", repo.path, dirs_exist_ok=True)
    repo.write("matrix.yml", repo.read("matrix.yml").replace("3.12", PYTHON))
    # A folder that the project keeps must not carry one toolkit over to the next build.
    repo.write(
        "pyproject.toml", repo.read("pyproject.toml") + "[tool.scikit-build]\nbuild-dir = 'kept'"
    )
    repo.render()
    for id in repo.ids("--builds") + repo.ids("--tier", "smoke"):
        repo.run("run", id, *KEPT)
    said = repo.run("gate", "--tier", "smoke", "results").out
    assert "5.0, 6.0, 7.0, 8.0, 9.0, 9.0 as PTX 8.5" in said
    assert "7.5, 8.0, 9.0, 10.0, 11.0, 12.0, 12.0 as PTX 9.2" in said


@pytest.mark.parametrize("ctk", ["12.6", "13.2"])
def test_setuptools_links_to_the_driver(repo, ctk):
    repo.write("setup.py", SETUP)
    repo.write("k.cu", "__global__ void k(int *p) { *p = 1; }\nvoid go() { k<<<1, 1>>>(0); }")
    repo.write("host.cpp", "#include <cuda.h>\nint start() { return cuInit(0); }")
    build = "builds: {wheel: {run: 'pip wheel . -w \"$CIMATRIX_OUT\"'}}"
    repo.render(build, f"{{ctk: {ctk}, gpu: l4}}")
    assert "has GPU code for 8.9" in repo.run("run", "wheel").err


def test_a_torch_extension_builds_with_torchs_own_builder(repo):
    large_download("torch, which is 2.5 GB")
    shutil.copytree(ROOT / "docs/examples/pytorch-extension", repo.path, dirs_exist_ok=True)
    head = repo.read("matrix.yml").partition("tiers:")[0]
    row = f"{{torch: 2.16, ctk: 13.2, toolkit: system, python: {PYTHON}, gpu: l4}}"
    repo.write("matrix.yml", head + f"tiers: {{a: [{row}]}}")
    said = repo.render().run("run", "wheel-linux").err
    assert "torch: 2.16." in said
    assert "has GPU code for 8.9" in said
