import re

import pytest

TEST = "test: {t: pytest}\n"
TWO_DRIVERS = ("{driver: 580}", "{driver: 595}")


def findings(repo, *argv, code=None):
    return re.findall(
        r"(?m)^matrix.yml:\d+:\d+: (\w+)\[([\w-]+)\]", repo.call("check", *argv, code=code).out
    )


def without_notes(found):
    return [id for severity, id in found if severity != "note"]


@pytest.mark.parametrize(
    ("text", "rows", "expected"),
    [
        ("", ["{}"], []),
        ("axes: {ctk: [12.6.3, 12.9], python: [3.14]}", ["{ctk: 12.6}"], ["untested-value"]),
        ("custom: {mode: [a, b]}", ["{mode: a}"], ["untested-value"]),
        ("drivers: {earliest: {12: 535, 13: 580}}", ["{driver: earliest}"], ["untested-earliest"]),
        ("drivers: {earliest: {12: 580}}", ["{driver: latest, gpu: v100}"], ["untested-earliest"]),
        ("drivers: {earliest: 535}", ["{driver: 535}"], []),
        ("skips: {s: {reason: r, tests: t, when: {gpu: t4}}}", ["{gpu: l4}"], ["dead-rule"]),
        ("skips: {s: {reason: r, tests: t, when: {gpu: t4, driver-cuda: 12.2}}}", ["{}"], []),
        (
            "skips: {s: {reason: r, tests: t, until: 2020-01-01}, u: {reason: r, tests: t, until: 2999-01-01}}",
            ["{}"],
            ["expired-rule"],
        ),
        ("install: [{run: x, when: {os: wsl}}]", ["{}"], ["dead-condition"]),
        ("exclude: [{ctk: 12.6}, {ctk: 12.8}]", ["{ctk: [12.6, 12.9]}"], ["dead-exclude"]),
        (
            "exclude: [{ctk: 12.6}, {ctk: 12.6, os: wsl}]",
            ["{ctk: [12.6, 12.9], os: [linux, wsl], cover: each}"],
            [],
        ),
        ("runners: [{runs-on: a}, {when: {os: linux}, runs-on: b}]", ["{}"], ["dead-runner"]),
        ("runners: [{runs-on: a}]", TWO_DRIVERS, ["mixed-drivers"]),
        ("", ["{driver: 535}", "{ctk: 13.0}"], ["mixed-drivers"]),
        ("", ["{driver: 535}", "{ctk: 13.0, driver: latest}"], []),
        ("", ["{gpu: [l4, orin]}"], ["untested-value"]),
        ("install: ['pip install cupy-cuda{ctk_major}x', 'echo ${ctk}']", ["{}"], ["stays-text"]),
        (
            "env: {PATH: '/opt/bin:$PATH', T: '${{ secrets.T }}', PRICE: $5}",
            ["{}"],
            ["stays-text"] * 2,
        ),
        ("runners: [{runs-on: 'r{driver_branch}'}]", TWO_DRIVERS, []),
        (
            "runners: [{runs-on: a}]\nworkflow: {before: [{when: {driver: 580}, run: install}]}",
            TWO_DRIVERS,
            [],
        ),
        (
            "hotfixes: {a: {reason: r, env: {V: 1}}, b: {reason: r, env: {V: 2}}}",
            ["{}"],
            ["hotfix-conflict"],
        ),
        (
            "hotfixes: {a: {reason: r, env: {V: 12}}, b: {reason: r, env: {V: '{ctk_major}'}}}",
            ["{}"],
            [],
        ),
    ],
)
def test_findings(repo, text, rows, expected):
    repo.matrix(TEST + text, *rows)
    assert without_notes(findings(repo, code=int("hotfix-conflict" in expected))) == expected
    repo.call("check", "--strict", code=int(bool(expected)))


def test_suites(repo):
    assert without_notes(findings(repo.matrix())) == ["no-suite"]
    assert without_notes(findings(repo.matrix("test: {t: PYTEST_PLUGINS=mine pytest}"))) == [
        "lost-plugin"
    ]


def test_an_end_of_life_is_only_a_note(repo):
    repo.matrix(TEST + "axes: {ctk: [12.9], python: [3.9]}", "{driver: 525}")
    assert findings(repo, "--strict", code=0) == [("note", "end-of-life")] * 2


def test_annotations(repo):
    said = repo.matrix().call("check", env={"GITHUB_ACTIONS": "true"}).out
    assert (
        "\n::warning file=matrix.yml,line=2,col=1,title=no-suite::1 GPU row would fail"
        in f"\n{said}"
    )


@pytest.mark.parametrize(
    ("one", "other", "fits"),
    [
        ("<2", ">=2", False),
        ("==1.26.*", "==2.*", False),
        ("==1.26.4", "!=1.26.*", False),
        ("~=1.4", ">=2", False),
        (">2", "<=2.0", False),
        (">=2,<1", "", False),
        ("<=2", ">=2", True),
        (">2", "<2.0.1", True),
        ("!=1.*,>=1", "!=2.*", True),
        (">2.0rc1", "<3", True),
        ("==2.0.0+local", ">=2", True),
        ("<0", ">=1", True),
    ],
)
def test_hotfixes_whose_constraints_contradict_each_other(repo, one, other, fits):
    text = "hotfixes:\n  a: {{reason: r, constraints: 'numpy{}'}}\n  b: {{reason: r, when: {{gpu: l4}}, constraints: 'NumPy{}'}}"
    said = (
        repo.matrix(text.format(one, other), "{gpu: [l4, t4]}")
        .call("check", code=0 if fits else 1)
        .out
    )
    assert ("error[hotfix-conflict]: no version of numpy is" in said) != fits


def test_a_python_yet_to_come_is_pointed_out(repo):
    assert (
        "note[unknown-python]: Python 3.16t" in repo.matrix("", "{python: 3.16t}").call("check").out
    )


def test_an_untested_torch_is_shown_on_its_axis(repo):
    repo.render("axes: {ctk: [12.6], python: [3.12], torch: [2.9, 2.12]}", "{}")
    assert (
        "matrix.yml:2:45: warning[untested-value]: no row tests torch 2.9"
        in repo.call("check").text
    )
