"""The gate, on results of real runs."""

import json
import shutil

import pytest
from support.hosts import L4, USE_GPU

MATRIX = """
defaults: {ctk: none}
custom: {mode: [a, b]}
skips:
  typo: {reason: r, tests: [test_x.py::test_ok_typo, test_x.py::test_some], when: {mode: a}}
  idle: {reason: Never needed., tests: t, when: {gpu: t4}}
"""
TESTS = """
import os, pytest
def test_ok(): pass
def test_some(): pass
def test_driver(): assert not (os.environ.get("BUG") and os.environ["CIMATRIX_DRIVER"] == "535")
@pytest.mark.skipif(True, reason="needs two GPUs")
def test_nowhere(): pass
"""
MACHINES = {"r535": L4 | {"driver": "535.216.03", "api": 12020}, "r580": L4}


@pytest.fixture
def run(repo, host):
    def run(part, *options, code=0, env=None):
        machine = host(**MACHINES[part[:4]]) | (env or {})
        repo.run(
            "run",
            part,
            "--results",
            "results",
            *options,
            "--",
            "pytest",
            "-p",
            "no:xdist",
            env=machine,
            code=code,
        )

    repo.write("test_x.py", TESTS)
    repo.write("conftest.py", USE_GPU)
    return run


@pytest.fixture
def green(repo, run):
    repo.render(MATRIX, "{driver: 535, mode: a}", "{driver: 580, mode: b}")
    run("r535")
    run("r580")
    return repo


def gate(repo, *argv, code, env=None):
    return " ".join(repo.call("gate", "results", *argv, code=code, env=env).out.split())


def test_the_summary_of_a_green_tier(green):
    said = gate(green, code=0, env={"GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_OUTPUT": "out"})
    assert "passed NVIDIA L4 535.216.03 (API 12.2)" in said
    assert (
        "Tests that ran on no row suite test why command test_x.py::test_nowhere needs two GPUs Skips"
        in said
    )
    assert "Skips that matched no test skip selector typo test_x.py::test_ok_typo Rules" in said
    assert "idle Never needed." in said
    assert "mode is unverified" in said
    assert "| command | test_x.py::test_nowhere | needs two GPUs |" in green.read("summary.md")
    assert green.read("out") == "verdict=passed\nfailed-rows=[]\n"


@pytest.mark.parametrize(("allow", "code"), [("{}", 1), ("{'*::test_now*': No such machine.}", 0)])
def test_tests_that_ran_nowhere_can_fail_the_gate(repo, run, allow, code):
    repo.render(f"{MATRIX}gate: {{never-run: fail, allow: {allow}}}", "{driver: 580, mode: b}")
    run("r580")
    assert ("1 test ran on no row" in gate(repo, code=code)) == bool(code)


def test_a_file_that_one_row_skips_whole_ran_if_another_ran_it(repo, run):
    repo.write("deep/er/test_y.py", "def test_y(): pass")
    repo.write("test_z.py", "import pytest; pytest.importorskip('nope')")
    repo.render(
        "defaults: {ctk: none}\nskips: {s: {reason: r, tests: deep, when: {driver: 535}}}",
        "{driver: [535, 580]}",
    )
    run("r535")
    assert " deep " in gate(repo, code=1)
    run("r580")
    assert " deep " not in gate(repo, code=0)
    assert "test_z.py" in gate(repo, code=0)


def test_failures_are_grouped_with_what_their_rows_share_and_a_rerun_mends_it(repo, run):
    repo.render(MATRIX, "{driver: [535, 580], mode: all}")
    for part in ("r535-mode_a", "r535-mode_b", "r580-mode_a", "r580-mode_b"):
        run(part, env={"BUG": "1"}, code=int("535" in part))
    said = gate(repo, code=1)
    assert "test_x.py::test_driver only on R535;" in said
    assert [f"cimatrix run {id}" in said for id in repo.ids()] == [True, True, False, False]
    run("r535-mode_a")
    run("r535-mode_b")
    gate(repo, code=0)


