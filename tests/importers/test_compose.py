import json

import pytest
import yaml
from support.imports import imported, pick, workflow


def test_include_and_exclude_follow_githubs_rules(repo):
    matrix = """{fruit: [apple, pear], animal: [cat, dog], exclude: [{fruit: PEAR, animal: dog}], include: [
        {color: green}, {color: pink, animal: cat}, {fruit: apple, shape: circle},
        {fruit: banana}, {fruit: banana, animal: cat}, {fruit: pear, animal: dog}]}"""
    _, rows = imported(repo, workflow(matrix))
    assert pick(rows, "fruit", "animal", "color", "shape") == [
        ("apple", "cat", "pink", "circle"),
        ("apple", "dog", "green", "circle"),
        ("banana", "cat", None, None),
        ("banana", None, None, None),
        ("pear", "cat", "pink", None),
        ("pear", "dog", None, None),
    ]


def test_values_compare_as_github_compares_them(repo):
    matrix = "{n: [1.50, 2, '3.0'], box: [{a: x, b: y}, {a: z, b: y}], exclude: [{n: '1.5'}, {n: '3'}, {box: {a: Z}}]}"
    assert pick(imported(repo, workflow(matrix))[1], "n", "box_a") == [("2", "x"), ("3.0", "x")]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (
            "{python-version: 3.10, cuda: cu126, os: ubuntu-22.04-arm}",
            {
                "python": "3.10",
                "ctk": "12.6",
                "arch": "arm64",
                "gpu": "none",
                "toolkit": "system",
                "runs-on": "ubuntu-22.04-arm",
            },
        ),
        (
            "{py: cp313t, CUDA_VER: 12.9.1, LOCAL_CTK: '0', GPU: H100, FLAVOR: wsl}",
            {"python": "3.13t", "ctk": "12.9.1", "toolkit": "wheels", "gpu": "h100", "os": "wsl"},
        ),
        (
            "{cuda: 13.0, runner: linux-arm64-gpu-l4-earliest-2}",
            {"arch": "arm64", "gpu": "l4", "driver": "earliest", "gpus": 2},
        ),
        (
            "{cuda: 13.0, platform: win-64, gpu_type: Tesla T4, ENV: {A: 'x: y'}}",
            {"os": "windows", "gpu": "t4", "env": {"A": "x: y"}},
        ),
        (
            "{cuda: 13.0, arch: sm_80, name: fast}",
            {"arch": "amd64", "matrix_arch": "sm_80", "matrix_name": "fast"},
        ),
        ("{gpu-arch-version: 13.0, runner: gpu-2xA100}", {"ctk": "13.0", "gpu": "a100", "gpus": 2}),
        ("{runner: big.4xlarge.gpu}", {"gpu": "any", "gpus": 1}),
        ("{runner: linux.g5.12xlarge.a10g}", {"gpu": "a10g", "gpus": 1}),
        ("{runner: gpu-4x-h100}", {"gpu": "h100", "gpus": 4}),
        (
            "{cuda: '12.6', system: windows, cpu: x64}",
            {"id": "windows-amd64-py3.12-ctk12.6-system-cpu"},
        ),
        (
            "{cuda: '13.4', system: windows, cpu: arm64}",
            {"id": "windows-arm64-py3.12-ctk13.4-system-cpu"},
        ),
        ("{cuda: ''}", {"ctk": "none"}),
        ("{cuda: cpu, rocm: false}", {"ctk": "none"}),
        ("{cuda: '11.7', arch: x86}", {"ctk": "11.7", "arch": "amd64"}),
        ("{build: cp313-manylinux_aarch64}", {"id": "linux-arm64-py3.13-cpu"}),
        ("{only: cp314t-win_amd64}", {"id": "windows-amd64-py3.14t-cpu"}),
        (
            "{tag: cp310-manylinux_2_28_x86_64, bits: 64}",
            {"python": "3.10", "arch": "amd64", "bits": "64"},
        ),
        ("{py: 3.13, mpi: null, blas: ~}", {"id": "linux-amd64-py3.13-cpu"}),
        ("{mpi: 'null'}", {"mpi": "null"}),
        ("{cuda: 13.0, os: rockylinux8}", {"os": "linux", "matrix_os": "rockylinux8"}),
    ],
)
def test_spellings(repo, row, expected):
    (found,) = imported(repo, workflow(f"{{include: [{row}]}}"))[1]
    assert {key: found[key] for key in expected} == expected


