"""Whether an interpreter and its packages are the row's."""

import sys

import pytest
from support import PYTHON, tool
from support.hosts import L4, ORIN, WHEELS, headers, installed


@pytest.mark.parametrize(
    ("row", "packages", "cuda_h", "why"),
    [
        ("", WHEELS, 0, ""),
        ("ctk: 12.0", WHEELS, 0, "nvidia-cuda-nvrtc-cu12: wanted >=12.0.76,<12.1, found 12.9.86"),
        ("", ("cuda-toolkit==12.9.1", "cuda-bindings==12.9.11"), 0, "no toolkit wheel"),
        ("", (*WHEELS, "nvidia-cublas==13.1.0.3"), 0, "of another CUDA major"),
        ("ctk: 12.2", ("nvidia-cuda-nvrtc-cu12==12.2.140", WHEELS[1]), 0, ""),
        ("ctk: 12.2", ("nvidia-nvjitlink-cu12==12.2.140",), 0, "wanted >=12.3"),
        ("ctk: 12.6, toolkit: unpinned", WHEELS, 0, ""),
        ("toolkit: system", (), 12090, ""),
        ("toolkit: system", (), 13000, "headers: wanted 12.9, found 13.0"),
        ("toolkit: system", (), 0, "found no "),
        ("toolkit: system, ctk: 12.6", WHEELS, 12060, "nvidia-cuda-nvrtc-cu12: wanted"),
        ("toolkit: both", (), 12090, "no toolkit wheel"),
        ("toolkit: both", WHEELS, 0, "headers"),
        ("ctk: none", ("nvidia-cublas==13.1.0.3",), 0, ""),
        ("python: 3.9", WHEELS, 0, f"python: wanted 3.9, found {PYTHON}"),
        ("python: 3.15t", WHEELS, 0, "python: wanted 3.15t"),
        ("torch: 2.9.1", (*WHEELS, "torch==2.9.1+cu129"), 0, ""),
        ("torch: 2.9.1", (*WHEELS, "torch==2.10.0"), 0, "torch: wanted ==2.9.1"),
        ("torch: 2.9.1", WHEELS, 0, "not installed"),
    ],
)
def test_the_environment(repo, row, packages, cuda_h, why):
    fix = (
        "hotfixes: {h: {reason: r, when: {ctk: 12.2}, constraints: [nvidia-nvjitlink-cu12>=12.3]}}"
    )
    repo.render(
        fix + "\ncustom: {torch: {package: torch, values: [2.9.1]}}", f"{{gpu: none, {row}}}"
    )
    done = repo.run(
        "verify",
        "py",
        env=installed(repo, *packages) | (headers(repo, cuda_h) if cuda_h else {}),
        code=3 if why else 0,
    )
    assert (why or "this is") in done.text


def test_uv_sync_cannot_slip_past_the_pins(offline):
    offline.write(
        "pyproject.toml",
        f'[project]\nname = "p"\nversion = "1"\nrequires-python = "=={PYTHON}.*"\ndependencies = ["nvidia-cuda-nvrtc-cu12"]\n',
    )
    offline.start(tool("uv"), "lock")
    assert (
        "found 12.9.86"
        in offline.render("install: uv sync --frozen", "{gpu: none, ctk: 12.6}")
        .run("run", "py", code=3)
        .err
    )


def test_server_wheels_on_an_old_jetpack_are_pointed_out(repo, host):
    repo.render("", f"{{gpu: orin, jetpack: 6.2, python: {PYTHON}}}")
    env = host(**ORIN) | headers(repo, 12060) | installed(repo, "nvidia-cuda-nvrtc-cu12==12.6.85")
    assert "built for Arm servers" in repo.run("verify", "orin", env=env).err


@pytest.mark.parametrize(
    ("row", "version", "line", "why"),
    [
        ("gpu: l4, torch: 2.9.1", "2.9.1", "cuda: Optional[str] = '12.8'", ""),
        ("gpu: l4, torch: 2.9.1", "2.9.1", "cuda: Optional[str] = None", "which has no CUDA"),
        ("gpu: l4, torch: 2.9.1", "2.9.1+cpu", "", "which has no CUDA"),
        ("gpu: l4", "2.9.1+cpu", "cuda = None", ""),
        ("gpu: none, torch: 2.9.1", "2.9.1+cpu", "cuda = None", ""),
        (
            "gpu: l4",
            "2.9.1",
            "cuda = '13.0'",
            "wanted a build for CUDA 12, found 2.9.1 for CUDA 13.0",
        ),
    ],
)
def test_what_torch_was_built_for(repo, host, row, version, line, why):
    repo.render("custom: {torch: {package: torch, values: [2.9.1]}}", f"{{{row}}}")
    repo.write("../site-packages/torch/version.py", f"__all__ = ['cuda']\n{line}\n")
    env = host(**L4) | installed(repo, *WHEELS, f"torch=={version}")
    assert why in repo.run("verify", "py", env=env, code=3 if why else 0).err


@pytest.mark.parametrize(
    ("toolkit", "version", "code"),
    [("wheels", "12.9", 0), ("wheels", "12.6", 3), ("unpinned", "12.6", 0)],
)
def test_a_conda_environments_cuda_version(repo, toolkit, version, code):
    repo.start(tool("uv"), "venv", "-p", sys.executable, "../conda")
    repo.write(f"../conda/conda-meta/cuda-version-{version}-h7480c83_3.json", "{}")
    repo.render("", f"{{gpu: none, toolkit: {toolkit}}}")
    argv = ["run", "py", "--", repo.path.parent / "conda/bin/python", "-V"]
    assert ("cuda-version" in repo.run(*argv, env=installed(repo, *WHEELS), code=code).err) == bool(
        code
    )
