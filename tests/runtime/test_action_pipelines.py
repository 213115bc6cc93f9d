"""Several attempts, several calls and failed jobs in one workflow run, executed."""

import json
import random

import pytest
from support import PYTHON
from support import wheels as wheel_maker
from support.act import act, checkout

from cimatrix.runtime.report.github import unmaskable

CPU = "defaults: {gpu: none, ctk: none}\n"
CALL = "uses: ./.github/workflows/cimatrix.yml"


@pytest.fixture
def repo(tmp_path):
    repo = checkout(tmp_path)
    wheel_maker.sample_project(repo)
    return repo


def artifacts(repo):
    return sorted(folder.name for folder in (repo.path.parent / "act/store").iterdir())


def test_two_calls_of_a_tier_keep_their_results_and_builds_apart(repo, wheels):
    builds = """builds: {note: {per: [], portable: true, run: 'echo $RANDOM$RANDOM > "$CIMATRIX_OUT/n"'}}"""
    repo.render(CPU + builds)
    call = f"{CALL}, with: {{tier: pull-request}}"
    jobs = f"jobs:\n  one: {{{call}}}\n  two: {{needs: one, {call}}}\n"
    repo.write(".github/workflows/ci.yml", f"name: ci\non: pull_request\n{jobs}")
    run = act(repo, wheels, "ci.yml")
    assert run.code == 0, run.log
    assert len(artifacts(repo)) == 6, "a build, its result and a row's result for each call"


def test_no_row_starts_after_a_failed_job_of_the_pipeline(repo, wheels):
    repo.render(CPU)
    pipeline = f"""
        name: ci
        on: pull_request
        jobs:
          build: {{runs-on: ubuntu-24.04, steps: [{{run: exit 1}}]}}
          test:
            needs: build
            if: always()
            {CALL}
            with: {{tier: pull-request, jobs: "${{{{ join(needs.*.result, ' ') }}}}"}}
    """
    repo.write(".github/workflows/ci.yml", pipeline)
    run = act(repo, wheels, "ci.yml")
    assert "an earlier job ended as 'failure'" in run.log
    assert (run.jobs["gate"], run.results) == ("failure", {})


def test_each_attempt_has_an_artifact_of_its_own(repo, wheels):
    act(repo.render(CPU), wheels, "cimatrix-pull-request.yml", env={"GITHUB_RUN_ATTEMPT": "7"})
    [name] = artifacts(repo)
    assert name.endswith("-7")


def test_the_later_attempt_counts_whatever_the_machines_clocks_say(repo):
    repo.render(CPU + "test: {unit: 'test $GITHUB_RUN_ATTEMPT = 1'}")
    for attempt, code in ((2, 1), (1, 0)):
        env = {"GITHUB_RUN_ATTEMPT": str(attempt)}
        repo.run("run", "linux", "--results", f"results/{attempt}", env=env, code=code)
    assert "ended with status 1" in repo.call("gate", "results", code=1).out


def test_the_plan_holds_no_line_of_a_usual_secret():
    chance = random.Random(12)
    lines = ["{", "}", "},", "[", "]", "self-hosted", "linux", "true", "cuda"]
    for _ in range(200):
        texts = [
            "".join(chance.choices([*lines, '"', "\\", "\n", "é", "😀"], k=5)) for _ in range(3)
        ]
        value = {"rows": {"include": [{"runs-on": lines, "optional": True}]}}
        assert [line for line in lines if line in unmaskable(value)] == []
        assert json.loads(json.loads(unmaskable([value, texts]))) == [value, texts]


def pull_request(head):
    sides = {"head": {"repo": {"full_name": head}}, "base": {"repo": {"full_name": "us/x"}}}
    return {"pull_request": {"number": 7, **sides}}


@pytest.mark.parametrize(("head", "planned"), [("them/x", True), ("us/x", False)])
def test_a_forks_plan_and_gate_stay_off_self_hosted_machines(repo, wheels, head, planned):
    # act has no runner of this label, and skips a job that asks for it.
    repo.render(CPU + "workflow: {runs-on: 'our-machine-{run_id}'}")
    run = act(repo, wheels, "cimatrix-pull-request.yml", payload=pull_request(head))
    assert (run.jobs.get("gate") == "success") == planned, run.log
    assert ("our-machine-1" in run.log) != planned


def test_a_runner_may_take_forks(repo):
    runners = "runners: [{when: {gpu: l4}, runs-on: thrown-away, forks: allow}, {runs-on: kept}]"
    repo.render(runners, "{gpu: [l4, h100]}")
    event = repo.write("../event.json", json.dumps(pull_request("them/x")))
    started = repo.call("plan", env={"GITHUB_EVENT_PATH": str(event)}).json()["include"]
    assert [item["runs-on"] for item in started] == ["thrown-away"]


def test_the_gate_names_the_labels_that_a_row_waited_for(repo):
    repo.render("", "{gpu: l4, driver: latest}").write("results/none", "")
    said = repo.call("gate", "results", code=1).out
    assert (
        "waited for a runner with [self-hosted, linux, x64, gpu-l4, driver-latest]"
        in said.replace("\\", "")
    )


def test_steps_take_placeholders(repo, wheels):
    text = """
vars: [{set: {label: "it's {os}"}}]
workflow:
  setup:
    - env: {SAID: "py{python_nodot} {label} {run_id} {{os}} {other}"}
      run: echo "said $SAID."
"""
    run = act(
        repo.render(CPU + text), wheels, "cimatrix-pull-request.yml", env={"GITHUB_RUN_ID": "9"}
    )
    assert f"said py{PYTHON.replace('.', '')} it's linux 9 {{os}} {{other}}." in run.log, run.log
