"""Which toolkit and compiler a row gets. The index and the channel are local, and hold made-up toolkits."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BIN, hosts, missing, tool, toolkits
from support import wheels as wheel_maker

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the made-up nvcc is a script")

TELL = """
install:
  - nvcc; "$CUDACXX"; test "$CUDA_HOME" = "$CUDA_PATH"
  - ls "${LD_LIBRARY_PATH%%:*}"; ls "$CUDA_HOME/include" "$CUDA_HOME/bin"
  - echo "compiler=${CXX##*/} flags=$NVCC_PREPEND_FLAGS"
test: {unit: 'true'}
"""
LINK = """
install:
  - echo 'int cuInit(unsigned); int main() { return cuInit(0); }' | cc -xc - -lcuda -o linked
  - grep -q libcuda.so.1 linked && ! ls "$LD_LIBRARY_PATH/libcuda.so"*
"""


@pytest.fixture(scope="session")
def mirror(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    toolkits.as_wheels(folder, "13.1")
    toolkits.as_channel(folder, "12.4")
    toolkits.as_channel(folder / "newer", "13.1")
    wheel_maker.repack(folder, "py-rattler", "pyyaml")
    return folder


@pytest.fixture
def repo(repo, wheels, mirror, tmp_path_factory):
    tool("g++")
    links = f'no-index = true\nfind-links = ["{wheels}", "{mirror}"]\n'
    repo.env |= {
        "UV_CONFIG_FILE": str(repo.write("../uv.toml", links)),
        "UV_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "uv-cache"),
        "CIMATRIX_CACHE_DIR": str(repo.path.parent / "cache"),
        "CONDA_CHANNEL_ALIAS": mirror.as_uri(),
    }
    return repo


def with_row(repo, ctk, text=TELL):
    return repo.render(text, f"{{ctk: {ctk}, toolkit: system, gpu: none}}")


def entries(repo):
    return sorted(one.name for one in (repo.path.parent / "cache").glob("cuda-*") if one.is_dir())


def program(repo, name, script):
    file = repo.write(f"../programs/{name}", f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    return {"PATH": f"{file.parent}:{repo.env['PATH']}"}


@pytest.mark.parametrize(("ctk", "source"), [("13.1", "NVIDIA's wheels"), ("12.4", "conda-forge")])
def test_a_toolkit_is_fetched_once_and_goes_ahead_of_the_hosts(repo, ctk, source):
    other = toolkits.installed(repo, "12.9")
    other["PATH"] = f"{other['CUDA_HOME']}/bin:{repo.env['PATH']}"
    first = with_row(repo, ctk).run("run", "cpu", env=other)
    assert f"fetching CUDA {ctk} from {source}" in first.err
    assert first.out.startswith(f"nvcc {ctk}\nnvcc {ctk}\n")
    assert f"libcudart.so.{ctk[:2]}\n" in first.out
    assert "cuda.h\n" in first.out
    again = repo.run("run", "cpu", env=other)
    assert "fetching" not in again.err
    assert again.out == first.out


@pytest.mark.parametrize("ctk", ["13.1", "12.4", "12.9"])
def test_the_linker_finds_a_driver_that_is_not_there_at_run_time(repo, ctk):
    with_row(repo, ctk, LINK).run("run", "cpu", env=toolkits.installed(repo, "12.9"))
    assert not (repo.path.parent / "cuda-12.9/lib64/stubs").exists()


def test_the_hosts_toolkit_is_used_unless_it_lacks_a_component(repo):
    own = toolkits.installed(repo, "13.1")
    assert f"CUDA 13.1 in {own['CUDA_HOME']}" in with_row(repo, 13.1).run("run", "cpu", env=own).err
    assert entries(repo) == []
    assert (
        "curand.h"
        in with_row(repo, 13.1, f"{TELL}components: cuRAND").run("run", "cpu", env=own).out
    )


def test_a_component_that_the_wheels_lack_comes_with_a_toolkit_from_conda_forge(repo, mirror):
    repo.write("../home/.condarc", f"channel_alias: {(mirror / 'newer').as_uri()}")
    del repo.env["CONDA_CHANNEL_ALIAS"]
    assert "cuobjdump" in with_row(repo, 13.1, f"{TELL}components: cuobjdump").run("run", "cpu").out


def test_an_unknown_component_is_refused(repo):
    assert "did you mean 'cublas'?" in repo.refusal("components: [cublaz]")


@pytest.mark.parametrize(
    ("ctk", "text", "argv", "why"),
    [
        (13.1, "runners: [{runs-on: x, fetch: false}]", ["run", "cpu"], "Nothing is fetched"),
        (13.1, "", ["run", "cpu", "--", "true"], "wanted 13.1, found no"),
        (13.1, "", ["verify", "cpu"], "wanted 13.1, found no"),
        (11.8, "", ["run", "cpu"], "Neither NVIDIA's wheels nor conda-forge"),
    ],
)
def test_where_nothing_is_fetched(repo, ctk, text, argv, why):
    assert why in with_row(repo, ctk, text).run(*argv, code=3).err
    assert entries(repo) == []


def test_nothing_is_fetched_on_a_jetson(repo, host):
    repo.render(TELL, "{gpu: orin, jetpack: 6.2, python: newest}")
    assert "Nothing is fetched" in repo.run("run", "orin", env=host(**hosts.ORIN), code=3).err


@pytest.mark.parametrize("ctk", [13.2, 12.6])
def test_a_source_that_is_out_of_reach_leaves_no_entry(repo, ctk):
    nowhere = {"CONDA_CHANNEL_ALIAS": (repo.path / "gone").as_uri()}

    said = with_row(repo, ctk).run("run", "cpu", env=nowhere, code=3).err
    assert f"CUDA {ctk} from" in said
    assert "Traceback" not in said
    assert entries(repo) == []


def test_a_fetch_that_is_killed_is_done_again(repo):
    killing = program(repo, "uv", 'mkdir -p "$6/nvidia/cu13/bin"; kill -9 $PPID')
    with_row(repo, 13.1).run("run", "cpu", env=killing, code=-9)
    assert "nvcc 13.1" in repo.run("run", "cpu").out
    assert len(entries(repo)) == 1


def test_rows_that_fetch_at_once_share_one_entry(repo):
    slow = program(repo, "uv", f'[ "$1" = pip ] && sleep 1; exec "{BIN / "uv"}" "$@"')
    with_row(repo, 13.1)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: repo.run("run", "cpu", env=slow), range(3)))
    assert sum("fetching" in run.err for run in runs) == 1
    assert all("nvcc 13.1" in run.out for run in runs)


@pytest.mark.parametrize("ctk", [13.1, 12.4])
def test_a_full_disk(repo, ctk):
    if subprocess.run([tool("unshare"), "-m", "true"], capture_output=True).returncode:
        missing("the right to make a mount namespace")
    script = """
        mkdir "$CIMATRIX_CACHE_DIR"; mount -t tmpfs -o size=8k none "$CIMATRIX_CACHE_DIR"
        cimatrix run cpu; echo "status $?"; find "$CIMATRIX_CACHE_DIR" -mindepth 1 -type d
    """
    done = with_row(repo, ctk).start(tool("unshare"), "-m", "bash", "-c", script)
    assert done.out == "status 3\n"
    assert "No space left" in done.err


def without_compilers(repo):
    """A PATH with all programs but those."""
    folder = repo.path.parent / "plain"
    folder.mkdir()
    for name in ("bash", "ls", "as", "ld"):
        (folder / name).symlink_to(shutil.which(name))
    repo.env["PATH"] = repo.env["PATH"].replace(os.defpath, str(folder))


def test_an_installed_compiler_stands_in_for_a_default_that_is_too_new(repo):
    without_compilers(repo)
    for name, version in (("g++-11", 11), ("g++-13", 13), ("g++-14", 14), ("g++", 15)):
        path = program(repo, name, f"echo {version}")
    said = with_row(repo, 12.4).run("run", "cpu", env=path | toolkits.installed(repo, "12.4")).out
    assert "compiler=g++-13 flags=-ccbin" in said


def test_a_compiler_comes_from_conda_forge_or_the_row_names_the_range(repo):
    without_compilers(repo)
    path = program(repo, "g++", "echo 15.2.0")
    said = with_row(repo, 12.4).run("run", "cpu", env=path).out
    assert "compiler=x86_64-conda-linux-gnu-g++" in said
    with_row(repo, 12.4, f"{TELL}runners: [{{runs-on: x, fetch: false}}]")
    done = repo.run("run", "cpu", env=path | toolkits.installed(repo, "12.4"), code=3)
    assert (
        "wanted GCC up to 13 or Clang up to 17, for the nvcc of CUDA 12.4, found GCC 15" in done.err
    )
    assert done.out == ""


def test_a_both_row_is_built_on_its_toolkit_and_runs_on_its_wheels(repo, mirror):
    files = {"nvidia/cuda_nvrtc/lib/libnvrtc.so.12": ""}
    wheel = wheel_maker.write(repo.path, "nvidia-cuda-nvrtc-cu12", "12.4.127", files=files)
    first = 'ls "${LD_LIBRARY_PATH%%:*}"'
    text = f"install: ['uv pip install {wheel.name}', '{first}']\ntest: {{unit: '{first}'}}"
    repo.render(text, "{ctk: 12.4, toolkit: both, gpu: none}")
    assert repo.run("run", "cpu").out.split() == ["libcudart.so.12", "stubs", "libnvrtc.so.12"]
