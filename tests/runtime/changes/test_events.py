"""What each of GitHub's events has changed: through `plan`, and through the workflow under act."""

import json

import pytest
from support.act import act, checkout
from support.history import History

WORKFLOW = "cimatrix-pull-request.yml"
NEW = "0" * 40


@pytest.fixture
def history(repo):
    return History(repo)


def packages(repo, name, event):
    file = repo.write("../event.json", json.dumps(event))
    done = repo.run("plan", env={"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(file)})
    return "".join(item["package"] for item in done.json()["include"])


def test_a_pull_request_needs_only_the_parents_of_its_merge(repo, history):
    history.commit("a/code.py")
    history.commit("README.md")
    history.git("checkout", "main")
    history.commit("b/code.py")
    event = history.pull_request()
    history.cut_at("HEAD^1")
    assert packages(repo, "pull_request", event) == "a"


def test_a_head_that_merged_the_base_is_not_taken_for_githubs_merge(repo, history):
    history.commit("a/code.py")
    history.git("checkout", "main")
    history.base = history.commit("README.md")
    history.git("checkout", "topic")
    history.git("merge", "main")
    event = history.pull_request()
    history.git("checkout", "topic")
    assert packages(repo, "pull_request", event) == "a"


def test_the_merge_queue_counts_the_entries_ahead_too(repo, history):
    ahead = history.commit("b/code.py")
    history.commit("README.md")
    event = {"merge_group": {"base_ref": "refs/heads/main", "base_sha": ahead}}
    assert packages(repo, "merge_group", event) == "b"


def test_a_push_counts_all_that_its_branch_has_changed(repo, history):
    before = history.commit("a/code.py")
    history.commit("README.md")
    assert packages(repo, "push", history.push(before)) == "a"
    assert packages(repo, "push", history.push(NEW, "refs/heads/pull-request/7")) == "a"


def test_what_is_never_narrowed_and_what_is_in_doubt(repo, history):
    assert packages(repo, "push", history.push(history.base)) == "ab"  # nothing has changed
    history.commit("README.md")
    assert packages(repo, "push", history.push(history.base)) == ""
    for name, event in [
        ("push", history.push(history.base, "refs/heads/main")),
        ("push", history.push(history.base, "refs/tags/v1")),
        ("push", history.push(NEW)),
        ("push", history.push("1" * 40)),
        ("push", {}),
        ("merge_group", {"merge_group": {"base_ref": "refs/heads/gone"}}),
        ("schedule", history.push(history.base)),
        ("workflow_dispatch", history.push(history.base)),
    ]:
        assert packages(repo, name, event) == "ab", (name, event)


def test_a_damaged_event_is_named(repo, history):
    env = {"GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": str(repo.write("../event.json", "{"))}
    assert "event.json: error: GitHub's event is not JSON" in repo.run("plan", env=env, code=2).err


class TestUnderAct:
    @pytest.fixture
    def repo(self, tmp_path):
        return checkout(tmp_path)

    def ran(self, run):
        assert (run.code, run.jobs["gate"]) == (0, "success"), run.log
        return sorted(
            name for id, result in run.results.items() for name in result["suites"] or [id]
        )

    def test_a_change_to_the_docs_starts_no_row(self, repo, history, wheels):
        history.commit("docs/page.md")
        run = act(repo, wheels, WORKFLOW, payload=history.pull_request())
        assert self.ran(run) == []
        assert "This change needs no row" in run.log
        assert "Only ignored files have changed: docs/page.md." in run.log.rpartition("passed")[2]

    def test_one_package_gets_its_suites_and_builds_alone(self, repo, history, wheels):
        history.commit("b/code.py")
        assert self.ran(act(repo, wheels, WORKFLOW, payload=history.pull_request())) == [
            "b",
            "b-linux-amd64",
        ]

    @pytest.mark.parametrize(
        "doubt", ["no suite's paths claim setup.py", "the branch is new", "the history is shallow"]
    )
    def test_doubt_runs_everything(self, repo, history, wheels, doubt):
        history.commit("setup.py" if "setup.py" in doubt else "README.md")
        name, event = (
            ("push", history.push(NEW))
            if "new" in doubt
            else ("pull_request", history.pull_request())
        )
        if "shallow" in doubt:
            history.cut_at("HEAD")
        run = act(repo, wheels, WORKFLOW, name, event)
        assert self.ran(run) == ["a", "a-linux-amd64", "b", "b-linux-amd64", "slow-b"]
        assert f"Everything runs, since {doubt}." in run.log
