"""Public projects' matrices, and models with proven minima."""

import json
import os

import pytest
import yaml
from support.hosts import L4, ORIN, THOR, V100_R535
from support.models import as_matrix, most_pairs, pairs_of

RAPIDS = [
    "conda-cpp-build",
    "conda-cpp-tests",
    "conda-python-build",
    "conda-python-tests",
    "wheels-build",
    "wheels-test",
]


def imported(repo, samples, name, *argv):
    repo.write(
        "matrix.yml", repo.call("import", samples / "real" / f"{name}.yml", *argv).out.encode()
    )
    return repo


def test_the_seed(repo, samples, host):
    repo.write("matrix.yml", (samples / "seed-matrix.yml").read_bytes())
    assert "pull-request: 12 rows, nightly: 45 rows" in repo.call("render").out
    assert [row["gpu"] for row in repo.rows() if "no-nvml" in row["skips"]] == ["orin", "thor"]
    skips = [
        repo.run(
            "run", "--here", "--", "printenv", "CIMATRIX_SKIPS", env=host(**machine)
        ).out.strip()
        for machine in (V100_R535, L4, ORIN, THOR)
    ]
    assert skips == ["kernel-param-info,clusters", "clusters", "clusters,no-nvml", "no-nvml"]


@pytest.mark.parametrize(
    ("name", "rows"), [("bitsandbytes", 18), ("flash-attention", 56), ("pytorch-scatter", 45)]
)
def test_imports_render(repo, samples, name, rows):
    assert len(imported(repo, samples, name).render().rows()) == rows


@pytest.mark.parametrize("job", RAPIDS)
def test_rapids(repo, samples, job):
    imported(repo, samples, "rapids", "--job", job).render()
    for tier, rows in yaml.safe_load((samples / "real/rapids.yml").read_text())[job].items():
        expected = [
            (row["ARCH"], row["PY_VER"], row["CUDA_VER"], row["LINUX_VER"], row.get("GPU", "none"))
            for row in rows
        ]
        shown = [
            tuple(row[key] for key in ("arch", "python", "ctk", "linux_ver", "gpu"))
            for row in repo.rows("--tier", tier)
        ]
        assert sorted(shown) == sorted(expected)


@pytest.mark.parametrize(
    ("name", "sizes"), [("cuda-python", (96, 63, 35, 23)), ("numba-cuda", (47, 45, 23, 18))]
)
def test_value_for_value_and_then_shrunk(repo, samples, name, sizes):
    source, expected = yaml.safe_load((samples / "real" / f"{name}.yml").read_text()), []
    for system in ("linux", "windows"):
        for tier, rows in source[system].items():
            for row in rows["amd64"] if isinstance(rows, dict) else rows:
                machine = [
                    row.get("FLAVOR", system),
                    row["ARCH"],
                    row["GPU"].lower(),
                    int(row.get("GPU_COUNT", 1)),
                    row["DRIVER"],
                ]
                toolkit = {"0": "wheels", "1": "system"}[row["LOCAL_CTK"]]
                expected.append(
                    [
                        [tier],
                        *machine,
                        row["PY_VER"],
                        row["CUDA_VER"],
                        toolkit,
                        row.get("DRIVER_MODE"),
                        row.get("ENV", {}),
                    ]
                )
    keys = (
        "tiers",
        "os",
        "arch",
        "gpu",
        "gpus",
        "driver",
        "python",
        "ctk",
        "toolkit",
        "driver_mode",
        "env",
    )
    shown = imported(repo, samples, name).render().rows()
    assert sorted(([row[key] for key in keys] for row in shown), key=str) == sorted(
        expected, key=str
    )
    goals = ([], ["--cover", "os,arch,ctk,toolkit", "--cover", "ctk,driver"])
    before, (pairs, groups) = (
        repo.rows("--tier", "pull-request"),
        (
            repo.call("shrink", "--tier", "pull-request", "--format", "json", *goal).json()
            for goal in goals
        ),
    )
    assert tuple(map(len, (shown, before, pairs, groups))) == sizes
    assert pairs_of(groups, keys[1:]) <= pairs_of(pairs, keys[1:]) == pairs_of(before, keys[1:])


def solved(repo, samples, name, goal):
    model = json.loads((samples / "cover" / f"{name}.json").read_text())
    repo.write("matrix.yml", as_matrix(model, goal).encode())
    return model, [{axis: row[f"x_{axis}"] for axis in model["axes"]} for row in repo.rows()]


@pytest.mark.parametrize("name", ["small", "rapids", "large"])
def test_cover_reaches_the_proven_minimum(repo, samples, name):
    model, rows = solved(repo, samples, name, "cover: pairs")
    assert len(rows) == model["minimum"]
    assert not any(rule.items() <= row.items() for rule in model["forbidden"] for row in rows)
    assert repo.rows("--coverage")[0]["missing"] == 0


@pytest.mark.parametrize("budget", [8, 12])
def test_a_budget_comes_near_an_exact_solver(repo, samples, budget):
    pytest.importorskip("ortools")
    model, rows = solved(repo, samples, "rapids", f"budget: {budget}")
    assert len(rows) == budget
    assert len(pairs_of(rows)) >= 0.97 * most_pairs(
        model, budget, int(os.environ.get("TESTS_SOLVER_SECONDS", "10"))
    )
