"""Which suites and rows a change needs, through `--since`."""

import json
import os
import random

import pytest
from support.history import MATRIX, History

EVERYTHING = [["a"], ["b", "slow-b"]]


@pytest.fixture
def history(repo):
    return History(repo)


def suites(repo, since="main"):
    return [item["suites"] for item in repo.run("plan", f"--since={since}").json()["include"]]


@pytest.mark.parametrize(
    ("changed", "wanted"),
    [
        (["docs/page.md", "README.md", "a/README.md"], []),
        (["a/code.py", "docs/page.md"], [["a"]]),
        (["b/code.py"], [["b"]]),
        (["b/slow/x.py"], [["b", "slow-b"]]),
        (["common/x.py"], [["a"], ["b"]]),
        (["docs/examples/x.py"], [["slow-b"]]),
        (["a/code.py", "setup.py"], EVERYTHING),
        (["ab/code.py"], EVERYTHING),
        (["docs::x.py"], EVERYTHING),
        (["x.md::y.py"], EVERYTHING),
        ([".github/cimatrix/README.md"], EVERYTHING),
        ([".github/workflows/cimatrix.yml"], EVERYTHING),
        ([".github/workflows/lint.yml"], []),
        (['a/"quoted" é\n\\*.py', os.fsdecode(b"a/\xff.py"), "docs/x::y"], [["a"]]),
    ],
)
def test_what_a_change_needs(repo, history, changed, wanted):
    history.commit(*changed)
    assert suites(repo) == wanted


@pytest.mark.parametrize("ignore", ["docs", "docs/", "docs/**", "./docs/**"])
def test_a_suite_that_asks_for_ignored_files_gets_them_however_they_are_spelled(repo, ignore):
    asking = ["docs", "docs/", "./docs/**", "docs/a.rst", "**/*.rst", "docs/*"]
    test = {f"s{n}": {"paths": path, "run": "ls"} for n, path in enumerate([*asking, "**"])}
    History(repo, f"test: {json.dumps(test)}\nchanges: {{ignore: '{ignore}'}}").commit("docs/a.rst")
    assert suites(repo) == [list(test)[:-1]]


def test_a_path_that_matches_no_file_is_found(repo):
    History(repo, "test: {t: {paths: [a, bb/**], run: ls}}")
    said = repo.run("check").out
    assert said.count("warning[dead-path]") == 1
    assert "no file matches bb/**" in said


def test_a_row_that_is_not_needed_runs_whole_when_it_is_asked_for(repo, history):
    history.commit("a/code.py")
    done = repo.run("run", "package_b", "--since", "main", "--dry-run")
    assert "does not need this row" in done.err
    assert "suite slow-b" in done.out


def test_the_matrix_cannot_be_ignored(repo, history):
    repo.render(MATRIX + "# a comment")
    history.git("add", "matrix.yml")
    assert suites(repo) == EVERYTHING


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [("a/code.py", "docs/code.py", [["a"]]), ("a/code.py", "b/moved.py", [["a"], ["b"]])],
)
def test_a_moved_file_counts_under_both_names(repo, history, old, new, wanted):
    history.git("mv", old, new)
    history.commit()
    assert suites(repo) == wanted


def test_what_the_ref_has_changed_meanwhile_does_not_count_and_what_is_not_committed_does(
    repo, history
):
    history.git("checkout", "main")
    history.commit("setup.py")
    history.git("checkout", "topic")
    assert suites(repo) == []
    repo.write("b/code.py", "edited")
    assert suites(repo) == [["b"]]


@pytest.mark.parametrize("ref", ["nothing", "--output=written", "main..topic"])
def test_a_ref_that_git_cannot_use_runs_everything(repo, history, ref):
    history.commit("README.md")
    done = repo.run("plan", f"--since={ref}")
    assert len(done.json()["include"]) == 2
    assert "Everything runs, since git could not tell" in done.err
    assert not (repo.path / "written").exists()