def test_runners_are_kept_even_where_only_they_tell_rows_apart(repo):
    _, rows = imported(
        repo,
        workflow(
            "{os: [ubuntu-22.04, ubuntu-24.04], cuda: [12.9.0, 12.9.1]}",
            "runs-on: ${{ matrix.os }}",
        ),
    )
    assert pick(rows, "runs-on", "ctk") == [
        (label, ctk) for label in ("ubuntu-22.04", "ubuntu-24.04") for ctk in ("12.9.0", "12.9.1")
    ]


def test_groups_containers_and_tolerated_failures_are_kept(repo):
    job = """runs-on: {group: big, labels: [x64]}
    container: {image: "nvidia/cuda:${{ matrix.cuda }}-devel", options: --gpus all}
    continue-on-error: ${{ matrix.new }}"""
    _, rows = imported(
        repo,
        workflow(
            "{cuda: [12.9.1, 13.0.2], py: [3.12, 3.13], include: [{cuda: 13.0.2, new: true}]}", job
        ),
    )
    assert set(pick(rows, "ctk", "gpu", "optional")) == {
        ("12.9.1", "any", False),
        ("13.0.2", "any", True),
    }
    assert [row["runs-on"] for row in rows] == [{"group": "big", "labels": ["x64"]}] * 4
    assert [item["image"] for item in repo.call("plan").json()["include"]] == [
        f"nvidia/cuda:{row['ctk']}-devel" for row in rows
    ]


def test_what_is_lost_or_assumed_is_said(repo):
    done, _ = imported(
        repo, workflow("{cuda: [12.9], backend: [cuda, rocm]}", "container: ${{ inputs.image }}")
    )
    for remark in (
        "container could not be carried over",
        "names no GPU for 1 row",
        "1: it is for another maker's GPUs",
    ):
        assert remark in done.err


def test_what_cannot_be_carried_over_stays_as_a_comment_and_is_counted(repo):
    done, rows = imported(
        repo,
        workflow(
            "{include: [{os: macos-14, cuda: 12.9}, {rocm-version: 6.2}, {cuda: 13.0, gpu: v100}, {cuda: 12.9, gpu: mi300}, {cuda: 12.9}]}"
        ),
    )
    assert len(rows) == 1
    assert "4 rows could not be carried over" in done.err
    for reason in (
        "macOS has no CUDA: {os: macos-14",
        "it is for another maker's GPUs",
        "CUDA 13.0 cannot target the V100",
        "unknown gpu 'mi300'",
    ):
        assert f"# Not carried over, {reason}" in done.out


@pytest.mark.parametrize(
    "save",
    [
        lambda data: json.dumps(data, indent="\t"),
        lambda data: "\ufeff" + json.dumps(data, indent=1).replace("\n", "\r\n"),
    ],
)
def test_tiers_by_system(repo, save):
    rows = [
        {"PY_VER": python, "CUDA_VER": ctk, "GPU": "l4", "DRIVER": "earliest"}
        for python in ("3.11", "3.12")
        for ctk in ("12.9.1", "13.0.2")
    ]
    data = {
        "_note": "x",
        "linux": {
            "pull-request": rows,
            "nightly": [],
            "special_runners": {"amd64": [rows[0] | {"GPU": "h100"}]},
        },
        "windows": {"pull-request": rows},
    }
    done, found = imported(repo, save(data).encode())
    assert [
        sum(tier in row["tiers"] for row in found) for tier in ("pull-request", "special_runners")
    ] == [8, 1]
    assert "      - {os: all, ctk: all, python: all}\n" in done.out
    assert "`drivers`" in done.out
    assert "`drivers`" in done.err


