"""Conda rows: from a made-up channel, and with a download from conda-forge itself."""

import os
import sys
from pathlib import Path

import pytest
from support import PYTHON, hosts, large_download, toolkits
from support import wheels as wheel_maker

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the made-up Python is Linux's")

ROW = "{ctk: 12.8, toolkit: conda, gpu: none}"
RUNTIME = """
import ctypes, sys
version = ctypes.c_int()
ctypes.CDLL("libcudart.so.12").cudaRuntimeGetVersion(ctypes.byref(version))
print("runtime", version.value, "own" if f"{sys.prefix}/" in next(line for line in open("/proc/self/maps") if "cudart" in line) else "other")
"""


@pytest.fixture(scope="session")
def mirror(tmp_path_factory, host):
    folder = tmp_path_factory.mktemp("mirror")
    real = Path(sys.executable).resolve()
    python = {  # a virtual environment of the tests' own Python
        "bin/python": f'#!/bin/bash\nexec -a "$0" {real} "$@"\n',
        "pyvenv.cfg": f"home = {real.parent}\n",
        f"lib/python{PYTHON}/site-packages/README": "",
    }
    library = (host.folder / "nvml").read_bytes()
    packages = [
        ("python", f"{PYTHON}.1", python),
        ("pip", "26.0", {}),
        ("ruamel.yaml", "1.0", {}),
        ("ruamel.yaml", "2.0", {}),
        ("hdf5_tools", "1.0", {}),
        ("hdf5_tools", "2.0", {}),
        (
            "compiler",
            "1.0",
            {"etc/conda/activate.d/c.sh": 'echo hello; export CFLAGS="-O2 $CFLAGS"'},
        ),
        ("needs-new", "1.0", {}, ["cuda-version >=12.9"]),
    ]
    for minor in ("12.8", "12.9"):
        packages.append(("cuda-version", minor, {}, []))
        packages.append(
            (
                "cuda-cudart",
                f"{minor}.1",
                {"lib/libcudart.so.12": library},
                [f"cuda-version {minor}.*"],
            )
        )
    toolkits.channel(
        folder / "conda-forge",
        {"linux-64": packages, "linux-aarch64": packages[:2] + packages[-2:], "win-64": packages},
    )
    toolkits.channel(folder / "mine", {"linux-64": [("hdf5_tools", "1.5", {})]})
    wheel_maker.repack(folder, "py-rattler", "pyyaml")
    return folder


@pytest.fixture
def local(offline, mirror, tmp_path_factory):
    offline.env |= {
        "UV_FIND_LINKS": str(mirror),
        "CONDA_CHANNEL_ALIAS": mirror.as_uri(),
        "CIMATRIX_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "conda-cache"),
    }
    return offline


def run(repo, text, row=ROW, code=0, env=None):
    return repo.render(text, row).run("run", "conda", "--results", "results", code=code, env=env)


def loading(library):
    return (
        f"test: {{unit: \"python -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' {library}\"}}\n"
    )


def test_a_row_has_its_toolkit_from_conda_and_wheels_too(local):
    install = "install: [{conda: [cuda-cudart]}, uv pip install pytest]\n"
    said = run(local, install + loading("$CONDA_PREFIX/lib/libcudart.so.12")).err
    assert "passed on python" in said
    assert "conda 12.8" in said
    packages = local.result()["packages"]
    assert packages["cuda-cudart"] == "12.8.1"
    assert "pytest" in packages


def test_a_library_from_outside_the_environment_is_red(local, host):
    outside = host.library(local.path.parent / "cuda/lib64/libcudart.so.12.8.90")
    assert "wanted that of this conda environment" in run(local, loading(outside), code=3).err


