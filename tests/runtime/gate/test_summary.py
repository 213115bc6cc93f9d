"""What the gate makes of several results, and what it says of them."""

import pytest
from support import tool
from support.hosts import installed

CPU = "defaults: {gpu: none, ctk: none}\n"
PASSES = "def test_it(): pass"


def run(repo, *command, code=0, env=None, row="cpu"):
    repo.run("run", row, "--results", "results", "--", *command, code=code, env=env)


def git(repo, *argv):
    return repo.start(
        tool("git"), "-c", "user.name=t", "-c", "user.email=t@example.invalid", *argv
    ).out.strip()


def test_results_of_different_commands_add_up_and_each_can_be_mended(repo):
    repo.render(CPU).write("test_x.py", "import os\ndef test_it(): assert os.environ.get('MENDED')")
    run(repo, "true")
    run(repo, "pytest", code=1)
    run(repo, "echo", "upload")
    assert "1 test failed" in repo.call("gate", "results", code=1).out
    run(repo, "pytest", env={"MENDED": "1"})
    assert "1 passed" in repo.call("gate", "results").out
    assert len(list((repo.path / "results").iterdir())) == 3


def test_commands_that_run_at_once_lose_no_result(repo):
    script = (
        "for n in 1 2 3 4 5 6; do cimatrix run cpu --results results -- test $n != 3 & done; wait"
    )
    repo.render(CPU).start("bash", "-c", script)
    assert len(list((repo.path / "results").iterdir())) == 6
    repo.call("gate", "results", code=1)


@pytest.mark.parametrize("then", [["status"], ["pack-refs", "--all"], ["checkout", "--detach"]])
def test_a_result_is_of_one_commit(repo, then):
    git(repo.render(CPU), "init")
    git(repo, "commit", "--allow-empty", "-m", "one")
    first = git(repo, "rev-parse", "HEAD")
    run(repo, "true")
    git(repo, *then)
    repo.call("gate", "results")
    git(repo, "commit", "--allow-empty", "-m", "two")
    assert f"its result is of commit {first[:10]}" in repo.call("gate", "results", code=1).out


def test_with_no_git_githubs_variable_tells_the_commit(repo):
    run(repo.render(CPU), "true", env={"GITHUB_SHA": "a" * 40})
    repo.call("gate", "results", env={"GITHUB_SHA": "a" * 40})
    repo.call("gate", "results", env={"GITHUB_SHA": "b" * 40}, code=1)


def test_test_files_that_no_suite_collected(repo):
    repo.write("pytest.ini", "[pytest]\npython_files = test_*.py check_*.py")
    forgotten = ["other/check_b.py", "other/test_a.py"]
    for path in (
        *forgotten,
        "tests/test_a.py",
        "tests/gpu/test_c.py",
        ".tox/test_d.py",
        "env/lib/test_e.py",
    ):
        repo.write(path, PASSES)
    repo.write("env/pyvenv.cfg", "")
    repo.write("other/test_helpers.py", "def helper(): pass")
    repo.write(
        "old/test_f.py", "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass"
    )
    run(
        repo.render(CPU + "skips: {s: {reason: r, tests: tests/gpu}}"),
        "bash",
        "-c",
        "pytest tests; cd old; python -m unittest",
    )
    listed = repo.call("gate", "results").out.partition("Test files that no suite collected")[2]
    assert listed.split("\n\n")[1].split() == ["file", *forgotten]


def test_what_a_red_row_has_that_green_rows_of_its_kind_lack(repo):
    repo.render(CPU, "{name: good}", "{name: bad}")
    run(repo, "true", row="good", env=installed(repo, "common==1", "numpy==2.3", folder="a"))
    run(
        repo,
        "false",
        row="bad",
        env=installed(repo, "common==1", "numpy==2.4", "extra==5", folder="b"),
        code=1,
    )
    assert "cpu-bad  extra 5, numpy 2.4\n" in repo.call("gate", "results", code=1).out
