"""The rendered workflow with builds, executed."""

import pytest
from support import PYTHON, builds, docs, hosts
from support.act import act, checkout

WHEEL = f"wheel-linux-amd64-py{PYTHON}-ctk12.9"
WORKFLOW = "cimatrix-pull-request.yml"


@pytest.fixture
def repo(tmp_path):
    return checkout(tmp_path)


@pytest.fixture
def machine(repo, host):
    gpu = {name: value for name, value in host(**hosts.L4).items() if name != "LD_PRELOAD"}
    return gpu | builds.project(repo)


def test_builds_then_rows_then_the_gate(repo, wheels, machine):
    text = """
builds:
  part: {per: n, when: {build: tool}, run: 'echo "echo part $CIMATRIX_N" > "$CIMATRIX_OUT/$CIMATRIX_N"'}
  tool: {per: [], needs: part, run: 'cd "$CIMATRIX_OUT"; cat "$CIMATRIX_BUILDS"/part/* > .go; chmod +x .go'}
  nightly: {per: [], when: {name: late}, run: 'false'}
"""
    more = """
custom: {n: [1, 2]}
verify: '"$CIMATRIX_BUILDS/tool/.go"'
tiers: {pull-request: [{gpu: l4, n: all}], nightly: [{gpu: l4, n: 1, name: late}]}
workflow: {before: [{unless: {gpu: none}, run: 'echo before: "$CIMATRIX_BUILDS"/wheel/*'}]}
"""
    repo.render(builds.MATRIX.replace("\nbuilds:\n", text) + more)
    run = act(repo, wheels, WORKFLOW, env=machine | {"RUNNER_ENVIRONMENT": "github-hosted"})
    assert (run.code, run.jobs.get("gate")) == (0, "success"), run.log
    assert len(run.results) == 6
    assert "part 1\npart 2\n" in run.log
    assert "/wheel/demo-1.0-py3-none-any.whl\n" in run.log.partition("before: /")[2]
    assert run.log.count("cache/cimatrix as cimatrix-linux-amd64-ctk12.9-") == 1
    assert list(repo.path.parent.glob(f"act/store/{WHEEL}*/demo-1.0-py3-none-any.whl"))


def test_a_failed_build_names_itself_and_the_rows_that_never_started(repo, wheels, machine):
    repo.render(builds.MATRIX, "{gpu: l4}", "{gpu: none, ctk: none}")
    run = act(repo, wheels, WORKFLOW, env=machine | {"TARGETS": "90"})
    assert run.jobs["gate"] == "failure"
    assert f"1 build did not pass: {WHEEL}. 2 rows never started." in run.log
    assert run.jobs.get("rows-linux-amd64", "skipped") == "skipped"


def test_a_missing_artifact_is_a_red_row_that_says_so(repo, wheels, machine):
    repo.render(builds.MATRIX.replace("archs: tested", "per: []"), "{gpu: l4}")
    steps = repo.read(".github/actions/cimatrix/action.yml")
    repo.write(
        ".github/actions/cimatrix/action.yml",
        steps.replace("if: steps.prepare.outputs.built\n", "if: false\n"),
    )
    run = act(repo, wheels, WORKFLOW, env=machine)
    assert run.jobs["gate"] == "failure"
    assert "build wheel-linux-amd64 is missing from" in run.log.rpartition("Red rows")[2]


def test_in_a_workflow_of_ones_own(repo, wheels, machine):
    page = "docs/own-workflow.md"
    repo.render(builds.MATRIX + "workflow: false", "{gpu: l4}")
    repo.write(".github/workflows/ci.yml", docs.named(page, ".github/workflows/ci.yml"))
    run = act(repo, wheels, "ci.yml", env=machine)
    assert (run.code, run.jobs.get("gate"), len(run.results)) == (0, "success", 2), run.log
