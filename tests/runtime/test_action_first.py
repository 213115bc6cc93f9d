"""`first` rows: the others wait for them."""

import pytest
import yaml
from support import builds, hosts
from support.act import act, checkout

WORKFLOW = "cimatrix-pull-request.yml"
ROWS = (
    "{gpu: l4, ctk: none, name: b}",
    "{gpu: l4, ctk: none, name: a, first: true}",
    "{gpu: l4, ctk: none, name: c, optional: true}",
    "{gpu: none, ctk: none}",
)


@pytest.fixture
def machine(host):
    return {name: value for name, value in host(**hosts.L4).items() if name != "LD_PRELOAD"}


def names(run):
    return [
        id.rpartition("-")[2]
        for id in sorted(run.results, key=lambda id: run.results[id]["started"])
    ]


def test_the_other_gpu_rows_start_after_it(tmp_path, wheels, machine):
    run = act(
        checkout(tmp_path).render("test: {unit: 'true'}", *ROWS), wheels, WORKFLOW, env=machine
    )
    assert run.jobs["gate"] == "success", run.log
    on_gpus = [name for name in names(run) if name != "cpu"]
    assert (on_gpus[0], len(on_gpus)) == ("a", 3)


def test_when_it_fails_no_other_gpu_row_starts(tmp_path, wheels, machine):
    repo = checkout(tmp_path).render("test: {unit: 'test \"$CIMATRIX_NAME\" != a'}", *ROWS)
    run = act(repo, wheels, WORKFLOW, env=machine)
    assert run.jobs["gate"] == "failure"
    assert sorted(names(run)) == ["a", "cpu"]
    assert f"1 first row did not pass: {repo.ids()[1]}. 1 row never started." in run.log


def test_nor_when_its_build_fails(tmp_path, wheels, machine):
    repo = checkout(tmp_path)
    machine |= builds.project(repo)
    repo.render(
        "builds: {b: {when: {name: a}, per: [], run: 'false'}}\ntest: {unit: 'true'}", *ROWS[:2]
    )
    run = act(repo, wheels, WORKFLOW, env=machine)
    assert list(run.results) == ["b-linux-amd64"]
    assert "2 rows never started" in run.log


def test_it_holds_in_its_own_tier_and_in_those_that_extend_it(repo):
    repo.render(
        "tiers: {a: [{gpu: t4, first: true}, {gpu: l4}], b: {extends: a}, c: [{gpu: [t4, l4]}]}"
    )
    assert [[row["first"] for row in repo.rows("--tier", tier)] for tier in "abc"] == [
        [True, False],
        [True, False],
        [False, False],
    ]
    jobs = yaml.safe_load(repo.read(".github/workflows/cimatrix.yml"))["jobs"]
    assert {id: job.get("needs") for id, job in jobs.items() if "rows" in id} == {
        "first-rows": "plan",
        "later-rows": ["plan", "first-rows"],
        "rows": "plan",
    }


def test_a_first_cover_has_rows_of_its_own_whatever_the_other_entries_hold(repo):
    repo.render("", "{gpu: [t4, l4, h100]}", "{gpu: [t4, l4], cover: each, first: true}")
    assert [row["gpu"] for row in repo.rows() if row["first"]] == ["t4", "l4"]
    repo.call("render", "--check")


def test_for_a_fork_no_gpu_row_starts_if_the_first_cannot(repo):
    runners = "runners: [{when: {gpu: t4}, runs-on: kept}, {runs-on: thrown-away, forks: allow}]"
    repo.render(runners, "{gpu: t4, first: true}", "{gpu: [l4, none]}")
    event = repo.write(
        "../event.json", '{"pull_request": {"head": {}}, "repository": {"full_name": "o/r"}}'
    )
    planned = repo.call("plan", env={"GITHUB_EVENT_PATH": str(event)}).json()
    assert [item["gpu"] for item in planned["include"]] == ["none"]


def test_shrink_keeps_it(repo):
    repo.matrix(
        "",
        "{gpu: t4, python: 3.11, first: true}",
        "{gpu: [t4, l4], python: [3.11, 3.12], ctk: [12.6, 12.9]}",
    )
    rows = repo.call("shrink", "--format", "json").json()
    assert [(row["gpu"], row["python"], row["ctk"]) for row in rows if row["first"]] == [
        ("t4", "3.11", "12.9")
    ]
    assert len(rows) == 4
    assert repo.call("shrink").out.count("first: true") == 1


def test_a_custom_axis_of_that_name_keeps_its_meaning(repo):
    repo.render("custom: {first: [x, 'true']}", "{first: all}")
    assert [row["first"] for row in repo.rows()] == ["x", "true"]
    assert "first-rows" not in repo.read(".github/workflows/cimatrix.yml")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{first: 1st}", "`first` takes true or false, not '1st'"),
        ("{first: []}", "`first` takes true or false"),
        ("{first: {a: b}}", "`first` takes one value"),
        ("{first: true, optional: true}", "an optional row cannot be `first`"),
        ("{frist: true}", "did you mean 'first'"),
    ],
)
def test_bad_input(repo, row, message):
    assert message in repo.refusal("", row)
