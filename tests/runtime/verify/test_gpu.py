"""Whether the tests used the row's GPU, on a stand-in driver."""

import os
import shutil

import pytest
from support import missing
from support.hosts import DRIVER, L4, USE_GPU, WSL

ROW = "{gpu: l4, ctk: none}"
OWN_CONTEXT = f"""
import pytest
{DRIVER}
@pytest.fixture
def context():
    cuda.cuCtxCreate(None, 0, 0)
    yield
    cuda.cuCtxDestroy(None)
def test_first(): pass
def test_it(context): pass
"""
IN_A_TEST_CASE = f"""
import unittest
{DRIVER}
class Case(unittest.TestCase):
    def setUp(self): cuda.cuCtxCreate(None, 0, 0)
    def tearDown(self): cuda.cuCtxDestroy(None)
    def test_it(self): pass
if __name__ == "__main__": unittest.main()
"""
IN_A_WORKER = f"""
import multiprocessing, time
def work(pipe): {USE_GPU}; pipe.send("done"); time.sleep(100)
def test_it():
    ours, theirs = multiprocessing.Pipe()
    worker = multiprocessing.get_context("spawn").Process(target=work, args=[theirs])
    worker.start(), ours.recv(), worker.kill(), worker.join()
"""
BESIDE_A_SERVER = f"""
python -c "{USE_GPU}; import time; time.sleep(100)" & server=$!
for _ in $(seq 400); do ls "$CIMATRIX_REPORTS" | grep -q -- "-$server$" && break; sleep 0.05; done
pytest; kill -9 $server
"""
IN_A_SERVER = f"""
import os, subprocess, sys, time
def test_it():
    with subprocess.Popen([sys.executable, "-c", "{USE_GPU}; input()"], stdin=subprocess.PIPE) as server:
        folder = os.environ["CIMATRIX_REPORTS"]
        for _ in range(2000):
            if any(name.endswith(f"-{{server.pid}}") for name in os.listdir(folder)): break
            time.sleep(0.01)
        time.sleep(0.05)
        server.kill()
"""


def in_a_child(code):
    return f"import subprocess, sys\ndef test_it(): subprocess.run([sys.executable, '-c', {code!r}], check=True)"


def run(repo, host, source, command="pytest", code=0, text="", **machine):
    repo.render(text, ROW).write("test_x.py", source)
    env = host(**L4, count=2) | machine
    return repo.run(
        "run", "l4", "--results", "results", "--", "bash", "-c", command, env=env, code=code
    ).err


@pytest.mark.parametrize(
    ("source", "command"),
    [
        (f"def test_it(): {USE_GPU}", "pytest"),
        (f"def test_it(): {USE_GPU}", "pytest -n 1"),
        (
            f"def test_it(): {USE_GPU}\ndef test_reset(): {DRIVER}; cuda.cuDevicePrimaryCtxReset(0)",
            "pytest",
        ),
        (OWN_CONTEXT, "pytest"),
        (OWN_CONTEXT, "pytest --reruns 1"),
        (IN_A_TEST_CASE, "pytest"),
        (IN_A_TEST_CASE, "python -m unittest"),
        (IN_A_TEST_CASE, "python test_x.py"),
        (in_a_child(USE_GPU), "pytest"),
        (in_a_child(f"{USE_GPU}; import os; os._exit(0)"), "pytest"),
        (IN_A_WORKER, "pytest"),
        (IN_A_SERVER, "pytest"),
        ("def test_it(): pass", BESIDE_A_SERVER),
        ("def test_it(): pass", f'pytest && python -c "{USE_GPU}"'),
    ],
)
def test_use_counts_wherever_it_happens(repo, host, source, command):
    assert "note" not in run(repo, host, source, command)


@pytest.mark.parametrize(
    ("source", "command"),
    [
        ("def test_it(): pass", "pytest"),
        (f"def test_it(): {DRIVER}", "pytest -n 1"),
        (in_a_child(DRIVER), "pytest"),
        (
            f"import pytest\ndef test_it(): pass\n@pytest.mark.skip\ndef test_gpu(): {USE_GPU}",
            "pytest",
        ),
        (IN_A_TEST_CASE.replace("cuda.cuCtxCreate(None, 0, 0)", "pass"), "python test_x.py"),
    ],
)
def test_starting_the_driver_is_not_use(repo, host, source, command):
    assert "did not use the GPU" in run(repo, host, source, command, code=3)
    run(repo, host, source, command, text="gate: {gpu-use: report}")
    assert "GPU use was not seen" in repo.call("gate", "results").out


