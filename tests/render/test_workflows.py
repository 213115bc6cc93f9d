"""What the workflows and the action hold."""

import shutil
import sys

import yaml
from support import ROOT

WORKFLOW = ".github/workflows/cimatrix.yml"


def test_steps_and_triggers_pass_through_as_written(repo):
    repo.render("""
        tiers: {t: {rows: [{}], on: {push: {branches: [main]}, workflow_dispatch: {inputs: {mine: {type: boolean}}}}}, u: {extends: t, on: false}}
        workflow:
          max-parallel: 2
          after:
            - {uses: a/b@v1, if: "${{ failure() }}", unless: {os: wsl}, timeout-minutes: 5, with: {python: 3.10, on: true, text: "true"}}
    """)
    job = yaml.safe_load(repo.read(WORKFLOW))["jobs"]["rows"]
    assert job["strategy"]["max-parallel"] == 2
    assert job["steps"][-2] == {
        "uses": "a/b@v1",
        "if": "contains(matrix.steps, 'after-1') && (failure())",
        "timeout-minutes": 5,
        "with": {"python": "3.10", "on": True, "text": "true"},
    }
    on = yaml.safe_load(repo.read(".github/workflows/cimatrix-t.yml"))[True]
    assert (on["push"], list(on["workflow_dispatch"]["inputs"])) == (
        {"branches": ["main"]},
        ["mine", "where", "without"],
    )
    assert ".github/workflows/cimatrix-u.yml" not in repo.files()


def test_no_script_holds_an_expression(repo):
    shutil.copy(ROOT / "docs/examples/pytorch-extension/matrix.yml", repo.path)
    repo.render()
    steps = yaml.safe_load(repo.read(".github/actions/cimatrix/action.yml"))["runs"]["steps"]
    steps += [
        step
        for job in yaml.safe_load(repo.read(WORKFLOW))["jobs"].values()
        for step in job["steps"]
    ]
    assert {"${{" in step["run"] for step in steps if "run" in step} == {False}


def test_the_repositorys_own_action_is_rendered_from_the_template(repo):
    script = repo.write(
        "scripts/render_action.py", (ROOT / "scripts/render_action.py").read_bytes()
    )
    own = repo.write("action.yml", (ROOT / "action.yml").read_bytes())
    repo.start(sys.executable, script, "--check")
    own.write_text(own.read_text().replace("plan, env", "plan"))
    assert "stale" in repo.start(sys.executable, script, "--check", code=1).err
    repo.start(sys.executable, script)
    assert "plan, env" in own.read_text()


def test_rows_wait_only_for_their_own_platforms_builds(repo):
    repo.render(
        """
        builds:
          sdist: {run: x, per: [], portable: true, when: {build: wheel}}
          wheel: {run: x, needs: sdist, timeout-minutes: 200, unless: {gpu: none}}
        workflow: {max-parallel: 2}
        """,
        "{os: [linux, wsl, windows]}",
        "{gpu: none}",
        "{arch: arm64, optional: true}",
    )
    jobs = yaml.safe_load(repo.read(WORKFLOW))["jobs"]
    assert {name: job.get("needs") for name, job in jobs.items() if "rows" in name} == {
        "rows": "plan",
        "rows-linux-amd64": ["plan", "build-sdist-any", "build-wheel-linux-amd64"],
        "rows-windows-amd64": ["plan", "build-sdist-any", "build-wheel-windows-amd64"],
        "optional-rows-linux-arm64": [
            "plan",
            "build-sdist-any",
            "optional-build-wheel-linux-arm64",
        ],
    }
    assert set(jobs["gate"]["needs"]) == {name for name in jobs if "optional" not in name} - {
        "gate"
    }
    build = jobs["build-wheel-windows-amd64"]
    assert (build["timeout-minutes"], build["strategy"].get("max-parallel")) == (200, None)
