"""Which skips and hot-fixes a host's facts select."""

import json
import sys

import pytest
from support import PYTHON, ROOT
from support.hosts import L4, ORIN, THOR, V100_R535


@pytest.mark.parametrize(
    ("machine", "skips"),
    [
        (V100_R535, "kernel-arguments"),
        (L4, ""),
        (ORIN, "no-nvml"),
        (ORIN | {"nvml": ""}, "no-nvml"),
        (THOR, "no-nvml"),
    ],
)
def test_here_the_hosts_facts_decide(repo, host, machine, skips):
    repo.write("matrix.yml", (ROOT / "docs/examples/incidents/matrix.yml").read_bytes())
    assert (
        repo.render()
        .run("run", "--here", "--", "printenv", "CIMATRIX_SKIPS", env=host(**machine))
        .out
        == f"{skips}\n"
    )


def test_measured_facts_decide_a_rows_rules(repo, host):
    rules = "skips: {old: {reason: r, tests: t, when: {driver-cuda: '<12.4'}}, volta: {reason: r, tests: t, when: {gpu: v100}}}"
    argv = ["run", "py", "--results", "results", "--", "printenv", "CIMATRIX_SKIPS"]
    repo.render(rules, "{ctk: none, driver: latest}")
    assert [repo.run(*argv, env=host(**machine)).out for machine in (L4, V100_R535)] == [
        "\n",
        "old,volta\n",
    ]
    assert repo.result()["host"]["driver"] == "535.216.03"


PATCH = sys.version_info.micro
PATCH_RULES = {
    f"<{PYTHON}.{PATCH}": False,
    f"<={PYTHON}.{PATCH}": True,
    f">{PYTHON}.{PATCH}": False,
    f">={PYTHON}.{PATCH},<4": True,
    f"{PYTHON}.{PATCH}": True,
    f"{PYTHON}.{PATCH + 1}": False,
    f"!={PYTHON}.0": PATCH != 0,
    PYTHON: True,
}


@pytest.mark.parametrize(
    "how", [["cpu"], ["cpu", "--", "bash", "look"], ["--here", "--", "bash", "look"]]
)
def test_the_measured_patch_release_decides_a_rule_on_python(offline, how):
    rules = {
        f"r{n}": {"reason": "r", "when": {"python": one}, "append": {"V": n}}
        for n, one in enumerate(PATCH_RULES)
    }
    offline.write("look", 'echo "$V"')
    offline.render(
        f"defaults: {{gpu: none, ctk: none}}\ninstall: bash look\nhotfixes: {json.dumps(rules)}"
    )
    assert offline.run("run", *how).out.split() == [
        str(n) for n, holds in enumerate(PATCH_RULES.values()) if holds
    ]


def test_a_patch_release_is_unknown_at_render_time(repo):
    text = "skips: {s: {reason: r, tests: t, when: {python: '<3.11.4'}}}\nexclude: [{python: '<3.9.2'}]"
    repo.matrix(text, "{python: [3.9, 3.10, 3.11, 3.12]}")
    assert [(row["python"], row["skips"]) for row in repo.rows()] == [
        ("3.10", ["s"]),
        ("3.11", []),
        ("3.12", []),
    ]
    assert "if the host says so" in repo.call("show", "py3.11").out
    assert "early-patch" in repo.call("check").out