def test_a_suite_without_paths_and_a_row_without_suites_run_for_any_file_that_counts(repo):
    text = """
    test: {lint: {when: {name: x}, run: ls}, unit: {when: {name: y}, paths: a, run: ls}, other: {when: {name: y}, paths: b, run: ls}}
    changes: {ignore: docs}
    tiers: {t: [{gpu: none, name: x}, {gpu: none, name: y}, {gpu: none, name: z}]}
    """
    history = History(repo, text)
    history.commit("docs/page.md")
    assert suites(repo) == []
    history.commit("a/code.py")
    assert suites(repo) == [["lint"], ["unit"], []]


def test_a_row_on_any_gpu_is_kept_for_a_suite_of_one_model(repo):
    history = History(
        repo, "test: {unit: {paths: a, run: ls}, hopper: {when: {gpu: h100}, paths: b, run: ls}}"
    )
    history.commit("b/code.py")
    assert suites(repo) == [["hopper"]]


def test_show_agrees_and_lists_the_builds(repo, history):
    history.commit("a/code.py")
    shown = repo.run("show", "--since", "main", "--format", "json")
    assert [row["package"] for row in shown.json()] == ["a"]
    assert "With 1 changed file (a/code.py), these suites are not needed: b, slow-b." in shown.err
    builds = repo.run("show", "--since", "main", "--builds", "--format", "json").json()
    assert [build["build"] for build in builds] == ["a"]


@pytest.mark.parametrize("seed", range(3))
def test_more_changes_never_need_less(repo, history, seed):
    names = ["a/x", "b/x", "b/slow/x", "common/x", "docs/x", "docs/examples/x", "x.md", "x"]
    needed = set()
    for name in random.Random(seed).sample(names, 5):
        history.commit(name)
        now = {suite for row in suites(repo) for suite in row}
        assert now >= needed
        needed = now


class TestTheGate:
    def test_it_needs_only_what_the_change_does(self, offline):
        History(offline).commit("b/code.py")
        said = offline.run("run", "package_b", "--since", "main", "--results", "results").err
        assert "suite slow-b: left out" in said
        assert list(offline.result("package_b")["suites"]) == ["b"]
        summary = offline.run("gate", "--since", "main", "results").out.partition(
            "Not needed for this change"
        )[2]
        assert all(name in summary for name in ("slow-b", "a-linux-amd64", "package_a"))

    def test_it_is_red_where_a_needed_suite_was_left_out(self, offline):
        History(offline).commit("b/code.py")
        offline.run("run", "package_b", "--since", "main", "--results", "results")
        assert (
            "left out the suite slow-b, which this run needs"
            in offline.run("gate", "results", code=1).out
        )

    def test_what_another_suite_would_have_run_is_not_missed(self, offline):
        text = """
        install: [uv pip install pytest]
        test: {a: {paths: a, run: pytest t/test_both.py -k one}, b: {paths: b, run: pytest t -k two}}
        gate: {never-run: fail}
        tiers: {t: [{gpu: none, ctk: none}]}
        """
        offline.write("t/test_both.py", "def test_one(): pass\ndef test_two(): pass")
        offline.write("t/test_more.py", "def test_two(): pass")
        History(offline, text).commit("a/code.py")
        offline.run("run", "cpu", "--since", "main", "--results", "results")
        assert "test_" not in offline.run("gate", "--since", "main", "results").out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("changes: {ignore: [/docs]}", "does not start at the repository's root"),
        ("changes: {ignore: [../docs]}", "does not start at the repository's root"),
        ("changes: {ignore: ['']}", "does not start at the repository's root"),
        ("changes: {ignore: ['!src/**']}", "is a negation"),
        ("changes: {ignore: ['*.{md,rst}']}", "is no path"),
        ("changes: {ignore: ['*.[ch]']}", "is no path"),
        ("changes: {ignore: [src//a]}", "does not start at the repository's root"),
        ("changes: {ignored: docs}", "did you mean 'ignore'"),
        ("changes: [docs]", "`changes` takes a mapping"),
        ("test: {t: {run: ls, paths: []}}", "this is empty"),
        ("test: {t: {run: ls, paths: 'a.py::test'}}", "is no path"),
        ("test: {t: {run: ls, paths: {a: b}}}", "`paths` takes one value"),
        ("install: [{run: ls, paths: a}]", "unknown key 'paths'"),
    ],
)
def test_bad_input(repo, text, message):
    said = repo.refusal(text)
    assert said.startswith("matrix.yml:3:")
    assert message in said