def test_packages_are_activated_once_and_the_hosts_toolkit_is_out_of_sight(local):
    text = """
    install: [{conda: compiler}, {conda: hdf5_tools}]
    hotfixes: {h: {reason: r, append: {CFLAGS: -g}}}
    test: {unit: 'echo "flags=$CFLAGS home=${CUDA_HOME:-none}."'}
    """
    assert "flags=-O2  -g home=none." in run(local, text).out


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("install: [{conda: hdf5_tools}]", "2.0"),
        (
            "install: [{conda: hdf5_tools}]\nhotfixes: {h: {reason: r, constraints: hdf5_tools<2}}",
            "1.0",
        ),
        *(
            (
                f"install: [{{conda: hdf5_tools}}]\nhotfixes: {{h: {{reason: r, constraints: 'hdf5-tools{spec}'}}}}",
                "1.0",
            )
            for spec in ("==1.*", "!=2.*", "~=1.0", "==1", ">=0.5,!=2.0")
        ),
        ("install: [{conda: 'hdf5_tools={v}'}]\nvars: [{set: {v: '1'}}]", "1.0"),
        ("install: [{conda: hdf5_tools}]\nconda: {channels: [mine, conda-forge]}", "1.5"),
    ],
)
def test_constraints_placeholders_and_channels_choose_the_version(local, text, version):
    run(local, text)
    assert local.result()["packages"]["hdf5-tools"] == version


def test_a_constraint_reaches_a_name_with_a_dot(local):
    run(
        local,
        "install: [{conda: ruamel.yaml}]\nhotfixes: {h: {reason: r, constraints: ruamel.yaml<2}}",
    )
    assert local.result()["packages"]["ruamel-yaml"] == "1.0"


def test_resolve_holds_a_workspaces_wheels_and_its_python_to_the_row(repo):
    repo.write("pixi.lock", LOCK.format(cuda="12.8", python="3.13"))
    repo.matrix(
        "conda: {pixi: cu128}\nhotfixes: {h: {reason: r, constraints: six<1}}",
        ROW.replace("}", ", python: [3.13, 3.13t]}"),
    )
    said = repo.call("check", "--resolve", code=1).out
    assert "has six 1.17.0, and the row pins it to <1" in said
    assert "another build of Python than 3.13t" in said


def test_a_package_cannot_move_the_row_to_another_toolkit(local):
    said = run(local, "install: [{conda: needs-new}]", code=1).err
    assert "cuda-version" in said
    assert "the install failed" in said


def test_conda_packages_are_for_conda_rows_alone(local):
    local.render("install: [{conda: nothing}]", ROW, "{ctk: none, gpu: none}")
    assert "nothing" not in local.run("run", f"py{PYTHON}-cpu").err


def test_an_environment_without_cuda_version_is_not_a_conda_row(repo):
    said = repo.render("", ROW).run("verify", "conda", code=3).err
    assert "conda's cuda-version: wanted 12.8, found none" in said


def test_resolve_solves_each_platform(local):
    rows = [
        "{ctk: [12.8, 12.9], toolkit: conda, gpu: none, arch: [amd64, arm64]}",
        "{ctk: 12.9, toolkit: conda, gpu: none, os: windows}",
    ]
    said = (
        local.matrix("install: [{conda: cuda-cudart}]", *rows).run("check", "--resolve", code=1).out
    )
    assert said.count("error[resolve-conflict]") == 1
    assert "do not solve for CUDA 12.8 on linux-aarch64" in said
    local.matrix("conda: {channels: missing}", ROW)
    assert "error[resolve-failed]" in local.run("check", "--resolve", code=1).out


LOCK = """
version: 6
environments:
  cu128:
    packages:
      linux-64:
      - conda: https://example.org/noarch/cuda-version-{cuda}-h5d125a7_3.conda
      - conda: https://example.org/linux-64/python-{python}.4-h1_0_cpython.conda
      - pypi: https://example.org/six-1.17.0-py2.py3-none-any.whl
"""


