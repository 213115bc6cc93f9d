"""Secrets and permissions reach the jobs that use them, and no others."""

import pytest
import yaml

MATRIX = """
tiers:
  pull-request: [{gpu: none}]
  nightly: {rows: [{gpu: l4}], on: [workflow_call]}
runners:
  - {when: {gpu: none}, runs-on: ubuntu-24.04}
  - runs-on: gpu
    container:
      image: ghcr.io/us/private:1
      env: {LICENCE: "${{ secrets.LICENCE }}"}
      credentials: {username: us, password: "${{ secrets['PULL'] }}"}
workflow:
  secrets: [GITHUB_TOKEN, HUB]
  checkout: {submodules: recursive, ssh-key: "${{ secrets.DEPLOY }}"}
  setup:
    - {run: echo "secrets.NOT_ONE", env: {A: "${{ 'secrets.NOR_THIS' }}", B: "${{ secrets.hub }}"}}
  after:
    - {when: {gpu: l4}, uses: a/b@v1, with: {token: "${{ secrets.UPLOAD || secrets.GITHUB_TOKEN }}"}}
"""


def load(repo, name=""):
    return yaml.safe_load(repo.read(f".github/workflows/cimatrix{name}.yml"))


def test_a_tier_passes_the_secrets_that_its_rows_use(repo):
    repo.render(MATRIX)
    every = {"HUB", "DEPLOY", "UPLOAD", "LICENCE", "PULL"}
    assert set(load(repo)[True]["workflow_call"]["secrets"]) == every
    assert set(load(repo, "-nightly")["jobs"]["cimatrix"]["secrets"]) == every
    assert set(load(repo, "-nightly")[True]["workflow_call"]["secrets"]) == every
    assert load(repo, "-pull-request")["jobs"]["cimatrix"]["secrets"] == {
        "HUB": "${{ secrets.HUB }}",
        "DEPLOY": "${{ secrets.DEPLOY }}",
    }


def test_the_rows_commands_get_only_the_listed_secrets(repo):
    steps = load(repo.render(MATRIX))["jobs"]["rows"]["steps"]
    [run] = [step for step in steps if step.get("name") == "Run the row"]
    assert list(run["env"]) == ["GITHUB_TOKEN", "HUB"]


def test_only_a_job_with_an_image_from_ghcr_may_read_packages(repo):
    jobs = load(repo.render(MATRIX))["jobs"]
    reading = {"contents": "read", "packages": "read"}
    assert [
        (job["permissions"], "container" in job) for job in jobs.values() if "permissions" in job
    ] == [(reading, True)]
    assert load(repo, "-pull-request")["jobs"]["cimatrix"]["permissions"] == reading


def test_permissions_are_for_the_rows_and_their_callers(repo):
    jobs = load(repo.render("workflow: {permissions: {id-token: write}}"))["jobs"]
    wanted = {"contents": "read", "id-token": "write"}
    assert [jobs[job].get("permissions") for job in ("plan", "rows", "gate")] == [
        None,
        wanted,
        None,
    ]
    assert load(repo, "-pull-request")["jobs"]["cimatrix"]["permissions"] == wanted


def test_setup_comes_ahead_of_the_checkout_and_only_rows_fetch_submodules(repo):
    jobs = load(repo.render(MATRIX))["jobs"]
    setup, checkout, *_ = jobs["rows"]["steps"]
    assert setup["run"] == 'echo "secrets.NOT_ONE"'
    shared = {"persist-credentials": False, "ssh-key": "${{ secrets.DEPLOY }}"}
    assert checkout["with"] == shared | {"submodules": "recursive"}
    assert [jobs[job]["steps"][0]["with"] for job in ("plan", "gate")] == [shared, shared]


def test_called_tiers_do_not_cancel_each_other(repo):
    repo.render(MATRIX)
    groups = {load(repo, tier)["concurrency"]["group"] for tier in ("-nightly", "-pull-request")}
    assert len(groups) == 2
    assert list(load(repo, "-nightly")[True]["workflow_call"]["inputs"]) == ["where", "without"]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("workflow: {secrets: [GITHUB_PAT]}", "no secret can be named GITHUB_PAT"),
        (
            "workflow: {after: [{run: x, env: {A: '${{ toJSON(secrets) }}'}}]}",
            "only where it is named",
        ),
        ("workflow: {after: [{run: x, if: secrets.A != ''}]}", "no secret in `if`"),
        ("workflow: {setup: [{uses: ./mine}]}", "not there before the checkout"),
        ("workflow: {checkout: {ref: '${{ matrix.id }}'}}", "they have no matrix"),
        ("workflow: {permissions: {models: write}}", "either read or none"),
        ("tiers: {a: {rows: [{}], if: '${{ a }} && ${{ b }}'}}", "always true"),
        ("workflow: {checkout: {path: src}}", "the workspace itself"),
        ("workflow: {checkout: {submodule: true}}", "did you mean 'submodules'"),
        ("workflow: {checkout: {lfs: [a]}}", "takes one value"),
        ("workflow: {permissions: {contents: none}}", "has to read the contents"),
        ("workflow: {permissions: {package: read}}", "packages"),
        ("runners: [{runs-on: a, container: 'a:${{ secrets.TAG }}'}]", "no secret in `image`"),
        (
            "runners: [{runs-on: a, container: {image: a, credentials: {username: b}}}]",
            "both a username",
        ),
    ],
)
def test_what_github_would_refuse_is_refused(repo, text, why):
    said = repo.refusal(text)
    assert why in said
    assert "matrix.yml:3:" in said
