"""The rendered workflows, executed."""

import re
import shutil

import pytest
from support import PYTHON, ROOT, docs, hosts
from support import wheels as wheel_maker
from support.act import act, checkout

MATRIX = """
axes: {ctk: [12.6, 12.9], python: [THIS_PYTHON]}
install:
  - pip install . pytest
test:
  unit: pytest tests
skips:
  old-toolkit: {reason: Needs 12.9., when: {ctk: "<12.9"}, tests: [tests/test_new.py]}
  known-bug: {reason: Not mended yet., when: {ctk: 12.9}, tests: ["tests/test_row.py::test_bug"], expect: fail}
hotfixes:
  flag: {reason: A flag., when: {ctk: 12.6}, append: {CPPFLAGS: "-DFIX='$(id)'"}}
"""
TESTS = """
import os
from importlib.metadata import version
import sample

def test_pins():
    assert version("nvidia-cuda-nvrtc-cu12").startswith(os.environ["CIMATRIX_CTK_MINOR"])
    assert sample.NVRTC.startswith(os.environ["CIMATRIX_CTK_MINOR"])

def test_hotfix():
    expected = "-DFIX='$(id)'" if os.environ["CIMATRIX_CTK"] == "12.6" else None
    assert sample.FLAGS == os.environ.get("CPPFLAGS") == expected

def test_bug():
    assert os.environ["CIMATRIX_CTK"] == "12.6" or os.environ.get("MENDED")
"""
OLD, NEW = (f"linux-amd64-py{PYTHON}-ctk{ctk}-wheels" for ctk in ("12.6", "12.9"))
FORK = {
    "pull_request": {
        "number": 7,
        "head": {"repo": {"full_name": "them/x"}},
        "base": {"repo": {"full_name": "us/x"}},
    }
}


@pytest.fixture
def repo(tmp_path):
    repo = checkout(tmp_path)
    wheel_maker.sample_project(repo)
    repo.write("tests/test_row.py", TESTS)
    repo.write("tests/conftest.py", hosts.USE_GPU)
    repo.write(
        "tests/test_new.py",
        "import os\nassert os.environ['CIMATRIX_CTK'] == '12.9'\ndef test_new(): pass\n",
    )
    return repo


@pytest.fixture
def gpu(host):
    # The preloaded stand-in is only for looking like another system.
    return {name: value for name, value in host(**hosts.L4).items() if name != "LD_PRELOAD"}


def test_rows_get_their_pins_rules_and_steps(repo, wheels, gpu):
    steps = """
workflow:
  before:
    - {when: {ctk: 12.6}, run: 'echo "before $CIMATRIX_ROW has $CPPFLAGS"'}
  after:
    - run: '"$CIMATRIX_VENV/bin/python" -c "import sample; print(''after'', sample.NVRTC)"'
"""
    run = act(repo.render(MATRIX + steps), wheels, "cimatrix-pull-request.yml", env=gpu)
    assert (run.code, run.jobs.get("gate")) == (0, "success"), run.log
    assert "gate (pull-request)" in run.names
    assert [run.results[row]["packages"]["nvidia-cuda-nvrtc-cu12"] for row in (OLD, NEW)] == [
        "12.6.85",
        "12.9.86",
    ]
    assert run.results[OLD]["suites"]["unit"]["tests"]["skipped"] == ["tests/test_new.py"]
    assert run.results[NEW]["suites"]["unit"]["tests"]["xfailed"] == ["tests/test_row.py::test_bug"]
    assert f"before {OLD} has -DFIX='$(id)'\n" in run.log
    assert f"before {NEW}" not in run.log
    assert "after 12.9.86" in run.log


def test_an_expected_failure_that_passes_turns_the_row_and_the_gate_red(repo, wheels, gpu):
    run = act(repo.render(MATRIX), wheels, "cimatrix-pull-request.yml", env=gpu | {"MENDED": "1"})
    assert [run.results[row]["status"] for row in (OLD, NEW)] == ["passed", "failed"], run.log
    assert run.jobs["gate"] == "failure"
    assert f"cimatrix run {NEW}" in run.log
    again = act(repo, wheels, "cimatrix-pull-request.yml", env=gpu)
    assert (again.code, again.jobs["gate"]) == (0, "success"), (
        "a new attempt replaces the red result"
    )


@pytest.mark.parametrize(
    ("text", "env", "why"),
    [
        ("", {"STANDIN_LOSE": "12.9"}, "no result"),
        ("workflow: {after: [{run: exit 1}]}", {}, "job rows ended as 'failure'"),
    ],
)
def test_the_gate_needs_every_result_and_every_job(repo, wheels, text, env, why):
    run = act(
        repo.render(
            f"defaults: {{gpu: none}}\ninstall: pip install nvidia-cuda-nvrtc-cu12\n{text}"
        ),
        wheels,
        "cimatrix-pull-request.yml",
        env=env,
    )
    assert run.jobs["gate"] == "failure"
    assert why in run.log


def test_the_gate_does_not_wait_for_an_optional_row(repo, wheels):
    repo.render(
        "defaults: {gpu: none, ctk: none}\ninstall: 'test -z \"$CIMATRIX_NAME\"'",
        "{}",
        "{name: bad, optional: true}",
    )
    run = act(repo, wheels, "cimatrix-pull-request.yml")
    assert (run.jobs["optional-rows"], run.jobs["gate"]) == ("failure", "success"), run.log


