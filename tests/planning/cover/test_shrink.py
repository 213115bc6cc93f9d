import json
import random

import pytest
from support.models import pairs_of

KEYS = ("os", "arch", "gpu", "gpus", "driver", "ctk", "python", "toolkit", "mode", "env")
MACHINE = KEYS[:5]
HEAD = "custom: {mode: [a, b]}\ndefaults: {gpu: l4}\n"


def random_tier(repo, seed):
    rng = random.Random(seed)
    machines = [
        {"gpu": "v100"},
        {},
        {"gpu": "h100", "gpus": 2, "driver": 580},
        {"os": "windows", "mode": "a"},
        {"os": "windows", "mode": "b"},
        {"arch": "arm64"},
    ]
    rows = [
        rng.choice(machines)
        | {
            "python": rng.choice(["3.11", "3.12", "3.13"]),
            "toolkit": rng.choice(["wheels", "system"]),
        }
        for _ in range(60)
    ]
    rows = [
        row
        | {"ctk": rng.choice(["12.6", "12.9.1"] + ["13.0"] * (row.get("gpu") != "v100"))}
        | rng.choice([{}, {}, {}, {"env": {"A": "x y"}}])
        for row in rows
    ]
    return repo.matrix(HEAD, *map(json.dumps, rows)).rows()


def machines(rows):
    return {tuple(row[key] for key in MACHINE) for row in rows}


@pytest.mark.parametrize("seed", range(4))
def test_the_same_pairs_on_the_same_machines_in_fewer_rows(repo, seed):
    before = random_tier(repo, seed)
    done = repo.call("shrink", "--format", "json")
    after = done.json()
    assert pairs_of(after, KEYS) == pairs_of(before, KEYS)
    assert machines(after) <= machines(before)
    assert len(after) < len(before)
    assert f"{len(before)} jobs before, {len(after)} after" in done.err
    assert "three or more values may be lost" in done.err
    assert sorted(repo.matrix(HEAD + repo.call("shrink").out).ids()) == sorted(
        row["id"] for row in after
    ), "the YAML is those rows"


def test_groups_bring_no_new_pair(repo):
    before = random_tier(repo, 9)
    after = repo.call("shrink", "--cover", "os,ctk,toolkit", "--format", "json").json()
    assert pairs_of(after, KEYS) < pairs_of(before, KEYS)
    for group in (("os", "ctk", "toolkit"), *((key,) for key in KEYS)):
        assert {str([row[key] for key in group]) for row in after} == {
            str([row[key] for key in group]) for row in before
        }
    assert "did you mean 'ctk'?" in repo.call("shrink", "--cover", "os,ckt", code=2).err


def test_optional_rows_stay_and_cover_nothing(repo):
    repo.matrix("", "{ctk: [12.6, 12.9]}", "{ctk: 12.6, name: new, optional: true}")
    assert [row["optional"] for row in repo.call("shrink", "--format", "json").json()] == [
        False,
        False,
        True,
    ]