@pytest.mark.parametrize(
    ("cuda", "row", "said"),
    [
        ("12.8", ROW, "0 errors"),
        ("12.9", ROW, "has cuda-version 12.9 on linux-64, and the row is 12.8"),
        ("12.8", ROW.replace("12.8", "12.9"), "pixi.lock has no environment cu129"),
        ("12.8", ROW.replace("}", ", arch: arm64}"), "is not locked for linux-aarch64"),
        (None, ROW, "there is no pixi.lock"),
    ],
)
def test_resolve_reads_a_workspaces_lock(repo, cuda, row, said):
    if cuda:
        repo.write("pixi.lock", LOCK.format(cuda=cuda, python=PYTHON))
    repo.matrix("conda: {pixi: 'cu{ctk_nodot}'}", row)
    assert said in repo.call("check", "--resolve", code=None).out


@pytest.mark.parametrize(
    ("text", "row", "message"),
    [
        ("install: [{conda: numba}]", "{}", "for conda rows, and there is none"),
        ("conda: {pixi: a}", "{}", "for conda rows, and there is none"),
        ("install: [{conda: numba, run: ls}]", ROW, "both `run` and `conda`"),
        ("install: [{when: {gpu: none}}]", ROW, "`run` is missing"),
        ("install: [{conda: []}]", ROW, "`run` is missing"),
        ("install: [{conda: [-c, nvidia]}]", ROW, "'-c' is not a conda package"),
        ("test: {t: {conda: numba}}", ROW, "unknown key 'conda'"),
        ("conda: {pixi: 'cu{ctk}'}", ROW, "cannot have an environment named 'cu12.8'"),
        ("conda: {pixi: 'cu{ctk_nodt}'}", ROW, "did you mean {ctk_nodot}"),
        ("conda: {pixi: a}\ninstall: [{conda: numba}]", ROW, "lock decides its conda packages"),
        ("conda: {channels: 'https://mirror:port/mine'}", ROW, "mend its host or its port"),
        ("conda: {channel: a}", ROW, "did you mean 'channels'"),
        ("", "{ctk: none, toolkit: conda}", "a row with ctk none has no toolkit"),
    ],
)
def test_bad_input(repo, text, row, message):
    assert message in repo.refusal(text, row)


class TestFromCondaForge:
    @pytest.fixture
    def repo(self, repo):
        large_download("conda environments")
        repo.env = repo.online()
        folders = repo.env["PATH"].split(os.pathsep)
        programs = ("conda", "mamba", "micromamba", "pixi")
        repo.env["PATH"] = os.pathsep.join(
            one
            for one in folders
            if one in ("/usr/bin", "/bin") or not any(Path(one, name).exists() for name in programs)
        )
        repo.write("runtime.py", RUNTIME)
        return repo

    def test_a_conda_row_reports_its_runtime_from_its_own_prefix(self, repo):
        text = "install: [{conda: [cuda-cudart]}, pip install six]\ntest: {unit: python runtime.py}"
        assert "runtime 12080 own" in run(repo, text).out
        assert "six" in repo.result()["packages"]

    @pytest.mark.parametrize(("cuda", "code"), [("12.8", 0), ("12.9", 3)])
    def test_a_pixi_workspace_does_too_unless_it_has_another_minor(self, repo, host, cuda, code):
        repo.write(
            "pixi.toml",
            f"""
            [workspace]
            channels = ["conda-forge"]
            platforms = ["linux-64"]
            [feature.cuda.dependencies]
            python = "{PYTHON}.*"
            cuda-version = "{cuda}.*"
            cuda-cudart = "*"
            pytest = "*"
            [tasks]
            test = "pytest -s"
            [environments]
            cu128 = ["cuda"]
            """,
        )
        repo.write("test_it.py", f"def test_it():\n    import runtime\n    {hosts.USE_GPU}")
        text = "conda: {pixi: 'cu{ctk_nodot}'}\ntest: {unit: pixi run test}"
        done = run(repo, text, ROW.replace("none", "l4"), code, host(**hosts.L4))
        assert (
            "runtime 12080 own" if code == 0 else "cuda-version: wanted 12.8, found 12.9"
        ) in done.text
