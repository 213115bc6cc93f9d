"""The gate on builds, with the results of real runs."""

import sys

import pytest
from support import PYTHON, builds, hosts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the made-up nvcc is a script")

WHEEL = f"wheel-linux-amd64-py{PYTHON}-ctk12.9"
KEPT = ("--builds", "made", "--results", "results")


@pytest.fixture
def project(offline, host):
    offline.env |= builds.project(offline) | host(**hosts.L4)
    return offline.render(builds.MATRIX, "{gpu: [l4, none]}")


def gate(repo, code, *argv):
    return repo.call("gate", "results", *argv, code=code).out


def test_the_summary_has_what_was_built_and_the_minutes(project):
    for part in ("wheel", "l4", "cpu"):
        project.run("run", part, *KEPT)
    said = gate(project, 0)
    assert f"{WHEEL}  passed  12.9     demo-1.0-py3-none-any.whl  8.9" in said
    assert " minutes on CPUs and 0.0 minutes on GPUs." in said
    (project.path / f"results/{WHEEL}.json").unlink()
    assert f"1 build did not pass: {WHEEL}." in gate(project, 1)


def test_rows_that_each_made_their_own_build_pass(project):
    for part in ("l4", "cpu"):
        project.run("run", part, "--results", "results")
    gate(project, 0)


def test_a_row_that_tested_an_earlier_wheel_is_red(project):
    for part in ("wheel", "l4", "wheel", "cpu"):
        project.run("run", part, *KEPT)
    said = gate(project, 1)
    assert "1 row did not pass." in said
    assert f"l4  it took other files than build {WHEEL} left" in said


def test_a_row_that_was_not_given_its_builds_is_red(offline):
    offline.render("builds: {b: {run: 'echo > \"$CIMATRIX_OUT/f\"'}}", "{gpu: none, ctk: none}")
    offline.run("run", "b", *KEPT)
    offline.run("run", "cpu", "--results", "results", "--", "true")
    assert "it ran without the files of build b-linux" in gate(offline, 1)
    offline.run("run", "cpu", *KEPT, "--", "true")
    gate(offline, 0)


def test_rows_that_waited_for_a_failed_build_never_started(project):
    project.render(builds.MATRIX, "{gpu: l4, python: [3.9, newest]}")
    project.run("run", WHEEL, *KEPT, env={"TARGETS": "90"}, code=1)

    said = gate(project, 1, "--jobs", "rows-linux-amd64=skipped")
    assert "2 builds did not pass" in said
    assert "2 rows never started." in said
    assert "ended as" not in said
    assert f"cimatrix run {WHEEL}\n" in said
    assert "cimatrix run linux" not in said


def test_a_build_that_only_optional_rows_need_does_not_fail_the_gate(offline):
    text = "defaults: {gpu: none, ctk: none}\nbuilds: {b: {run: 'false', when: {name: extra}}}"
    offline.render(text, "{}", "{name: extra, optional: true}")
    offline.run("run", "b", *KEPT, code=1)
    offline.run("run", offline.ids()[0], *KEPT)
    assert "never started (optional)" in gate(offline, 0)
