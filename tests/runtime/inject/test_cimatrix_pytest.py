"""The pytest plugin, inside real pytest runs."""

import os
import shutil
import sys

import pytest
from support import hosts, missing

from cimatrix.runtime.inject import INJECT

RULES = """
defaults: {gpu: none, ctk: none}
skips:
  folder: {reason: No NVML., tests: [tests/nvml, tests/test_gone.py]}
  marked: {reason: Too old., markers: [cluster], tests: ["tests/test_a.py::test_param[1]"]}
  bug: {reason: A bug., tests: ["tests/test_a.py::test_bug*"], expect: fail, raises: NotImplementedError}
"""
TESTS = """
import pytest
def test_ok(): pass
@pytest.mark.cluster
def test_cluster(): assert False
@pytest.mark.parametrize("n", [1, 11])
def test_param(n): assert n != 1
def test_bug(): raise NotImplementedError
@pytest.mark.skipif(True, reason="our own")
def test_own(): pass
"""
EXPECTED = {
    "passed": ["tests/test_a.py::test_ok", "tests/test_a.py::test_param[11]"],
    "skipped": [
        "tests/nvml",
        "tests/test_a.py::test_cluster",
        "tests/test_a.py::test_own",
        "tests/test_a.py::test_param[1]",
        "tests/test_b.py",
    ],
    "xfailed": ["tests/test_a.py::test_bug"],
}


@pytest.fixture
def repo(repo):
    repo.write("pytest.ini", "[pytest]\nmarkers = cluster")
    repo.write("tests/test_a.py", TESTS)
    repo.write("tests/test_b.py", "import pytest\npytest.importorskip('not_installed')")
    for name in ("conftest", "test_c"):
        repo.write(f"tests/nvml/{name}.py", "raise SystemExit('imported')")
    return repo.render(RULES)


def outcomes(repo, *argv, code=0, cwd=".", python=sys.executable):
    repo.run(
        "run",
        "cpu",
        *["--no-verify"] * (python != sys.executable),
        "--results",
        repo.path / "results",
        "--",
        python,
        "-m",
        "pytest",
        *argv,
        code=code,
        cwd=cwd,
    )
    return {
        outcome: sorted(tests)
        for outcome, tests in repo.result()["suites"]["command"]["tests"].items()
    }


@pytest.mark.parametrize(
    ("argv", "cwd"),
    [
        ([], "."),
        (["-n", "2"], "."),
        (["-n", "2", "--dist", "loadgroup"], "."),
        (["--rootdir", "."], "tests"),
    ],
)
def test_rules_apply_and_every_outcome_is_recorded(repo, argv, cwd):
    assert outcomes(repo, *argv, cwd=cwd) == EXPECTED
    result = repo.result()
    assert result["suites"]["command"]["reasons"]["tests/test_a.py::test_own"] == "our own"
    assert result["skips"]["folder"] == ["tests/nvml"]


def test_on_python_3_8(repo):
    python = os.environ.get("TESTS_PYTHON38") or missing("TESTS_PYTHON38, a Python 3.8 with pytest")
    assert outcomes(repo, python=python) == EXPECTED
    assert repo.result()["ran_on"]["python"].startswith("3.8.")


@pytest.mark.parametrize("body", ["pass", "raise ValueError"])
def test_an_expected_failure_must_be_that_failure(repo, body):
    repo.write("tests/test_a.py", TESTS.replace("raise NotImplementedError", body))
    assert outcomes(repo, code=1)["failed"] == ["tests/test_a.py::test_bug"]


def test_a_skipped_file_is_not_imported_even_when_asked_for(repo):
    repo.write("tests/test_gone.py", "raise SystemExit('imported')")
    assert outcomes(repo, "tests/test_gone.py::test_x", "tests/test_a.py::test_ok") == {
        "skipped": ["tests/test_gone.py"],
        "passed": ["tests/test_a.py::test_ok"],
    }


@pytest.mark.parametrize(
    ("body", "argv"), [("os.abort()", []), ("os._exit(0)", []), ("os.abort()", ["-n", "1"])]
)
def test_a_crash_is_pinned_on_its_test(repo, body, argv):
    repo.write(
        "test_x.py",
        f"import os, pytest\n@pytest.fixture\ndef f(): {body}\ndef test_1(): pass\ndef test_2(f): pass\ndef test_3(): pass",
    )
    assert outcomes(repo, "test_x.py", *argv, code=1)["crashed"] == ["test_x.py::test_2"]
    assert "test_x.py::test_1" in repo.result()["suites"]["command"]["tests"]["passed"]