def test_on_python_3_8(repo, host):
    python = os.environ.get("TESTS_PYTHON38") or missing("TESTS_PYTHON38")
    repo.render("", "{gpu: l4, ctk: none, python: 3.8}").write("test_x.py", OWN_CONTEXT)
    repo.run("run", "l4", "--", python, "-m", "pytest", env=host(**L4))
    repo.run("run", "l4", "--", python, "-m", "pytest", "-k", "first", env=host(**L4), code=3)


def test_other_programs_are_not_measured(repo, host):
    run(repo, host, "", "true")
    assert "GPU use was not measured" in repo.call("gate", "results").out


def test_failing_tests_are_not_blamed_on_the_host(repo, host):
    assert "GPU" not in run(repo, host, "def test_it(): assert False", code=1)


@pytest.mark.parametrize(("second", "code"), [("NVIDIA L4", 0), ("Tesla T4", 3)])
def test_a_context_on_another_gpu(repo, host, second, code):
    source = (
        f"def test_first(): {USE_GPU}\ndef test_second(): {DRIVER}; cuda.cuCtxCreate(None, 0, 1)"
    )
    said = run(repo, host, source, code=code, FAKE_SECOND=second)
    assert ("the GPU in use: wanted NVIDIA L4, found Tesla T4" in said) == bool(code)


@pytest.mark.parametrize(("taken", "code"), [("0:2000", 0), ("0:12500", 3), ("1:15900", 0)])
def test_memory_that_is_taken_is_a_fault_of_the_host(repo, host, taken, code):
    said = run(repo, host, f"def test_it(): {USE_GPU}", code=code, FAKE_TAKEN=taken)
    assert ("12,500 MiB of 16,000 MiB in use" in said) == bool(code)


@pytest.mark.parametrize("ending", ["assert False", "pass"])
def test_a_sticky_error_names_its_test_and_folds_the_rest(repo, host, ending):
    source = f"""
import pytest
{USE_GPU}
def test_unrelated(): assert False
def test_culprit(): cuda.ruin_the_context(); {ending}
@pytest.mark.parametrize("n", range(40))
def test_after(n): assert False
def test_reset(): cuda.cuDevicePrimaryCtxReset(0)
def test_later(): assert False
"""
    run(repo, host, source, code=1)
    summary = " ".join(repo.call("gate", "results", code=1).out.split())
    assert "test_x.py::test_culprit CUDA_ERROR_ASSERT 40 later tests failed too" in summary
    assert ("test_after" in summary, "test_unrelated" in summary, "test_later" in summary) == (
        False,
        True,
        True,
    )


def test_a_fixtures_context_is_seen_after_many_quick_tests(repo, host):
    source = f"""
import pytest, time
@pytest.mark.parametrize("n", range(300))
def test_quick(n): pass
@pytest.fixture
def context():
    {DRIVER}; cuda.cuCtxCreate(None, 0, 0)
    time.sleep(0.01)  # a real driver takes far longer
    yield
    cuda.cuCtxDestroy(None)
def test_last(context): pass
"""
    run(repo, host, source)


@pytest.mark.parametrize(
    "names", [["libcuda.so"], ["libcuda.so", "libcuda.so.1"], ["libcuda.so.1", "libcuda.so"]]
)
def test_on_wsl_either_file_of_the_driver_will_do(repo, host, names):
    env = host(**WSL)
    folder = env["LD_LIBRARY_PATH"]
    shutil.copy(f"{folder}/libcuda.so.1", f"{folder}/libcuda.so")
    source = f"""
import ctypes
def test_first(): ctypes.CDLL({names[0]!r}).cuInit(0)
def test_then(): ctypes.CDLL({names[-1]!r}).cuDevicePrimaryCtxRetain(None, 0)
"""
    repo.render("", "{os: wsl, gpu: l4, ctk: none}").write("test_x.py", source)
    repo.run("run", "l4", "--", "pytest", env=env)
