"""Fewer rows still test every build."""

import pytest

AXES = "axes: {ctk: [12.6, 12.9, 13.0], python: [3.11, 3.12, 3.13]}\n"
ENTRY = "ctk: all, python: all, os: [linux, wsl, windows], arch: [amd64, arm64], gpu: [a100, l4]"
EXCLUDE = "exclude: {os: [wsl, windows], arch: arm64}\n"
BUILDS = [
    "{w: {run: x}}",
    "{w: {run: x, per: [python, ctk-major]}}",
    "{w: {run: x, per: [python, ctk], portable: true}, b: {run: x, per: ctk, when: {gpu: l4, python: 3.11}}}",
]


def wheels(rows):
    return {(row["os"], row["arch"], row["python"]) for row in rows}


def test_with_no_builds_each_system_architecture_and_python_keeps_a_row(repo):
    every = repo.matrix(AXES + EXCLUDE, f"{{{ENTRY}}}").rows()
    shrunk = repo.call("shrink", "--cover", "each", "--format", "json").json()
    covered = repo.matrix(AXES + EXCLUDE, f"{{{ENTRY}, cover: each}}").rows()
    assert wheels(shrunk) == wheels(covered) == wheels(every)
    assert len(shrunk) == len(covered) == 12


@pytest.mark.parametrize(("builds", "fewest"), list(zip(BUILDS, (27, 18, 15), strict=True)))
def test_every_build_keeps_a_row(repo, builds, fewest):
    text = f"{AXES}{EXCLUDE}builds: {builds}\n"
    every = sorted(repo.matrix(text, f"{{{ENTRY}}}").ids("--builds"))
    shrunk = repo.call("shrink", "--cover", "each", "--format", "json").json()
    assert sorted({id for row in shrunk for id in row["builds"]}) == every
    repo.matrix(text + repo.call("shrink", "--cover", "each").out)
    assert (sorted(repo.ids("--builds")), len(repo.rows())) == (every, fewest)
    repo.matrix(text, f"{{{ENTRY}, cover: each}}")
    assert (sorted(repo.ids("--builds")), len(repo.rows())) == (every, fewest)


def test_a_build_that_another_row_of_the_tier_tests_needs_no_more(repo):
    text = f"{AXES}builds: {{w: {{run: x, per: [python, ctk-major]}}}}"
    repo.matrix(text, "{ctk: 12.9, python: all, os: wsl}", "{ctk: all, python: all, cover: each}")
    assert len(repo.ids("--builds")) == 6
    assert len(repo.rows()) == 7