@pytest.mark.parametrize(
    "script",
    [
        "pytest -k own",
        "pytest -k nothing",
        "pytest tests/test_b.py || true",
        "pytest -k nothing -n 1",
        "pytest --no-such-option || true",
    ],
)
def test_a_suite_in_which_no_test_passed_is_red(repo, script):
    assert "no test passed" in repo.run("run", "cpu", "--", "bash", "-c", script, code=1).err


@pytest.mark.parametrize(
    "script",
    [
        "pytest test_x.py || true",
        "pytest test_x.py || AGAIN=1 pytest test_x.py --lf",
        "pytest test_x.py -n 1; AGAIN=1 pytest test_x.py",
        "python -c \"import os, pytest; pytest.main(['test_x.py']); os.environ['AGAIN'] = '1'; pytest.main(['test_x.py'])\"",
    ],
)
def test_a_failure_stands_whatever_passes_later(repo, script):
    repo.write(
        "test_x.py", "import os\ndef test_1(): pass\ndef test_2(): assert os.environ.get('AGAIN')"
    )
    assert "1 test failed" in repo.run("run", "cpu", "--", "bash", "-c", script, code=1).err


@pytest.mark.parametrize("more", [[], ["-n", "1"]])
def test_a_retry_by_a_plugin_passes_and_is_listed(repo, more):
    repo.write(
        "test_x.py",
        "tries = []\ndef test_steady(): pass\ndef test_wobbly():\n    tries.append(1)\n    assert len(tries) > 2",
    )
    assert outcomes(repo, "test_x.py", "--reruns", "1", *more, code=1)["failed"] == [
        "test_x.py::test_wobbly"
    ]
    shutil.rmtree(repo.path / "results")
    assert "failed" not in outcomes(repo, "test_x.py", "--reruns", "2", *more)
    listed = repo.call("gate", "results").out.partition("Tests that passed only on a retry")[2]
    assert ("test_wobbly" in listed, "test_steady" in listed) == (True, False)


@pytest.mark.parametrize(
    "option", ["--collect-only", "--co -n 1", "--setup-plan", "--fixtures", "--markers"]
)
def test_listing_tests_is_fine_ahead_of_a_run_and_is_none_itself(repo, option):
    listing = ["run", "cpu", "--results", "results", "--", "pytest", *option.split()]
    repo.run(
        "run", "cpu", "--", "bash", "-c", f"pytest {option} && pytest tests/test_a.py::test_ok"
    )
    repo.run(*listing)
    assert "only listed its tests" in repo.call("gate", "results", code=1).out
    repo.run("run", "cpu", "--results", "results", "--", "pytest", "tests/test_a.py::test_ok")
    repo.call("gate", "results")


def test_a_row_whose_suites_only_list_is_red(offline):
    offline.render(RULES + "install: uv pip install pytest\ntest: {t: pytest --collect-only}")
    assert "only listed its tests" in offline.run("run", "cpu", code=1).err


@pytest.mark.parametrize(
    ("source", "command"),
    [
        ("import os; os._exit(0)", "pytest test_x.py"),
        (
            "import pytest\ndef test_1(): pass\ndef test_2(): pytest.exit('', 0)\ndef test_3(): pass",
            "pytest test_x.py",
        ),
        (
            "import os, unittest\nclass T(unittest.TestCase):\n    def test_1(self): os._exit(0)",
            "python -m unittest test_x",
        ),
        ("import time\ndef test_1(): time.sleep(50)", "(pytest test_x.py &)"),
    ],
)
def test_a_suite_that_ends_before_its_tests_is_no_pass(repo, source, command):
    repo.write("test_x.py", source)
    said = repo.run(
        "run", "cpu", "--", "bash", "-c", f"pytest tests/test_a.py::test_ok; {command}", code=1
    ).err
    assert "ended" in said


def test_a_pytest_that_restarts_itself_is_still_the_suite(repo):
    restart = "os.execve(sys.executable, [sys.executable, '-m', 'pytest', *sys.argv[1:]], {**os.environ, 'AGAIN': '1'})"
    repo.write("conftest.py", f"import os, sys\nif 'AGAIN' not in os.environ: {restart}")
    assert outcomes(repo, "-s") == EXPECTED