def test_several_matrices_are_listed_until_one_is_chosen(repo):
    text = "build: {pull-request: &rows [{CUDA_VER: 12.9}], nightly: *rows}\ntests: {nightly: [{CUDA_VER: 13.0, GPU: l4}]}"
    done, rows = imported(repo, text, "--job", "build")
    assert pick(rows, "tiers", "gpu") == [(["pull-request", "nightly"], "none")]
    assert "extends: pull-request" in done.out
    assert "build, tests" in repo.call("import", "theirs.yml", code=2).err
    assert "did you mean 'tests'?" in repo.call("import", "theirs.yml", "--job", "test", code=2).err


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (workflow("${{ fromJSON(needs.a.outputs.m) }}"), "computed from"),
        (workflow("{a: [1], exclude: [{b: 1}]}"), "not an axis"),
        ("name: x", "no matrix"),
        (workflow("{cuda: [rocm6.2]}"), "no row can be"),
    ],
)
def test_refusals(repo, text, why):
    repo.write("theirs.yml", text)
    assert why in repo.call("import", "theirs.yml", code=2).err


@pytest.mark.parametrize(
    ("image", "ctk"),
    [
        ("me/dev:2.5-cuda12.4-devel", "12.4"),
        ("me/dev:cuda-12.6.3-cudnn9", "12.6.3"),
        ("me/dev:torch2.8-cu128", "12.8"),
        ("nvidia/cuda:12.9.1-devel-ubuntu24.04", "12.9.1"),
        ("me/dev:cudnn9-24.01", "none"),
    ],
)
def test_the_toolkit_in_an_images_name(repo, image, ctk):
    done, rows = imported(repo, workflow("{gpu: [l4]}", f"container: {image}"))
    assert pick(rows, "ctk") == [(ctk,)]
    assert ("names no toolkit" in done.err) == (ctk == "none")


def test_a_platform_that_has_no_such_toolkit_is_a_comment(repo):
    rows = "{include: [{cuda: '12.6', system: windows, cpu: arm64}, {cuda: '12.6'}]}"
    assert "CUDA 12.6 does not exist for windows on arm64" in imported(repo, workflow(rows))[0].out


def test_several_jobs_give_the_rows_of_all(repo):
    text = "a: {nightly: [{CUDA_VER: 12.9}]}\nb: {nightly: [{CUDA_VER: 13.0}]}\nc: {nightly: [{CUDA_VER: 12.6}]}"
    assert pick(imported(repo, text, "--job", "a", "--job", "b")[1], "ctk") == [
        ("12.9",),
        ("13.0",),
    ]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("nightly: [{cuda: 12.9}]\nexclude: [{cuda: 12.9}]", "`exclude` changes"),
        ("linux: {nightly: [{cuda: 12.9}]}\nexclude: [{cuda: 12.9}]", "`exclude` changes"),
        ("workflows:\n  exclude: [{a: b}]\n  nightly: [{cuda: 12.9}]", "`exclude` changes"),
        ("nightly: [{ctk: 12.X}]\nctk_versions: {12.9: {alias: 12.X}}", "`alias` changes"),
        ("nightly:\n  - {extends: base, cuda: 12.9}", "takes values from elsewhere"),
        ("nightly:\n  - {cuda: 12.9, std: [17, 20]}", "may stand for several rows"),
    ],
)
def test_a_format_with_rules_of_its_own_gets_one_message_and_no_rows(repo, text, why):
    repo.write("theirs.yml", text)
    done = repo.call("import", "theirs.yml", code=2)
    assert (done.out, done.err.count("error:")) == ("", 1)
    assert "theirs.yml:2:" in done.err
    assert why in done.err


