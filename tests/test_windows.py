"""Windows rows, under Wine and on a stand-in driver."""

import shutil

import pytest
import yaml
from support import wheels as wheel_maker
from support.wine import Wine, windows_path

ROW = "{os: windows, python: 3.11, ctk: 12.9, gpu: l4, driver: 580}"
L4 = {
    "FAKE_NAME": "NVIDIA L4",
    "FAKE_CC": "89",
    "FAKE_DRIVER": "581.15",
    "FAKE_API": "13000",
    "FAKE_COUNT": "1",
    "FAKE_NVML": "full",
}
MATRIX = """
install: INSTALLER install pytest nvidia-cuda-nvrtc-cu12
test: {unit: pytest}
skips: {old: {reason: r, when: {driver-branch: 580}, tests: tests/old}}
hotfixes: {flag: {reason: r, when: {os: windows}, env: {FLAG: a b}}}
"""
DRIVER = "import ctypes, os, sys\ncuda = ctypes.CDLL('nvcuda.dll'); cuda.cuInit(0)\n"
USE = "cuda.cuDevicePrimaryCtxRetain(None, 0)"
OWN_NVRTC = "ctypes.CDLL(sys.prefix + '/Lib/site-packages/nvidia/cuda_nvrtc/bin/nvrtc64_120_0.dll')"


@pytest.fixture(scope="session")
def wine():
    return Wine()


@pytest.fixture
def run(repo, wine):
    files = {"nvidia/cuda_nvrtc/bin/nvrtc64_120_0.dll": wine.driver.read_bytes()}
    for version in ("12.9.86", "12.10.1"):
        wheel_maker.write(
            repo.path.parent / "wheels", "nvidia-cuda-nvrtc-cu12", version, files=files
        )

    def run(body, code, installer="uv pip", row=ROW, **machine):
        repo.write("tests/test_it.py", f"{DRIVER}def test_it(): {body}")
        repo.write("tests/old/test_old.py", "raise SystemExit")
        repo.render(MATRIX.replace("INSTALLER", installer), row)
        return wine.run_row(repo, "l4", env=L4 | machine, code=code).out

    return run


def toolkit(repo, wine, minor):
    """It gives its root, and the line that loads its cudart."""
    header = repo.write(f"../CUDA v12.{minor}/include/cuda.h", f"#define CUDA_VERSION 120{minor}0")
    library = header.parents[1] / "bin/cudart64_12.dll"
    library.parent.mkdir()
    shutil.copy(wine.driver, library)
    return windows_path(header.parents[1]), f"ctypes.CDLL({windows_path(library)!r})"


@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_a_matching_row_passes(repo, run, installer):
    assert " " in repo.path.name
    run(f"{USE}; {OWN_NVRTC}; assert os.environ['FLAG'] == 'a b'", 0, installer)
    result = repo.result()
    assert result["packages"]["nvidia-cuda-nvrtc-cu12"] == "12.9.86"
    assert result["suites"]["unit"]["tests"] == {
        "skipped": ["tests/old"],
        "passed": ["tests/test_it.py::test_it"],
    }
    assert list(result["libraries"].values()) == ["wheel"]
    repo.call("gate", "results")


def test_a_wrong_gpu_is_red(run):
    assert "gpu: wanted l4, found Tesla T4" in run(USE, 3, FAKE_NAME="Tesla T4")


def test_an_unused_gpu_is_red(run):
    assert "the tests did not use the GPU" in run("pass", 3)


def test_another_toolkits_library_is_red(repo, wine, run):
    _, load = toolkit(repo, wine, 6)
    assert "loaded cudart: wanted the one in this environment's wheels" in run(f"{USE}; {load}", 3)


@pytest.mark.parametrize(("minor", "code"), [(9, 0), (6, 3)])
def test_a_system_row_may_load_only_its_own_toolkit(repo, wine, run, minor, code):
    toolkits = {one: toolkit(repo, wine, one) for one in (6, 9)}
    row = ROW.replace("}", ", toolkit: system}")
    said = run(f"{USE}; {toolkits[minor][1]}", code, row=row, CUDA_PATH=toolkits[9][0])
    assert ("loaded cudart: wanted that of CUDA 12.9" in said) == bool(code)


@pytest.mark.parametrize("git", ["cmd", "mingw64/bin"])
def test_the_action_puts_gits_bash_first(repo, wine, git):
    steps = yaml.safe_load(repo.render("").read(".github/actions/cimatrix/action.yml"))
    script = repo.write("step.cmd", steps["runs"]["steps"][0]["run"].replace("\n", "\r\n").encode())
    program = repo.write(f"../My Git/{git}/git.exe", "")
    bash = repo.write("../My Git/bin/bash.exe", "")
    of_wsl = repo.write("../System32/bash.exe", "")
    added = repo.write("added", "")
    env = {"GITHUB_PATH": windows_path(added)}
    folders = [of_wsl.parent, program.parent]
    wine.start(repo, "cmd", "/c", script.name, env=env, folders=folders)
    assert added.read_text().splitlines() == [windows_path(bash.parent)]
