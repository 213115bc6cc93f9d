import pytest

SUITE = "test: {unit: pytest}\n"


@pytest.mark.parametrize("key", ["paths", "paths-ignore"])
def test_a_filter_on_paths_is_reported_at_its_place(repo, key):
    repo.matrix(
        SUITE + f"tiers:\n  a:\n    rows: [{{}}]\n    on:\n      pull_request:\n        {key}: [x]"
    )
    assert "matrix.yml:9:9: warning[pending-check]" in repo.call("check", "--strict", code=1).text


@pytest.mark.parametrize(
    ("tier", "reported"),
    [
        *(
            (f"{name}: [{{}}]", True)
            for name in ("pr", "weekly", "PR-gpu", "pullrequest", "nighlty")
        ),
        *((f"{name}: [{{}}]", False) for name in ("pull_request", "nightly", "gpu", "probe")),
        ("weekly: {rows: [{}], on: workflow_dispatch}", False),
        ("pr: {rows: [{}], on: false}", False),
    ],
)
def test_a_tier_that_looks_meant_to_have_a_trigger(repo, tier, reported):
    assert ("no-trigger" in repo.matrix(f"{SUITE}tiers: {{{tier}}}").call("check").text) == reported