@pytest.mark.parametrize(
    ("on", "tier", "events", "said"),
    [
        ("pull_request", "pull-request", {"pull_request": None, "merge_group": None}, ""),
        ("{schedule: [{cron: '0 4 * * 1'}]}", "nightly", {"schedule": [{"cron": "0 4 * * 1"}]}, ""),
        ("{push: {tags: ['v*']}}", "push", {"push": {"tags": ["v*"]}}, ""),
        (
            "[push, pull_request, issues]",
            "pull-request",
            {"push": {}, "pull_request": {}},
            "`issues` is not",
        ),
        ("{push: {paths: [src]}}", "push", {"push": {}}, "filter on paths"),
        ("workflow_dispatch", "by-hand", {}, ""),
    ],
)
def test_a_workflows_triggers_choose_the_tier(repo, on, tier, events, said):
    done, rows = imported(repo, f"on: {on}\n" + workflow("{cuda: [12.9]}"))
    assert rows[0]["tiers"] == [tier]
    rendered = yaml.safe_load(repo.read(f".github/workflows/cimatrix-{tier}.yml"))[True]
    del rendered["workflow_dispatch"]
    assert rendered == events
    assert said in done.err


@pytest.mark.parametrize("other", ["windows-2025", "ubuntu-22.04"])
def test_a_minor_and_its_patch_release_keep_their_own_runners(repo, other):
    matrix = f"{{include: [{{os: ubuntu-24.04, cuda: '13.0'}}, {{os: {other}, cuda: 13.0.0}}]}}"
    _, rows = imported(repo, workflow(matrix, "runs-on: ${{ matrix.os }}"))
    assert pick(rows, "ctk", "runs-on") == [("13.0", "ubuntu-24.04"), ("13.0.0", other)]


@pytest.mark.parametrize(
    ("written", "torch", "ctk"),
    [
        ("torch: [2.6.0], cuda: [cu124]", "2.6.0", "12.4"),
        ("pytorch-version: ['2.10.*'], cuda: ['12.8.1']", "2.10", "12.8.1"),
        ("torch_version: ['torch==2.7.1+cu128']", "2.7.1", "12.8"),
        ("torch: [2.6.0+cpu]", "2.6.0", "none"),
    ],
)
def test_torch_is_the_built_in_field(repo, written, torch, ctk):
    done, rows = imported(repo, workflow(f"{{{written}}}"))
    assert pick(rows, "torch", "ctk") == [(torch, ctk)]
    assert yaml.safe_load(done.out).keys() >= {"axes"} and "custom" not in done.out
    assert "take torch" in repo.call("run", "torch", "--dry-run").out


def test_a_torch_that_does_not_exist_is_a_comment_and_a_row_without_one_has_none(repo):
    matrix = "{include: [{torch: 2.7.0, cuda: '13.0'}, {torch: nightly}, {torch: 2.9.0}, {python: '3.11'}]}"
    done, rows = imported(repo, workflow(matrix))
    assert pick(rows, "torch", "other_torch") == [
        ("2.9.0", None),
        ("none", "nightly"),
        ("none", None),
    ]
    assert "Not carried over, torch 2.7.0 was never published for CUDA 13.0" in done.out
    assert "torch nightly is no release" in done.err


def test_versions_may_end_in_a_wildcard(repo):
    _, rows = imported(repo, workflow("{python: ['3.10.*'], cuda: ['12.6.*']}"))
    assert pick(rows, "python", "ctk") == [("3.10", "12.6")]


def test_a_workflow_whose_triggers_are_all_lost_does_not_start_on_pull_requests(repo):
    _, rows = imported(repo, "on: create\n" + workflow("{python: ['3.12']}"))
    assert rows[0]["tiers"] == ["by-hand"]


@pytest.mark.parametrize(
    "row",
    [
        "cuda: '12.6', torch: 2.7.0+rocm6.3",
        "cuda: '12.8', torch: 2.8.0+cpu",
        "cuda: '12.6', torch: 2.6.0+cu118",
        "gpu: l4, torch: 2.8.0+cpu",
    ],
)
def test_a_variant_of_torch_that_the_row_would_not_get_makes_it_a_comment(repo, row):
    done, rows = imported(repo, workflow(f"{{include: [{{{row}}}, {{python: '3.12'}}]}}"))
    assert len(rows) == 1
    assert "Not carried over, its torch" in done.out
