"""`timeout-minutes`, on a command and on an entry."""

import pytest
import yaml
from support import hosts

CPU = "defaults: {gpu: none, ctk: none}\n"


@pytest.mark.parametrize("gpu", ["none", "l4"])
def test_a_suite_that_hangs_is_red_and_the_next_one_runs(offline, host, gpu):
    offline.write(
        "test_it.py", "import time\ndef test_quick(): pass\ndef test_hangs(): time.sleep(150)"
    )
    suites = "test: {slow: {run: pytest, timeout-minutes: 0.15}, next: echo next ran}"
    offline.render(
        f"{CPU.replace('gpu: none', f'gpu: {gpu}')}install: uv pip install pytest\n{suites}"
    )
    done = offline.run("run", "linux", "--results", "results", code=1, env=host(**hosts.L4))
    assert "next ran" in done.out
    assert offline.result()["problems"] == [
        "suite slow: it was stopped while running test_it.py::test_hangs, at its limit of 0.15 minutes"
    ]


def test_an_install_that_hangs(offline):
    offline.render(CPU + "install: [{run: sleep 150, timeout-minutes: 0.005}]")
    assert (
        "the install passed its limit of 0.005 minutes" in offline.run("run", "linux", code=1).err
    )


def test_an_entrys_limit_is_its_jobs_and_the_longest_counts(repo):
    rows = ["{gpu: l4, timeout-minutes: 200}", "{gpu: [l4, t4], timeout-minutes: 5}", "{gpu: h100}"]
    repo.render("", *rows)
    items = repo.call("plan").json()["include"]
    assert [item.get("timeout-minutes") for item in items] == [200, 5, None]
    job = yaml.safe_load(repo.read(".github/workflows/cimatrix.yml"))["jobs"]["rows"]
    assert job["timeout-minutes"] == "${{ matrix.timeout-minutes || 60 }}"
    assert "timeout-minutes: 200" in repo.call("shrink", "--tier", "pull-request").out
    repo.render("", "{timeout-minutes: 5}", "{}")
    assert repo.call("plan").json()["include"][0]["timeout-minutes"] == 60
