import pytest
from support.conditions import skipping


@pytest.mark.parametrize(
    ("rule", "names"),
    [
        ("when: {ctk: 12.4}", "a"),
        ("when: {ctk: '<=12.4'}", "a"),
        ("when: {ctk: '>12.4'}", "bcd"),
        ("when: {ctk: '>=12.5, <13'}", "bd"),
        ("when: {ctk: 12}", "abd"),
        ("when: {ctk: newest}", "b"),
        ("when: {python: 3.14}", "a"),
        ("when: {python: 3.14t}", "b"),
        ("when: {python: '>=3.10'}", "abd"),
        ("when: {free-threaded: true}", "b"),
        ("when: {gpu: '!=V100'}", "bcd"),
        ("when: {gpu: '!=v100,!=none'}", "bd"),
        ("when: {gpu: [v100, orin], os: linux}", "d"),
        ("when: [{gpu: v100}, {arch: aarch64}]", "ad"),
        ("when: {driver: earliest}", "b"),
        ("when: {driver: 525}", ""),
        ("when: {driver-branch: 535}", "a"),
        ("when: {driver-branch: '<=537.13'}", "ab"),
        ("when: {driver-cuda: '<12.4'}", "ab"),
        ("when: {ptx-jit: true}", "d"),
        ("when: {cc: '<9.0'}", "ad"),
        ("when: {nvml: false}", "cd"),
        ("when: {mode: 2.9}", "c"),
        ("when: {mode: '>=2.9'}", "cd"),
        ("when: {mode: '!=x.1'}", "acd"),
        ("unless: {jetson: true}", "abc"),
        ("when: {ctk: 12}, unless: {os: windows}", "bd"),
        ("when: {packages: {numpy: '<2'}}", ""),
    ],
)
def test_which_rows_a_rule_is_expected_on(repo, rule, names):
    assert "".join(row["name"] for row in skipping(repo, rule).rows() if row["skips"]) == names


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        ("when: {driver_cuda: 12}", "did you mean 'driver-cuda'?"),
        ("when: {gpu: v10O}", "did you mean 'v100'?"),
        ("when: {driver: '<580'}", "`driver-branch` compares numbers"),
        ("when: {gpu: ['!=v100', '!=t4']}", "always holds"),
        ("when: {cc: '<90'}", "written with a dot"),
        ("when: {jetson: yes}", "unknown jetson value 'yes'"),
        ("when: {ctk: '=>12'}", "is not a toolkit"),
        ("when: {packages: {numpy: newer}}", "not a range of versions"),
        ("when: {gpu: !=v100}", "reads as a YAML tag"),
    ],
)
def test_a_condition_that_cannot_be_meant_is_refused(repo, rule, why):
    assert why in skipping(repo, rule).call("show", code=2).err


@pytest.mark.parametrize(
    "text",
    [
        "exclude: [{packages: {numpy: '<2'}}]",
        "exclude: [{driver-cuda: '<12.4'}]",
        "runners: [{when: {cc: '>=9'}, runs-on: big}]",
        "vars: [{when: {ptx-jit: true}, set: {a: b}}]",
        "hotfixes: {h: {reason: r, when: {driver-branch: 535}, constraints: [a<2]}}",
        "workflow: {before: [{when: {cc: 9}, run: x}]}",
    ],
)
def test_what_is_decided_at_render_time_needs_known_facts(repo, text):
    assert "decided at render time" in repo.refusal(text, "{ctk: [12.6, 12.9]}")


def test_a_runners_driver_lets_any_rows_be_judged(repo):
    text = "runners: [{runs-on: old, driver: 550}]\nexclude: [{ptx-jit: false}]"
    repo.matrix(text, "{ctk: [12.4, 12.9, 13.0]}")
    assert [(row["ctk"], row["driver"], row["driver-branch"]) for row in repo.rows()] == [
        ("12.4", "any", "550")
    ]
    assert "its runner has 550" in repo.refusal(text, "{driver: 535}")
