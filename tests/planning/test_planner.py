"""Seeded random files."""

import json
import random
import sys

import pytest
import yaml
from support import ROOT

from cimatrix.runtime.plan.versions import numbers

VALUES = {
    "ctk": ["11.8", "12.0", "12.2", "12.6", "12.7", "12.9", "13.0", "13.3", "13.5"],
    "python": ["3.10", "3.12", "3.14t"],
    "driver": ["any", "earliest", "latest", "470", "535", "570", "580", "595"],
    "os": ["linux", "windows", "wsl"],
    "arch": ["amd64", "arm64"],
    "gpu": ["k80", "v100", "t4", "l4", "b200", "gb10", "none"],
    "toolkit": ["wheels", "system", "both"],
}


def random_matrix(seed):
    rng = random.Random(seed)
    entries = [
        {
            key: rng.sample(VALUES[key], rng.randint(2, min(3, len(VALUES[key]))))
            for key in rng.sample(list(VALUES), 4)
        }
        for _ in range(3)
    ]
    entries[0]["cover"] = "pairs"
    entries.append(
        {
            "gpu": ["orin", "thor"],
            "jetpack": ["5.1", "6.2", "7.0"],
            "ctk": ["11.4", "12.6", "12.9", "13.0"],
            "toolkit": "system",
        }
    )
    return json.dumps(
        {
            "version": 1,
            "axes": {"ctk": ["12.9"], "python": ["3.12"]},
            "tiers": {"a": entries[:2], "b": {"extends": "a", "rows": entries[2:]}},
        }
    )


def impossible(row):
    """The facts, stated a second time and apart from the catalog."""
    ctk, gpu, branch = numbers(row["ctk"]), row["gpu"], int(row["driver-branch"] or 0)
    oldest, newest = {
        "k80": (0, 470),
        "v100": (0, 580),
        "l4": (520, 999),
        "b200": (565, 999),
        "gb10": (575, 999),
    }.get(gpu, (0, 999))
    jetsons = {
        ("orin", "5.1", "11.4"),
        ("orin", "6.2", "12.6"),
        ("orin", "6.2", "12.9"),
        ("thor", "7.0", "13.0"),
    }
    return (
        ctk == (12, 7)
        or ctk[0] > {"k80": 11, "v100": 12}.get(gpu, 13)
        or (branch and not max(oldest, {11: 450, 12: 525, 13: 580}[ctk[0]]) <= branch <= newest)
        or (row["arch"] == "arm64" and row["toolkit"] != "system" and (12, 0) <= ctk <= (12, 2))
        or (
            (row["os"], row["arch"]) == ("windows", "arm64") and (ctk < (13, 4) or 0 < branch < 615)
        )
        or (gpu, row["arch"]) == ("gb10", "amd64")
        or (gpu in ("none", "orin", "thor") and row["driver"])
        or (gpu in ("orin", "thor") and (gpu, row["jetpack"], row["ctk"]) not in jetsons)
    )


@pytest.mark.parametrize("seed", range(12))
def test_no_row_is_impossible_and_no_possible_one_is_dropped(repo, seed):
    repo.write("matrix.yml", random_matrix(seed))
    rows = repo.rows()
    assert [row["id"] for row in rows if impossible(row)] == []
    assert len({row["id"] for row in rows}) == len(rows)
    whole = [
        one
        for one in repo.rows("--dropped")
        if "os" in one
        and "gpu" in one
        and "python" in one
        and one.get("driver", "any")[0].isdigit()
    ]
    assert all(impossible({"jetpack": None, "driver-branch": one["driver"]} | one) for one in whole)


@pytest.mark.parametrize("seed", range(3))
def test_rendering_is_deterministic(repo, seed):
    repo.write("matrix.yml", random_matrix(seed))
    files = repo.render().files()
    for hash_seed in ("1", "2"):
        repo.start(
            sys.executable,
            "-m",
            "cimatrix",
            "render",
            "--check",
            env={"PYTHONHASHSEED": hash_seed, "TZ": "Asia/Tokyo"},
        )
    assert not any(
        str(repo.path).encode() in content or b"\r" in content for content in files.values()
    )


def test_a_cover_is_the_same_on_every_python(repo):
    """CI runs this on the oldest and the newest."""
    repo.matrix(
        "",
        "{ctk: [12.6, 12.9, 13.0], python: [3.11, 3.12, 3.13], gpu: [v100, l4], arch: [amd64, arm64], cover: pairs}",
    )
    assert " ".join(
        f"{row['ctk']}/{row['python']}/{row['gpu']}/{row['arch'][:3]}" for row in repo.rows()
    ) == (
        "12.6/3.11/l4/amd 12.9/3.12/l4/amd 13.0/3.12/l4/amd 12.9/3.13/v100/amd 13.0/3.13/l4/amd "
        "12.9/3.11/v100/arm 13.0/3.11/l4/arm 12.6/3.12/v100/arm 12.6/3.13/l4/arm"
    )


