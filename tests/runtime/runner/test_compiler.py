"""Every nvcc of a row is held to its toolkit. The stand-in nvcc is the real C preprocessor with nvcc's macros."""

import json

import pytest
from support import tool

NVCC = """#!/bin/bash
[ "$1" = --version ] && exit
eval "flags=($NVCC_PREPEND_FLAGS $NVCC_APPEND_FLAGS)"
exec {cc} -fsyntax-only -xc -D__CUDACC_VER_MAJOR__={} -D__CUDACC_VER_MINOR__={} "${{flags[@]}}" "$@"
"""


def run(repo, toolkit, nvcc, install, suite="true", code=0):
    repo.write("nvcc", NVCC.format(*nvcc.split("."), cc=tool("cc"))).chmod(0o755)
    repo.write("k.cu", "int f = OWN;")
    commands = json.dumps(["uv pip install nvidia-cuda-nvrtc-cu12", install])
    text = f"env: {{NVCC_APPEND_FLAGS: -DOWN=1}}\ninstall: {commands}\ntest: {{t: {json.dumps(suite)}}}"
    temporary = repo.write("../a temp/file", "").parent
    repo.render(text, f"{{gpu: none, toolkit: {toolkit}}}")
    return repo.run(
        "run", "cpu", "--results", "results", env={"TMPDIR": str(temporary)}, code=code
    ).err


@pytest.mark.parametrize(
    ("toolkit", "nvcc", "code"),
    [
        ("wheels", "12.9", 0),
        ("wheels", "12.8", 3),
        ("wheels", "13.9", 3),
        ("unpinned", "12.4", 0),
        ("unpinned", "13.0", 3),
    ],
)
def test_the_version_that_compiles(offline, toolkit, nvcc, code):
    assert (
        "error: nvcc: wanted that of CUDA 12"
        in run(offline, toolkit, nvcc, "./nvcc k.cu", code=code)
    ) == bool(code)


@pytest.mark.parametrize(
    ("install", "suite"), [("./nvcc k.cu || true", "true"), ("true", "./nvcc k.cu || true")]
)
def test_a_build_cannot_swallow_the_refusal(offline, install, suite):
    run(offline, "wheels", "13.0", install, suite, code=3)
    assert "nvcc: wanted that of CUDA 12.9" in offline.call("gate", "results", code=1).out


def test_asking_for_the_version_is_no_compile_and_the_options_stay_the_same(offline):
    for _ in range(2):
        run(offline, "wheels", "13.0", "./nvcc --version", 'echo "$NVCC_APPEND_FLAGS" >> flags')
    first, second = offline.read("flags").splitlines()
    assert first == second


def test_a_command_that_sets_its_own_flags_is_still_held(offline):
    run(offline, "wheels", "13.0", "NVCC_APPEND_FLAGS=-DOWN=2 ./nvcc k.cu", code=3)
