"""Which skips and hot-fixes a host's facts select."""

import pytest
from support import ROOT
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
