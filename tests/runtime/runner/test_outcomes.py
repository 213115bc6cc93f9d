"""What a suite's tests did counts, whatever its command's exit status says."""

import pytest
from support import hosts

CASE = """
import unittest
class Case(unittest.TestCase):
    def test_it(self): {}
"""
SCRIPT = "unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(Case))"
A_SKIPPED_SUBTEST = """
        for n in range(2):
            with self.subTest(n=n): n and self.skipTest("odd")
"""


def run(repo, script, code):
    repo.render("", "{gpu: none, ctk: none}")
    return repo.run("run", "cpu", "--results", "results", "--", "bash", "-c", script, code=code).err


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("pass", ""),
        (A_SKIPPED_SUBTEST, ""),
        ("self.fail()", "1 test failed"),
        ("self.skipTest('no GPU')", "unittest ran, and no test passed"),
    ],
)
def test_a_script_that_ignores_what_unittest_says(repo, body, why):
    repo.write("check.py", CASE.format(body) + SCRIPT)
    assert why in run(repo, "python check.py", 1 if why else 0)


def test_unittest_that_finds_nothing(repo):
    repo.write("tests/test_x.py", CASE.format("self.fail()"))
    assert "unittest ran, and no test passed" in run(repo, "python -m unittest", 1)


def test_a_later_pass_does_not_hide_a_broken_conftest(repo):
    repo.write("a/conftest.py", "import not_there")
    repo.write("b/test_x.py", "def test_it(): pass")
    assert "stopped before it had collected" in run(repo, "pytest a || true; pytest b", 1)


@pytest.mark.parametrize(("crashes", "code"), [(1, 0), (9, 1)])
def test_a_crash_that_a_plugin_retries(repo, crashes, code):
    repo.write(
        "test_x.py",
        f"""
        import os
        def test_it():
            with open("tries", "a") as file: file.write("x")
            if os.path.getsize("tries") <= {crashes}: os._exit(1)
        """,
    )
    run(repo, "pytest -n 1 --reruns 2", code)
    assert repo.result()["suites"]["command"]["retried"] == ([] if code else ["test_x.py::test_it"])


def test_a_forked_child_that_is_left_is_not_a_running_pytest(repo):
    repo.write(
        "test_x.py",
        "import os, time\ndef test_it():\n    if not os.fork(): time.sleep(100); os._exit(0)",
    )
    run(repo, "pytest > log 2>&1", 0)
    assert "left running" in repo.result()["remarks"][0]


def test_a_stopped_unittest_names_the_running_test_and_the_failures_so_far(repo):
    stop = "\n    def test_stuck(self): import os, time; os.kill(int(os.environ['RUNNER']), 15); time.sleep(100)"
    repo.write("test_x.py", CASE.format("self.fail()") + stop)
    run(repo, "RUNNER=$PPID python -m unittest", 130)
    assert repo.result()["suites"]["command"]["tests"] == {
        "failed": ["test_x.Case.test_it"],
        "interrupted": ["test_x.Case.test_stuck"],
    }


def test_a_sticky_error_is_found_after_many_quick_tests(repo, host):
    source = f"""
import pytest
{hosts.USE_GPU}
@pytest.mark.parametrize("n", range(300))
def test_quick(n): pass
def test_culprit(): cuda.ruin_the_context(); assert False
def test_between(): pass
def test_later(): assert False
"""
    repo.render("", "{gpu: l4, ctk: none}").write("test_x.py", source)
    repo.run("run", "l4", "--results", "results", "--", "pytest", env=host(**hosts.L4), code=1)
    (error,) = repo.result()["suites"]["command"]["sticky"]
    assert (error["test"], error["followers"]) == (
        "test_x.py::test_culprit",
        ["test_x.py::test_later"],
    )
