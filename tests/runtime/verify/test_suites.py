"""Whether the suites really ran on the row."""

import os

import pytest
from support import PYTHON, missing
from support.hosts import COMPAT, L4, USE_GPU, V100_R535, WHEELS, headers, installed

FORKED = "import os\nif not os.fork(): import test_x; os._exit(0)\nos.wait()"


@pytest.mark.parametrize(
    ("suite", "code"),
    [
        ("CUDA_VISIBLE_DEVICES= pytest", 3),
        ("CUDA_VISIBLE_DEVICES=-1 python test_x.py", 3),
        ("{run: 'true', env: {CUDA_VISIBLE_DEVICES: ''}}", 3),
        ("pytest hiding", 3),
        ("pytest hiding; pytest test_x.py", 0),
    ],
)
def test_a_suite_cannot_pass_with_no_gpu_visible(offline, host, suite, code):
    offline.write(
        "test_x.py",
        f"import os\ndef test_it():\n    if 'CUDA_VISIBLE_DEVICES' not in os.environ: {USE_GPU}",
    )
    offline.write(
        "hiding/test_y.py",
        "import os\nos.environ['CUDA_VISIBLE_DEVICES'] = ''\ndef test_it(): pass",
    )
    offline.render(
        f"install: {'uv pip install pytest' if 'pytest' in suite else 'echo'}\ntest:\n  t: {suite}",
        "{ctk: none}",
    )
    assert (
        "hidden from every suite" in offline.run("run", "py", env=host(**L4), code=code).err
    ) == bool(code)


@pytest.mark.parametrize(
    "command",
    [["pytest"], ["pytest", "-n", "1"], ["python", "test_x.py"], ["python", "-c", FORKED]],
)
@pytest.mark.parametrize(
    ("toolkit", "file", "fine"),
    [
        ("wheels", "site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12", True),
        ("wheels", "toolkit/lib64/libnvrtc.so.12.9.86", False),
        ("wheels", "other/site-packages/nvidia/nvjitlink/lib/libnvJitLink.so.12", False),
        ("system", "toolkit/lib64/libnvJitLink.so.12.9.86", True),
        ("system", "toolkit/lib64/libnvJitLink.so.12.6.85", False),
        ("system", "site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12", False),
    ],
)
def test_the_libraries_that_the_tests_loaded(repo, host, command, toolkit, file, fine):
    loaded = host.library(repo.path.parent / file)
    repo.write("test_x.py", f"import ctypes\nctypes.CDLL({str(loaded)!r})\ndef test_it(): pass")
    repo.render("", f"{{gpu: none, toolkit: {toolkit}}}")
    done = repo.run(
        "run",
        "py",
        "--",
        *command,
        env=installed(repo, *WHEELS) | headers(repo, 12090),
        code=0 if fine else 3,
    )
    assert (str(loaded) in done.err) != fine


def test_a_suite_that_swaps_the_packages(repo):
    repo.write("test_x.py", "def test_it(): pass")
    other = installed(repo, "nvidia-cuda-nvrtc-cu12==12.6.85", folder="other")["PYTHONPATH"]
    repo.render("", "{gpu: none}")
    said = repo.run(
        "run",
        "py",
        "--",
        "bash",
        "-c",
        f"PYTHONPATH={other}:$PYTHONPATH pytest",
        env=installed(repo, *WHEELS),
        code=3,
    ).err
    assert "in suite command, nvidia-cuda-nvrtc-cu12" in said


@pytest.mark.parametrize("command", ["-m pytest", "-m unittest", "test_x.py"])
def test_a_suite_that_swaps_the_python(repo, command):
    """As when three Python rows all run one Python."""
    other = os.environ.get("TESTS_PYTHON38") or missing("TESTS_PYTHON38")
    repo.write(
        "test_x.py", "import unittest\nclass Case(unittest.TestCase):\n    def test_it(self): pass"
    )
    said = (
        repo.render("", "{gpu: none, ctk: none}")
        .run("run", "py", "--", "bash", "-c", f"{other} {command}", code=3)
        .err
    )
    assert f"python: wanted {PYTHON}, found " in said


def test_a_suite_that_swaps_the_driver_library(repo, host):
    load = ["python", "-c", "import ctypes; ctypes.CDLL('libcuda.so.1')"]
    other, env = host(**COMPAT)["LD_LIBRARY_PATH"], host(**V100_R535)
    repo.render("", "{ctk: none, driver: 535}").run("run", "py", "--", *load, env=env)
    assert (
        "loaded driver"
        in repo.run(
            "run", "py", "--", "env", f"LD_LIBRARY_PATH={other}", *load, env=env, code=3
        ).err
    )
