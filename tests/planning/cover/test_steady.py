"""`cover` keeps what it can of the last render."""

import copy
import json
import random

import pytest
from support import ROOT
from support.models import as_matrix, pairs_of, random_model, valid_rows

ENTRY = "{{ctk: [12.6, 12.9, 13.0], python: [{}], gpu: [t4, l4], arch: [amd64, arm64], {}}}"
FOUR = "3.11, 3.12, 3.13, 3.14"


def rendered(repo, model, *options, goal="cover: pairs"):
    repo.write("matrix.yml", as_matrix(model, goal))
    shown = repo.ids()
    repo.call("render", *options)
    repo.call("render", "--check")
    assert options or repo.ids() == shown
    return set(repo.ids())


def with_a_value(model, axis, place):
    grown = copy.deepcopy(model)
    values = grown["axes"][axis]
    values.insert({"start": 0, "middle": len(values) // 2, "end": len(values)}[place], "new")
    return grown


@pytest.mark.parametrize("place", ["start", "middle", "end"])
@pytest.mark.parametrize("name", ["small", "rapids", "large"])
def test_a_new_value_keeps_three_quarters_of_the_rows(repo, samples, name, place):
    model = json.loads((samples / f"cover/{name}.json").read_text())
    before = rendered(repo, model)
    for axis in model["axes"]:
        repo.write("matrix.yml", as_matrix(with_a_value(model, axis, place), "cover: pairs"))
        assert len(before & set(repo.ids())) * 4 >= len(before) * 3, axis


@pytest.mark.parametrize("seed", range(12))
def test_any_edit_leaves_a_whole_cover_of_at_most_one_row_more(repo, seed):
    rng = random.Random(seed)
    model = random_model(seed)
    before = rendered(repo, model)
    axis, other = rng.sample(list(model["axes"]), 2)
    if seed % 3 == 0:
        model = with_a_value(model, axis, "middle")
    elif seed % 3 == 1:
        model["forbidden"].append({axis: "v1", other: "v1"})
    else:
        gone = model["axes"][axis].pop()
        model["forbidden"] = [rule for rule in model["forbidden"] if rule.get(axis) != gone]
    after = rendered(repo, model)
    rows = [{name: row[f"x_{name}"] for name in model["axes"]} for row in repo.rows()]
    assert pairs_of(rows) == pairs_of(valid_rows(model))
    fresh = rendered(repo, model, "--fresh")
    assert len(after) <= len(fresh) + 1
    assert len(before & after) >= len(before & fresh)


def test_a_new_python_only_adds_rows_and_fresh_starts_anew(repo):
    before = repo.render("", ENTRY.format(FOUR, "cover: pairs")).ids()
    after = repo.render("", ENTRY.format(f"3.10, {FOUR}", "cover: pairs")).ids()
    assert set(before) < set(after)
    repo.call("render", "--fresh")
    fresh = repo.ids()
    (repo.path / ".github/cimatrix/rows.json").unlink()
    assert repo.ids() == fresh != after


@pytest.mark.parametrize(("goal", "size"), [("cover: each", 8), ("budget: 9", 9)])
def test_asking_for_less_gives_fewer_rows(repo, goal, size):
    repo.render("", ENTRY.format(FOUR, "cover: pairs"))
    assert len(repo.render("", ENTRY.format(FOUR, goal)).ids()) == size
    repo.call("render", "--check")


def test_entries_that_overlap_keep_their_own_rows(repo):
    entries = (ENTRY.format(FOUR, "cover: each"), ENTRY.format(FOUR, "cover: pairs"))
    before = repo.render("", *entries).ids()
    assert repo.render("env: {A: b}", *entries).ids() == before


def test_a_plan_of_the_first_release_is_started_from_too(repo):
    stored = ROOT / "tests/stored/1"
    repo.write("matrix.yml", (stored / "matrix.yml").read_bytes() + b"# edited\n")
    repo.write(".github/cimatrix/rows.json", (stored / "rows.json").read_bytes())
    assert repo.ids() == [
        row["id"] for row in json.loads((stored / "rows.json").read_text())["rows"]
    ]


def test_a_damaged_plan_is_not(repo):
    before = repo.render("", ENTRY.format(FOUR, "cover: pairs")).ids()
    plan = repo.read(".github/cimatrix/rows.json")
    repo.write(".github/cimatrix/rows.json", plan.replace('"rows": [', '<<<<<<< HEAD\n"rows": ['))
    assert repo.render().ids() == before
