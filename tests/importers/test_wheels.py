"""A job that only builds wheels."""

import pytest

WORKFLOW = """
on: pull_request
jobs:
  build:
    runs-on: big-cpu
    strategy:
      matrix: {{python: ["3.12", "3.13"], cuda: ["12.6"], torch: [2.14.1]}}
    steps: [{step}]
  test:
    runs-on: gpu-l4
    strategy:
      matrix: {{python: ["3.12"], cuda: ["12.6"], torch: [2.14.1]}}
    steps: [{{run: pip wheel . && pytest}}]
"""


def imported(repo, step, *jobs):
    repo.write("theirs.yml", WORKFLOW.format(step=step))
    done = repo.call("import", "theirs.yml", *(f"--job={job}" for job in jobs))
    repo.write("matrix.yml", done.out.encode())
    return repo.render()


@pytest.mark.parametrize(
    ("step", "run"),
    [
        ("{run: python setup.py bdist_wheel}", "--no-build-isolation"),
        ("{name: Not pytest, run: python -m build}", "--no-build-isolation"),
        ("{uses: pypa/cibuildwheel@v3}", "- cibuildwheel"),
    ],
)
def test_it_becomes_builds_on_its_own_runner(repo, step, run):
    builds = imported(repo, step, "build").rows("--builds")
    assert [(one["python"], one["ctk"], one["torch"], one["runs-on"]) for one in builds] == [
        (python, "12.6", "2.14.1", "big-cpu") for python in ("3.12", "3.13")
    ]
    assert run in repo.read("matrix.yml")


def test_a_build_keeps_a_row_only_where_no_test_takes_it(repo):
    imported(repo, "{run: uv build}", "build", "test")
    assert sorted((row["python"], row["gpu"]) for row in repo.rows()) == [
        ("3.12", "l4"),
        ("3.13", "none"),
    ]
    assert [one["runs-on"] for one in repo.rows("--builds")] == ["big-cpu"] * 2


@pytest.mark.parametrize(
    "step",
    [
        "{run: uv build && pytest}",
        "{run: make}",
        "{run: uv build}, {run: hatch test}",
        "{run: uv build && python tests/run_all.py}",
        "{run: cibuildwheel, env: {CIBW_TEST_COMMAND: python -m mine.check}}",
        "{run: pip wheel . && ci/run_tests.sh}",
    ],
)
def test_any_other_job_stays_rows(repo, step):
    assert imported(repo, step, "build").rows("--builds") == []


def test_a_job_that_tests_on_cpus_keeps_its_suite_beside_builds(repo):
    repo.write("theirs.yml", WORKFLOW.format(step="{run: uv build}").replace("gpu-l4", "big-cpu"))
    done = repo.call("import", "theirs.yml", "--job=build", "--job=test")
    repo.write("matrix.yml", done.out.encode())
    assert "repeated" not in done.err
    assert [item["suites"] for item in repo.render().call("plan").json()["include"]] == [
        ["unit"]
    ] * 2
