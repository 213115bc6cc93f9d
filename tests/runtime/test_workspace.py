"""Containers that run as root, wiped workspaces and images with no git."""

import os
import sys

import pytest
import yaml
from support import large_download, tool
from support import wheels as wheel_maker
from support.act import act, checkout

from cimatrix.runtime.plan.model import FIRST_UV

CPU = "defaults: {gpu: none, ctk: none}\n"
WORKFLOW = "cimatrix-pull-request.yml"
RUNNERS_USER = 1234


@pytest.fixture
def repo(tmp_path):
    repo = checkout(tmp_path)
    wheel_maker.sample_project(repo)
    return repo


@pytest.fixture
def root():
    if os.geteuid():
        pytest.skip("needs to be root, as in a container")


def test_a_root_container_gives_its_files_back_and_may_use_git(repo, wheels, root):
    text = f"""
        test: {{unit: 'mkdir -p left/behind; git init -q .; git status --short'}}
        workflow:
          setup: [{{run: 'chown {RUNNERS_USER} "$RUNNER_TEMP"'}}]
          before: [{{run: 'true'}}]
          checkout: {{clean: true}}
          after:
            - run: echo "root has $(find . "$RUNNER_TEMP" -user 0 | wc -l) files"
    """
    repo.render(CPU + text.replace("\n        ", "\n"))
    rendered = repo.path / ".github/workflows/cimatrix.yml"
    # act's checkout makes the workspace, where a real runner's user does.
    step = f"      - run: chown {RUNNERS_USER} .\n      - name: Set the row's variables"
    rendered.write_text(rendered.read_text().replace("      - name: Set the row's variables", step))
    run = act(repo, wheels, WORKFLOW)
    assert run.code == 0, run.log
    assert "root has 0 files" in run.log


def test_a_step_may_wipe_the_workspace(repo, wheels):
    repo.render(CPU + "workflow: {after: [{run: 'find . -mindepth 1 -delete'}]}")
    rendered = repo.path / ".github/workflows/cimatrix.yml"
    last = "      - run: test -s .github/actions/cimatrix/action.yml\n\n  # A skipped job"
    rendered.write_text(rendered.read_text().replace("\n  # A skipped job", last))
    assert "test -s" in rendered.read_text()
    run = act(repo, wheels, WORKFLOW)
    assert (run.code, run.jobs["gate"]) == (0, "success"), run.log


def test_a_runner_whose_python_is_gone_is_made_anew(repo, wheels):
    repo.render(CPU + """workflow: {before: [{run: 'rm "$CIMATRIX__RUNNER"'}]}""")
    run = act(repo, wheels, WORKFLOW)
    assert (run.code, run.jobs["gate"]) == (0, "success"), run.log


def test_a_job_in_a_container_tidies_up_however_it_ends(repo):
    repo.render("runners: [{runs-on: gpu, container: ubuntu}]")
    jobs = yaml.safe_load(repo.read(".github/workflows/cimatrix.yml"))["jobs"]
    [last] = [job["steps"][-1] for job in jobs.values() if "container" in job]
    assert (last["name"], last["if"]) == ("Tidy up", "always()")


def test_with_no_git_the_root_is_not_sought_outside_the_workspace(repo):
    repo.render(CPU)
    (repo.path.parent / ".git").mkdir()
    (repo.path / "deeper").mkdir()
    env = {"GITHUB_WORKSPACE": str(repo.path)}
    for folder in (".", "deeper"):
        assert repo.run("plan", env=env, cwd=folder).json()["include"]


@pytest.mark.parametrize(
    ("python", "required", "renewed"),
    [("3.14", ">=0.9,<0.15", False), ("3.15", ">=0.9", True), ("3.14", ">= 0.13", True)],
)
def test_a_row_that_the_first_uv_cannot_serve_gets_a_later_one(
    repo, tmp_path, python, required, renewed
):
    large_download("two releases of uv")
    online = repo.online()
    first = tmp_path / "first"
    repo.start(tool("uv"), "venv", "--python", sys.executable, first, env=online)
    repo.start(
        tool("uv"),
        "pip",
        "install",
        "-p",
        first,
        f"uv=={FIRST_UV}",
        "packaging",
        env=online | {"UV_OFFLINE": "0"},
    )
    repo.render(CPU, f"{{python: {python}}}")
    repo.write("uv.toml", f'required-version = "{required}"')
    action = repo.path / ".github/actions/cimatrix"
    added = repo.write("../path", "")
    job = {
        "PATH": str(first / "bin"),
        "UV_OFFLINE": "0",
        "CIMATRIX_INPUTS": '{"command": "run", "row": "linux"}',
        "GITHUB_ACTION_PATH": str(action),
        "GITHUB_WORKSPACE": str(repo.path),
        "GITHUB_PATH": str(added),
        "RUNNER_TEMP": str(tmp_path),
    }
    repo.start(first / "bin/python", action / "runtime", "prepare", env=online | job)
    folder = added.read_text().strip()
    assert bool(folder) == renewed
    if renewed:
        assert repo.start(f"{folder}/uv", "--version").out.startswith("uv 0.14.1")
