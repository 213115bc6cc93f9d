"""A row that does more in one tier than in another."""

import pytest
import yaml
from support import hosts

MATRIX = """
defaults: {gpu: none, ctk: none}
env: {DEPTH: shallow}
tiers:
  pull-request: [{}]
  nightly: {extends: pull-request, env: {DEPTH: "deep on {os}"}, if: "${{ !github.event.repository.fork }}"}
test:
  unit: echo "unit is $DEPTH"
  slow: {when: {tier: nightly}, run: echo "slow" ran}
hotfixes:
  quick: {reason: r, unless: {tier: nightly}, env: {QUICK: "1"}}
"""


@pytest.mark.parametrize("gpu", ["none", "l4"])
def test_the_tier_decides_suites_rules_and_variables(repo, host, gpu):
    repo.render(MATRIX.replace("gpu: none", f"gpu: {gpu}"))
    first = repo.run("run", "linux", env=host(**hosts.L4))
    assert (first.out, "hot-fix quick" in first.err) == ("unit is shallow\n", True)
    nightly = repo.run("run", "linux", "--tier", "nightly", env=host(**hosts.L4))
    assert (nightly.out, "hot-fix" in nightly.err) == ("unit is deep on linux\nslow ran\n", False)


def test_env_follows_the_tier_and_no_rule_on_one_is_dead(repo):
    repo.render(MATRIX)
    assert "QUICK" in repo.call("env", "linux").out
    assert "DEPTH='deep on linux'" in repo.call("env", "linux", "--tier", "nightly").out
    assert "did you mean 'nightly'" in repo.call("env", "linux", "--tier", "nighly", code=2).err
    assert "dead" not in repo.call("check").text


def test_the_gate_takes_no_result_of_another_tier(repo):
    repo.render(MATRIX).run("run", "linux", "--results", "results")
    passed = repo.call("gate", "results", "--tier", "pull-request").out
    assert "pull-request: passed (CPU only)" in passed
    assert "No GPU was tested" in passed
    failed = repo.call("gate", "results", "--tier", "nightly", code=1).out
    assert "it ran in the tier pull-request" in failed
    assert "--tier nightly" in failed


def test_a_tiers_condition_is_on_its_call(repo):
    caller = yaml.safe_load(repo.render(MATRIX).read(".github/workflows/cimatrix-nightly.yml"))
    assert caller["jobs"]["cimatrix"]["if"] == "${{ !github.event.repository.fork }}"


def test_a_custom_axis_may_be_named_tier(repo):
    text = "custom: {tier: [gold, tin]}\nexclude: {tier: tin}"
    assert [row["tier"] for row in repo.matrix(text, "{tier: all}").rows()] == ["gold"]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("test: {a: {run: x, when: {tier: pull-requests}}}", "did you mean 'pull-request'"),
        ("exclude: {tier: pull-request}", "`tier` is known only at run time"),
        ("tiers: {a: {rows: [{}], on: false, if: x}}", "has no effect"),
        ("tiers: {a: {rows: [{}], if: secrets.A}}", "no secret in `if`"),
        ("tiers: {a: {rows: [{}], env: {A: '{ctk_majr}'}}}", "did you mean {ctk_major}"),
    ],
)
def test_mistakes(repo, text, why):
    assert why in repo.refusal(text)


def test_check_looks_at_a_row_in_each_of_its_tiers(repo):
    repo.matrix("""
        tiers: {pull-request: [{}], nightly: {extends: pull-request, env: {A: "${{ secrets.Z }}"}}}
        test: {slow: {when: {tier: nightly}, run: pytest}}
        hotfixes:
          one: {reason: r, when: {tier: nightly}, env: {B: "1"}}
          two: {reason: r, env: {B: "2"}}
    """)
    said = repo.call("check", code=1).text
    assert [
        code for code in ("stays-text", "no-suite", "hotfix-conflict") if code not in said
    ] == []
