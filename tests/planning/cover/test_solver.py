"""`cover` and `budget`, checked by brute force."""

import json
import random
from itertools import combinations, product

import pytest
from support.models import as_matrix, by_covertable, pairs_of, random_model, valid_rows, wide_model

from cimatrix.planning.resolver import Resolver


def solved(repo, model, goal="cover: pairs"):
    repo.write("matrix.yml", as_matrix(model, goal).encode())
    return [{axis: row[f"x_{axis}"] for axis in model["axes"]} for row in repo.rows()]


@pytest.mark.parametrize("seed", range(100, 112))
def test_pairs_are_valid_complete_and_no_more_than_covertables(repo, seed):
    model = random_model(seed)
    rows, valid = solved(repo, model), valid_rows(model)
    assert all(row in valid for row in rows)
    assert pairs_of(rows) == pairs_of(valid)
    assert len(rows) <= len(by_covertable(model))


def test_a_wide_model_is_searched_long_enough_to_stay_small(repo):
    assert len(solved(repo, wide_model(16))) <= 58  # covertable needs 73


@pytest.mark.parametrize("seed", range(6))
def test_groups_and_each(repo, seed):
    model = random_model(seed)
    valid, group = valid_rows(model), random.Random(seed).sample(list(model["axes"]), 3)

    def held(rows, *groups):
        return {
            tuple((axis, row[axis]) for axis in one)
            for row in rows
            for one in (*groups, *([axis] for axis in row))
        }

    rows = solved(repo, model, f"cover: [{json.dumps([f'x_{axis}' for axis in group])}]")
    assert all(row in valid for row in rows)
    assert held(rows, group) == held(valid, group)
    assert held(solved(repo, model, "cover: each")) == held(valid)


FIELDS = {
    "ctk": ["12.0", "12.2", "12.9", "13.0", "13.4", "none"],
    "python": ["3.10", "3.14t"],
    "os": ["linux", "windows"],
    "arch": ["amd64", "arm64"],
    "gpu": ["v100", "l4", "b200", "gh200", "none", "orin"],
    "driver": ["any", "earliest", "latest", "535"],
    "toolkit": ["wheels", "system"],
    "compat": ["true", "false"],
}
FLEETS = [
    "",
    "exclude: [{free-threaded: true, os: windows}, {toolkit: system, ctk: '<12.5'}]",
    "runners: [{when: {os: windows, gpu: l4}, runs-on: w}, {when: {python: 3.10}, runs-on: old, driver: 550}, {when: {os: linux}, runs-on: l}]",
    "runners: [{runs-on: a, driver: 580}]\nexclude: [{ptx-jit: false}]\ndefaults: {jetpack: 6.2, gpu: l4}",
]


@pytest.mark.parametrize("seed", range(24))
def test_cover_keeps_the_pairs_of_the_whole_product_under_the_catalog(repo, seed):
    rng = random.Random(seed)
    fields = {
        name: rng.sample(FIELDS[name], rng.randint(2, min(4, len(FIELDS[name]))))
        for name in rng.sample(list(FIELDS), 5)
    }
    text = FLEETS[seed % 4]

    def rows(more):
        done = repo.matrix(text, json.dumps(fields | more)).call(
            "show", "--format", "json", code=None
        )
        return {row["id"]: row for row in done.json()} if done.code == 0 else {}

    whole, kept = rows({}), rows({"cover": "pairs"})
    assert kept.keys() <= whole.keys()
    assert pairs_of(kept.values(), fields) == pairs_of(whole.values(), fields)


def test_rows_already_in_the_tier_count_wherever_they_stand(repo):
    cover = "{ctk: [12.6, 12.9], python: [3.11, 3.12], cover: pairs}"
    assert len(repo.matrix("", cover, "{ctk: 12.6.3, python: 3.11, gpu: t4}").rows()) == 4
    assert (
        len(repo.matrix("", cover, "{ctk: 12.6, python: 3.11, gpu: t4, optional: true}").rows())
        == 5
    )
    assert len(repo.matrix("", cover, cover.replace("pairs", "each")).rows()) == 4