@pytest.mark.parametrize("forks", ["deny", "allow"])
def test_a_fork(repo, wheels, gpu, forks):
    repo.render(
        f"defaults: {{ctk: none}}\ntest: {{unit: 'true'}}\nworkflow: {{forks: {forks}}}",
        "{gpu: [none, any]}",
    )
    run = act(repo, wheels, "cimatrix-pull-request.yml", payload=FORK, env=gpu)
    assert len(run.results) == {"deny": 1, "allow": 2}[forks], run.log
    assert run.jobs["gate"] == {"deny": "failure", "allow": "success"}[forks]
    assert ("gh pr create --head pull-request/" in run.log) == (forks == "deny")


@pytest.mark.parametrize(
    "inputs", [{"where": "ctk=12.6"}, {"without": "old-toolkit,known-bug", "where": ""}]
)
def test_a_partial_run_reports_under_another_name(repo, wheels, gpu, inputs):
    repo.render(MATRIX.replace("pytest tests", "pytest tests/test_row.py -k pins"))
    run = act(
        repo, wheels, "cimatrix-pull-request.yml", "workflow_dispatch", {"inputs": inputs}, gpu
    )
    assert run.jobs["gate"] == "success", run.log
    assert len(run.results) == (1 if inputs["where"] else 2)
    assert "partial run (pull-request)" in run.names
    assert "gate (pull-request)" not in run.names


def test_the_action_at_the_root_of_cimatrix_itself(repo, wheels):
    shutil.copy(ROOT / "action.yml", repo.path)
    shutil.copytree(ROOT / "cimatrix", repo.path / "cimatrix")
    repo.render("defaults: {gpu: none, ctk: none}\nworkflow: {action: ./}")
    run = act(repo, wheels, "cimatrix-pull-request.yml")
    assert (run.code, run.jobs["gate"], len(run.results)) == (0, "success", 1), run.log
    assert not (repo.path / ".github/actions").exists()


def from_page(repo, page):
    repo.write("matrix.yml", docs.named(page, "matrix.yml").replace("3.12", PYTHON))
    repo.write("tests/test_new.py", "")
    repo.write("tests/test_row.py", "import sample\ndef test_it(): pass\n")
    repo.render()
    return repo.write(".github/workflows/ci.yml", docs.named(page, ".github/workflows/ci.yml"))


def test_called_from_a_pipeline_with_an_artifact_and_a_secret(repo, wheels, gpu):
    from_page(repo, "docs/own-pipeline.md")
    wheel_maker.write(
        repo.path / "built",
        "sample",
        "2.0",
        ["nvidia-cuda-nvrtc-cu12"],
        {"sample.py": "BUILT = True"},
    )
    repo.write("ci/build.sh", 'cp -R built "$1"')
    repo.write(
        "tests/test_row.py",
        "import os, sample\ndef test_it(): assert sample.BUILT and os.environ['SAMPLE_TOKEN'][:6] == 'a-made'\n",
    )
    run = act(repo, wheels, "ci.yml", env=gpu)
    assert run.code == 0, run.log
    assert "The verdict is passed." in run.log


def test_in_a_workflow_of_ones_own(repo, wheels, gpu):
    workflow = from_page(repo, "docs/own-workflow.md")
    run = act(repo, wheels, "ci.yml", env=gpu)
    assert (run.code, run.jobs["gate"], sorted(run.results)) == (0, "success", [OLD, NEW]), run.log
    fork = act(repo, wheels, "ci.yml", payload=FORK, env=gpu)
    assert fork.jobs["gate"] == "failure"
    assert fork.jobs.get("test", "skipped") == "skipped"
    workflow.write_text(
        workflow.read_text().replace(
            "          jobs:", "          where: ctk=12.6\n          jobs:"
        )
    )
    filtered = act(repo, wheels, "ci.yml", env=gpu)
    assert filtered.jobs["gate"] == "failure"
    assert "cannot pass as the required check" in filtered.log


def test_setting_up_verifying_and_running_as_separate_steps(repo, wheels, gpu):
    workflow = from_page(repo, "docs/own-workflow.md")
    row = 'row: "${{ matrix.id }}"'
    steps = f"""with: {{command: env, {row}}}
      - run: uv venv -q -p {PYTHON} mine && uv pip install -q -p mine . pytest && echo "$PWD/mine/bin" >> "$GITHUB_PATH"
      - uses: ./.github/actions/cimatrix
        with: {{command: verify, {row}}}
      - uses: ./.github/actions/cimatrix
        with: {{command: run, run: pytest tests, {row}}}
      - uses: ./.github/actions/cimatrix
        with: {{command: run, run: echo upload, {row}}}"""
    workflow.write_text(
        re.sub(r"with: \{command: run, tier: pull-request, row: .*", steps, workflow.read_text())
    )
    run = act(repo, wheels, "ci.yml", env=gpu)
    assert (run.code, run.jobs.get("gate")) == (0, "success"), run.log
    assert f"this is {OLD}" in run.log
    assert run.results[OLD]["packages"]["nvidia-cuda-nvrtc-cu12"] == "12.6.85"
    assert "1 passed" in run.log.rpartition("pull-request: passed")[2], (
        "a later command adds to the first"
    )