@pytest.mark.parametrize("more", ["", "-n 1"])
def test_a_pytest_that_a_test_starts_is_not_the_suite(offline, more):
    offline.write("inner.py", "def test_inner(): assert False")
    offline.write("conftest.py", "import os, builtins\nbuiltins.EARLY = dict(os.environ)")
    offline.write(
        "test_x.py",
        """
        import subprocess, sys, pytest
        def test_outer():
            assert pytest.main(["inner.py"]) == pytest.main(["inner.py"]) == 1
            assert b"1 failed" in subprocess.run("PYTHONPATH=. pytest inner.py", shell=True, capture_output=True).stdout
            for env, more in ((EARLY, []), (EARLY, ["-n", "1"]), ({}, [])):
                assert subprocess.run([sys.executable, "-m", "pytest", "inner.py", *more], env=env).returncode == 1
    """,
    )
    offline.render(
        RULES + f"install: uv pip install pytest pytest-xdist\ntest: {{t: pytest test_x.py {more}}}"
    )
    offline.run("run", "cpu", "--results", "results")
    assert offline.result()["suites"]["t"]["tests"] == {"passed": ["test_x.py::test_outer"]}


@pytest.mark.parametrize(
    "argv", [["tests/nvml"], ["tests/nvml/test_c.py"], ["tests/nvml", "--import-mode=importlib"]]
)
def test_a_skipped_folders_conftest_is_not_imported_even_when_asked_for(repo, argv):
    assert outcomes(repo, "tests/test_a.py::test_ok", *argv)["skipped"][0].startswith("tests/nvml")


def test_tests_with_one_node_id_stay_apart(repo):
    for folder, body in (("a", "pass"), ("b", "assert False")):
        repo.write(f"../site-packages/{folder}/__init__.py", "")
        repo.write(f"../site-packages/{folder}/test_same.py", f"def test_it(): {body}")
    repo.env["PYTHONPATH"] = str(repo.path.parent / "site-packages")
    assert outcomes(repo, "--pyargs", "a", "b", code=1) == {
        "passed": ["a/test_same.py::test_it"],
        "failed": ["b/test_same.py::test_it"],
    }


def test_a_test_whose_body_never_ran_is_skipped(repo):
    repo.write(
        "test_x.py",
        """
        import pytest, unittest
        @pytest.fixture
        def gpu(): pytest.xfail("no GPU")
        def test_fixture(gpu): pass
        class Case(unittest.TestCase):
            def test_subtests(self):
                with self.subTest(): self.skipTest("no GPU")
    """,
    )
    assert outcomes(repo, "test_x.py", code=1) == {
        "skipped": ["test_x.py::Case::test_subtests", "test_x.py::test_fixture"]
    }


def test_env_alone_applies_the_skips(repo):
    assert (
        "2 passed, 5 skipped, 1 xfailed"
        in repo.start("bash", "-c", 'eval "$(cimatrix env cpu)"; pytest').out
    )


def test_with_no_row_it_does_nothing(repo):
    env = {
        "PYTHONPATH": str(INJECT),
        "PYTEST_PLUGINS": "cimatrix_pytest",
        "CIMATRIX_SKIPS": "marked,bug",
    }
    assert (
        "3 failed, 2 passed, 1 skipped"
        in repo.start("pytest", "tests/test_a.py", env=env, code=1).out
    )


def test_it_never_starts_cuda_inside_pytest(repo, host):
    repo.write(
        "test_x.py", "def test_it(): assert 'libcuda.so' not in open('/proc/self/maps').read()"
    )
    repo.render(RULES.replace("gpu: none", "gpu: l4") + "gate: {gpu-use: report}").run(
        "run", "l4", "--", "pytest", "test_x.py", env=host(**hosts.L4) | {"FAKE_LOG": "inits"}
    )
    assert len(repo.read("inits").split()) == 1, "the probe starts it, once"


def test_suites_keep_their_own_outcomes_even_if_one_replaces_pythonpath(offline):
    offline.render(
        RULES
        + "install: pip install pytest\ntest: {a: pytest -k ok, b: PYTHONPATH=src pytest -k 'param or bug'}"
    )
    offline.run("run", "cpu", "--results", "results")
    passed = {name: suite["tests"]["passed"] for name, suite in offline.result()["suites"].items()}
    assert passed == {"a": ["tests/test_a.py::test_ok"], "b": ["tests/test_a.py::test_param[11]"]}


def test_the_systems_sitecustomize_still_runs(repo):
    repo.write("mine/sitecustomize.py", "print('mine')")
    assert (
        repo.run("run", "cpu", "--", "python", "-c", "", env={"PYTHONPATH": "mine"}).out
        == "mine\n" * 2
    )  # in the runner, and in the command
