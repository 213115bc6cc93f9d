"""A job's settings and steps, where a row's values decide them."""

import json
import random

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


def setup(version, more=""):
    return f"{{uses: actions/setup-python@v5, with: {{python-version: '{version}'}}{more}}}"


@pytest.mark.parametrize(
    ("job", "python"),
    [
        (f"steps: [{setup('3.10')}]", "3.10"),
        (f"steps: [{setup('${{ matrix.version }}')}]", "3.13"),
        (f"env: {{PY: '3.11'}}\n    steps: [{setup('${{ env.PY }}')}]", "3.11"),
        (f"steps: [{setup('3.10', ', if: matrix.cuda == 11.8')}, {setup('3.11')}]", "3.11"),
        ("with: {python_version: '3.11'}", "3.11"),
        ("container: rapidsai/ci-conda:cuda12.8.0-ubuntu24.04-py3.11", "3.11"),
        ("container: python:3.10-slim", "3.10"),
        (f"steps: [{setup('3.10')}, {setup('3.11')}]", None),
        (f"steps: [{setup('3.10', ', if: inputs.old')}]", None),
        (f"steps: [{setup('3.x')}]", None),
        (f"steps: [{setup('${{ env.UNSET }}')}]", None),
        (f"steps: [{setup('3.10')}, {{uses: pypa/cibuildwheel@v3}}]", None),
    ],
)
def test_a_python_that_only_the_job_names(repo, job, python):
    done, rows = imported(repo, workflow("{cuda: [12.8], version: ['3.13']}", job))
    assert pick(rows, "python") == [(python or "3.12",)]
    assert ("no Python could be read" in done.err) == (python is None)


def test_a_toolkit_that_only_a_step_names_and_the_matrix_comes_first(repo):
    step = "{uses: Jimver/cuda-toolkit@v0, if: matrix.gpu, with: {cuda: 12.4.1}}"
    job = f"steps: [{step}, {setup('3.10')}]"
    _, rows = imported(repo, workflow("{python: ['3.13'], gpu: [true, false]}", job))
    assert pick(rows, "python", "ctk") == [("3.13", "12.4.1"), ("3.13", "none")]


@pytest.mark.parametrize(
    ("label", "gpu"),
    [
        ("aws-g4dn-2xlarge", "any"),
        ("linux.g5.4xlarge", "any"),
        ("p3.2xlarge", "any"),
        ("[self-hosted, nvidia]", "any"),
        ("g4ad.xlarge", "none"),
        ("c6g.4xlarge", "none"),
    ],
)
def test_a_label_that_implies_a_gpu(repo, label, gpu):
    _, rows = imported(repo, workflow("{cuda: [12.8]}", f"runs-on: {label}"))
    assert pick(rows, "gpu") == [(gpu,)]


@pytest.mark.parametrize("seed", range(3))
def test_no_expression_ends_in_a_traceback(repo, seed):
    words = "matrix.py matrix.os matrix env.A ' '' 'x' 1 null ! == != && || ( ) , contains( [ }}"
    rng = random.Random(seed)
    for _ in range(15):
        expression = " ".join(rng.choices(words.split(), k=rng.randint(1, 5)))
        text = json.dumps(f"${{{{ {expression} }}}}")
        keys = [f"{key}: {text}" for key in ("runs-on", "continue-on-error", "env")]
        keys.append(f"steps: [{{if: {text}, with: {{cuda: {text}}}}}, {text}]")
        repo.write("theirs.yml", workflow(ROWS, "\n    ".join(keys)))
        said = repo.call("import", "theirs.yml", code=None).err
        assert "imported 2 rows" in said or "could not be carried over" in said, expression