def test_of_equally_small_answers_the_cheaper_wins(repo):
    runners = "runners: [{when: {gpu: h100}, runs-on: dear, cost: 9}, {when: {gpu: a100}, runs-on: fair, cost: 3}, {runs-on: cheap}]"
    rows = repo.matrix(
        runners, "{gpu: [h100, a100, l4], python: [3.9, 3.10, 3.11, 3.12, 3.13, 3.14], cover: each}"
    ).rows()
    assert sorted(row["gpu"] for row in rows) == ["a100", "h100", "l4", "l4", "l4", "l4"]


def test_a_budget_covers_the_most_it_can_and_shows_the_rest(repo):
    model = {
        "axes": {"a": ["1", "2", "3"], "b": ["1", "2"], "c": ["1", "2"]},
        "forbidden": [{"a": "1", "b": "2"}],
    }
    valid = valid_rows(model)
    rows = solved(repo, model, "budget: 3")
    assert len(pairs_of(rows)) == max(len(pairs_of(three)) for three in combinations(valid, 3))
    (coverage,) = repo.rows("--coverage")
    assert len(coverage["left-out"]) == coverage["missing"] == len(pairs_of(valid) - pairs_of(rows))
    assert "left out by a budget" in repo.render().read(".github/cimatrix/README.md")


def test_a_budget_spends_ties_on_values(repo):
    rows = repo.matrix(
        "",
        "{ctk: [12.9, 13.0, 13.5], python: [3.10, 3.11, 3.12, 3.13, 3.14], gpu: [l4, t4, h100], budget: 5}",
    ).rows()
    assert [len({row[key] for row in rows}) for key in ("ctk", "python", "gpu")] == [3, 5, 3]
    assert len(pairs_of(rows, ("ctk", "python", "gpu"))) == 15


def test_a_vast_product_is_never_listed(repo, monkeypatch):
    asked, resolve = [], Resolver.resolve
    monkeypatch.setattr(
        Resolver, "resolve", lambda *args, **more: asked.append(1) or resolve(*args, **more)
    )
    model = {
        "axes": {f"a{n}": list("wxyz") for n in range(20)},
        "forbidden": [{"a0": "w", "a19": value} for value in "wxyz"],
    }
    rows = solved(repo, model)
    assert len(pairs_of(rows)) == sum(
        len(list(product(model["axes"][a][a == "a0" :], "wxyz")))
        for a, _ in combinations(model["axes"], 2)
    )
    assert len(asked) < 20_000


@pytest.mark.parametrize(
    ("goal", "why"),
    [
        ("pair", "did you mean 'pairs'?"),
        ("[[ctk, pyton]]", "did you mean 'python'?"),
        ("[[{a: b}]]", "lists of fields"),
    ],
)
def test_a_wrong_goal(repo, goal, why):
    assert why in repo.refusal("", f"{{ctk: all, python: all, cover: {goal}}}")


@pytest.mark.parametrize("seed", range(4))
def test_with_tight_exclusions_every_possible_pair_is_held_and_no_other(repo, seed):
    rng = random.Random(seed)
    axes = {f"a{n}": ["v0", "v1", "v2", "v3"] for n in range(7)}
    sizes = [2] * 70 + [3] * 30
    forbidden = [
        {axis: rng.choice(axes[axis]) for axis in rng.sample(list(axes), size)} for size in sizes
    ]
    model = {"axes": axes, "forbidden": forbidden}
    repo.write("matrix.yml", as_matrix(model, "cover: pairs"))
    rows = [{axis: row[f"x_{axis}"] for axis in axes} for row in repo.rows()]
    valid = valid_rows(model)
    assert all(row in valid for row in rows)
    assert pairs_of(rows) == pairs_of(valid)