ODD = [
    None,
    "",
    "all",
    "none",
    "-1",
    "0",
    "1e999",
    "nan",
    "9" * 5000,
    "²",
    "a b",
    "{ctk}",
    "${{ x }}",
    ">=",
    "!=",
    "13.9",
    "\n",
    "r",
    "*",
    True,
    [],
    {},
    [[]],
    [None],
    {"a": None},
    {"": ""},
    [{"a": {"b": []}}],
]
THEIRS = """
jobs:
  t:
    runs-on: [self-hosted, "${{ matrix.os }}"]
    container: {image: "nvidia/cuda:12.9.1", env: {A: b}, volumes: [a]}
    continue-on-error: ${{ matrix.py }}
    strategy:
      matrix: {os: [linux, windows], gpu: [l4], cuda: [cu126], exclude: [{os: windows}], include: [{py: "3.12", ENV: {A: b}, driver: "580", gpus: "2"}]}
"""
EXTRAS = """
catalog:
  toolkits: {13.6: {driver: 625, pins: {nvidia-cublas: [13.12, 13.13]}}}
  drivers: {630: {cuda: 13.7, windows: [631, 632], compat: [13.6]}}
  gpus: {l4: {cc: 8.9, listed: 525}, x9: {cc: 9.0}}
  jetpacks: {6.2: {l4t: {36.9: 6.2.9}, python: 3.10, gpus: [orin]}}
gate: {never-run: fail, allow: {a: b}}
"""


def mutated(text, rng):
    if rng.random() < 0.25:
        at = rng.randrange(len(text))
        return (
            text[:at]
            + rng.choice(["", *"\t\n:-[]{}&*!|>'\"%#?,"])
            + text[at + rng.choice([0, 1, 9]) :]
        )
    data = yaml.load(text, yaml.CBaseLoader)
    slots = [(data, key) for key in data]
    for node, key in slots:
        child = node[key]
        slots += [
            (child, inner)
            for inner in (
                child
                if isinstance(child, dict)
                else range(len(child))
                if isinstance(child, list)
                else ()
            )
        ]
    for _ in range(rng.randint(1, 2)):
        (node, key), (other, other_key) = rng.choice(slots), rng.choice(slots)
        change = rng.random()
        if isinstance(node, dict) and change < 0.2:
            node[str(rng.choice([other_key, rng.choice(ODD)]))[:50]] = node.pop(key, None)
        else:
            node[key] = json.loads(
                json.dumps(
                    rng.choice(ODD) if change < 0.7 or other_key not in other else other[other_key]
                )
            )
    return json.dumps(data, indent=1).replace("null", "")


@pytest.mark.parametrize("example", ["incidents", "pytorch-extension", "fleet", "import"])
def test_a_mutated_file_gets_a_result_or_a_diagnostic(repo, example, seeds=range(120)):
    text = (
        THEIRS
        if example == "import"
        else (ROOT / "docs/examples" / example / "matrix.yml").read_text() + EXTRAS
    )
    codes = set()
    for seed in seeds:
        rng = random.Random(seed)
        repo.write("matrix.yml", mutated(text.replace("cover: pairs", "cover: each"), rng).encode())
        argv = (
            ["import", "matrix.yml"]
            if example == "import"
            else rng.choice([["render", "--check"], ["check"], ["show", "--dropped"]])
        )
        done = repo.call(*argv, code=None)
        assert done.code != 2 or "error: " in done.err, seed
        assert "the imported matrix" not in done.err, seed
        codes.add(done.code)
    assert {0, 2} <= codes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("axes: {ctk: 12.9, python: [3.12, 3.41]}", "did you mean 3.14?"),
        ("axes: {ctk: 12.9, python: [3.12, 3.33t]}", "there is no Python 3.33t"),
        ("runners: []", "this is empty"),
        ("tiers: {}", "this is empty"),
        ("tiers: {t: [{cover: []}]}", "this is empty"),
        ("builds: {b: {run: ls, archs: []}}", "this is empty"),
        ("workflow: {runs-on: []}", "this is empty"),
        ("conda: {channels: []}", "this is empty"),
        ("test: {t: {run: ls, when: []}}", "this is empty"),
        ("runners: [{runs-on: a, when: []}]", "this is empty"),
    ],
)
def test_what_would_be_read_as_something_else_is_refused(repo, text, message):
    said = repo.refusal(text)
    assert message in said
    assert said.count("error") == 1


@pytest.mark.parametrize(
    ("text", "row", "message"),
    [
        ("", "{cuda: 12.8}", "did you mean 'ctk'?"),
        ("", "{PY_VER: 3.12}", "did you mean 'python'?"),
        ("runners: [{runs-on: 'gpu-{python-version}'}]", "{}", "did you mean {python}?"),
        ("runners: [{runs-on: a, container: 'cuda:{cuda}'}]", "{}", "did you mean {ctk}?"),
    ],
)
def test_another_projects_name_for_a_field(repo, text, row, message):
    assert message in repo.refusal(text, row)


def test_a_text_that_looks_like_a_placeholder_can_be_kept_as_the_error_says(repo):
    assert "define pyton under `vars` and write {{pyton}}" in repo.refusal("env: {A: '{pyton}'}")
    repo.render("vars: [{set: {pyton: ''}}]\nenv: {A: '{{pyton}} {cuda}'}")
    assert "A='{pyton} {cuda}'" in repo.run("env", "py").out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("axes: {ctk: [12.6 12.9], python: 3.12}", "'12.6 12.9' is several values"),
        ("tiers: {t: [{python: 3.12 3.13t}]}", "is several values"),
        ("axes: {ctk: [12.7], python: 3.12}", "the axes yield no row"),
        ("tiers: {t: [{gpu:t4, first: true}]}", "put a space after the colon"),
        ("test: {t: {run: ls, paths:src}}", "put a space after the colon"),
        ("torch: [2.9]", "list torch's releases under `axes`"),
        ("runners: [{runs-on: '${{ matrix.gpu }}'}]", "a placeholder such as {gpu}"),
        ("install: [{conda: numpy cuda-cudart pytest}]", "is not one conda package"),
        ("install: [{conda: 'numpy>=2, pytest'}]", "is not one conda package"),
    ],
)
def test_a_slip_of_the_hand_is_named(repo, text, message):
    assert message in repo.refusal(text)
