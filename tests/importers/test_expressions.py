"""A job's settings and steps, where a row's values decide them."""

import pytest
from support.imports import imported, pick, workflow

ROWS = "{include: [{py: '3.12', os: [a, b]}, {py: '3.14', new: true, os: [c]}]}"


@pytest.mark.parametrize(
    "expression",
    [
        "matrix.new",
        "matrix.new || false",
        "matrix.NEW == true",
        "matrix.py == '3.14'",
        "matrix.py == 3.14",
        "!(matrix.py != '3.14')",
        "!!matrix.new",
        "matrix.new != null",
        "matrix.py == '3.12' && false || matrix.new",
        "startsWith(matrix.py, '3.14') && !endsWith(matrix.py, 'it''s')",
        "contains(matrix.py, '14')",
        "contains(matrix.os, 'C')",
    ],
)
def test_the_rows_that_may_fail_are_optional(repo, expression):
    job = f"continue-on-error: ${{{{ {expression} }}}}"
    done, rows = imported(repo, workflow(ROWS, job))
    assert pick(rows, "python", "optional") == [("3.12", False), ("3.14", True)]
    assert "continue-on-error" not in done.err


@pytest.mark.parametrize(
    "expression",
    ["inputs.soft", "matrix.new && github.ref", "matrix.py >= 3.14", "(matrix.new", "", "!" * 5000],
    ids=lambda expression: expression[:30],
)
def test_what_only_a_run_decides_is_said(repo, expression):
    done, rows = imported(repo, workflow(ROWS, f"continue-on-error: ${{{{ {expression} }}}}"))
    assert pick(rows, "optional") == [(False,), (False,)]
    assert "`continue-on-error` could not be worked out" in done.err


def test_a_runner_that_an_expression_chooses(repo):
    job = "runs-on: ${{ matrix.new && 'linux-gpu' || 'ubuntu-24.04' }}"
    _, rows = imported(repo, workflow("{new: [true, false], cuda: [12.9]}", job))
    assert pick(rows, "gpu", "runs-on") == [("any", "linux-gpu"), ("none", "ubuntu-24.04")]
