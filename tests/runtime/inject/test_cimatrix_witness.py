"""The witness stays out of the tested program's way."""

import sys
import textwrap

import pytest
from support.hosts import L4, USE_GPU

LOADED = "import sys; print(*sys.modules)"
SABOTAGE = {
    "mocks": """
        import builtins, ctypes, json, marshal, os, re, sys, time
        from unittest import mock
        @pytest.fixture(autouse=True)
        def broken():
            names = [(os, "write"), (os, "open"), (os, "listdir"), (os, "getpid"), (json, "dumps"), (marshal, "dumps"),
                     (time, "time_ns"), (ctypes, "CDLL"), (builtins, "open")]
            for name in names: mock.patch.object(*name).start()
            yield
            mock.patch.stopall()
        def test_it(): cuda.cuCtxCreate(None, 0, 0)
    """,
    "mocks that stay": """
        import json, marshal, os, sys
        def test_it():
            cuda.cuCtxCreate(None, 0, 0)
            json.dumps = marshal.dumps = os.write = os.listdir = None
            sys.modules["ctypes"] = sys.modules["odd"] = None
            sys.path.append(42)
    """,
    "a count of open files": """
        import os
        @pytest.fixture
        def no_leak():
            before = os.listdir("/proc/self/fd")
            yield
            assert os.listdir("/proc/self/fd") == before
        def test_it(no_leak): cuda.cuCtxCreate(None, 0, 0)
    """,
    "a fake file system": "def test_it(fs): cuda.cuCtxCreate(None, 0, 0)",
    "a lazy module": """
        import sys, types
        class Lazy(types.ModuleType):
            def __getattribute__(self, name):
                if name == "__file__" and ARMED: sys.stderr.write("WOKEN")
                return super().__getattribute__(name)
        ARMED = []
        def test_it():
            cuda.cuCtxCreate(None, 0, 0)
            sys.modules["lazy"] = Lazy("lazy")
            ARMED.append(1)
    """,
}


def test_it_loads_no_module_that_a_program_could_mind(repo, host):
    repo.render("", "{gpu: l4, ctk: none}")
    alone = set(repo.start(sys.executable, "-c", LOADED).out.split())
    under_a_row = set(
        repo.run("run", "l4", "--", sys.executable, "-c", LOADED, env=host(**L4)).out.split()
    )
    assert under_a_row - alone <= {"sitecustomize", "atexit"}


@pytest.mark.parametrize("kind", SABOTAGE)
def test_it_survives_a_suite_that_patches_the_standard_library(repo, host, kind):
    head = "import ctypes, pytest\ncuda = ctypes.CDLL('libcuda.so.1')\n"
    repo.write("test_x.py", head + textwrap.dedent(SABOTAGE[kind]))
    repo.render("", "{gpu: l4, ctk: none}")
    done = repo.run(
        "run",
        "l4",
        "--results",
        "results",
        "--",
        "pytest",
        "-p",
        "no:cacheprovider",
        env=host(**L4),
    )
    assert repo.result()["suites"]["command"]["tests"] == {"passed": ["test_x.py::test_it"]}
    assert "WOKEN" not in done.text


def test_a_program_ends_as_it_would_have(repo, host):
    repo.render("", "{gpu: l4, ctk: none}")
    script = f'python -c "{USE_GPU}; import os, shutil; shutil.rmtree(os.environ[\'CIMATRIX_REPORTS\']); os._exit(7)"; echo $?; mkdir "$CIMATRIX_REPORTS"'
    assert repo.run("run", "l4", "--", "bash", "-c", script, env=host(**L4)).out == "7\n"