def test_only_a_verified_whole_run_of_this_plan_counts(green, run):
    run("r535", "--no-verify")
    assert "it was not verified" in gate(green, code=1)
    run("r535", "--without", "typo")
    assert "it ran without typo" in gate(green, code=1)
    assert "does not count as the required check" in gate(
        green, "--without", "typo", "--where", "driver=535", code=0
    )
    run("r535", env={"FAKE_DRIVER": "580.95.05"}, code=3)
    assert "driver: wanted R535" in gate(green, code=1)
    run("r535")
    green.write("matrix.yml", green.read("matrix.yml") + "env: {NEW: 1}\n")
    assert "of another row or plan" in gate(green.render(), code=1)


def test_jobs_that_failed_or_never_ran(green):
    gate(green, "--jobs", "plan=success rows=success other=skipped", code=0)
    for jobs in ("success failure", "plan=success rows=cancelled", "rows=skipped", "rows="):
        assert "ended as" in gate(green, "--jobs", jobs, code=1)
    shutil.rmtree(green.path / "results")
    assert gate(green, code=1).count("MISSING") == 2


def test_a_damaged_result_is_a_red_row(green):
    file, other = sorted((green.path / "results").iterdir())
    text, data = file.read_text(), json.loads(file.read_text())
    suite = data["suites"]["command"]
    damaged = ["", text[:200], "[]", "null", "[" * 100_000, other.read_text(), "\udcff"]
    damaged += [
        json.dumps({key: value for key, value in data.items() if key != gone}) for gone in data
    ]
    damaged += [
        json.dumps(data | {key: wrong})
        for key in data
        for wrong in (None, [[]], {"a": {}})
        if (key, wrong) not in (("host", None), ("built", None))
    ]
    damaged += [
        json.dumps(data | {"suites": suites})
        for suites in (
            {},
            *(
                {"c": suite | {"tests": tests}}
                for tests in ({"failed": ["t"]}, {"passed": [1]}, {"odd": []}, [])
            ),
        )
    ]
    for content in damaged:
        file.write_bytes(content.encode(errors="surrogateescape"))
        assert "1 row did not pass" in gate(green, code=1), content[:300]


def test_names_are_untrusted_and_the_summary_fits_github(green):
    file = min((green.path / "results").iterdir())
    data = json.loads(file.read_text())
    names = [
        f"\n::error::<img src=x>|[a](b)\x1b[2J\ud800{number}" + "&" * 3000 for number in range(3000)
    ]
    data["suites"]["command"]["tests"] |= {
        "failed": names,
        "skipped": [name + "s" for name in names],
    }
    file.write_text(json.dumps(data))
    shown = green.run("gate", "results", code=1, env={"GITHUB_STEP_SUMMARY": "summary.md"}).out
    summary = green.read("summary.md")
    assert not any(line.lstrip().startswith("::") for line in shown.splitlines())
    assert "\x1b" not in shown + summary
    assert "<img" not in summary
    assert "[a](b)" not in summary
    assert len(summary.encode()) < 1024 * 1024
    assert "And 2900 more" in summary


def test_no_secret_reaches_a_result_or_a_summary(repo, run):
    secrets = {
        "HF_TOKEN": "hf-made-up-1",
        "DATASET": "made-up-2",
        "ODD": "made-up-3",
        "PIP_EXTRA_INDEX_URL": "http://me:made-up-4@localhost/ http://me:p@made-up-5@localhost/",
    }
    repo.write(
        "test_x.py",
        """
        import os, pytest
        @pytest.mark.parametrize("value", [os.environ[name] for name in ("HF_TOKEN", "DATASET", "PIP_EXTRA_INDEX_URL")])
        def test_fails(value): raise ValueError(dict(os.environ))
        def test_skips(): pytest.skip(os.environ["ODD"])
    """,
    )
    repo.render(MATRIX + "workflow: {secrets: DATASET}", "{driver: 580}")
    run("r580", env=secrets, code=1)
    said = (
        gate(repo, code=1, env={"GITHUB_STEP_SUMMARY": "summary.md"})
        + repo.read("summary.md")
        + json.dumps(repo.result())
    )
    assert "test_fails[***]" in said
    assert "made-up" not in said


def test_a_mistyped_folder_is_named(green):
    assert "there is no folder result\n" in green.run("gate", "result", code=1).err
