"""torch as a built-in field: which rows exist, and which build each gets."""

import json
import random

import pytest

from cimatrix.catalog.facts import Catalog, built_in

AXES = "axes: {ctk: [12.6, 13.0], python: [3.11, 3.12], torch: [2.12, 2.14]}\n"


def torch_of(repo, part=""):
    shown = repo.call("show", part or repo.ids()[0]).out
    return next(
        line.split(None, 2)[2] for line in shown.splitlines() if line.startswith("torch from")
    )


@pytest.mark.parametrize(
    ("row", "message", "way_out"),
    [
        (
            "torch: 2.7, ctk: 13.0",
            "torch 2.7 was never published for CUDA 13.0 on linux-amd64",
            "ctk 12.8, or torch 2.9",
        ),
        ("torch: 2.14, ctk: 12.8", "never published for CUDA 12.8", "ctk 12.6, or torch 2.11"),
        (
            "torch: 2.14, ctk: 12.4, toolkit: system",
            "never published for CUDA 12.4",
            "ctk 12.6, or torch 2.6",
        ),
        (
            "torch: 2.12, ctk: 12.9, os: windows",
            "CUDA 12.9 on windows-amd64",
            "ctk 12.6, or torch 2.8",
        ),
        (
            "torch: 2.11, ctk: 12.8, gpu: v100",
            "torch 2.11 for CUDA 12.8 has no code for the V100",
            "ctk 12.9, or torch 2.10",
        ),
        (
            "torch: 2.14, ctk: 12.9, toolkit: both, gpu: b200",
            "for CUDA 12.6 has no code for the B200",
            "ctk 13.0, or torch 2.13",
        ),
        (
            "torch: 2.7, ctk: 12.6, python: 3.14",
            "no wheel for Python 3.14",
            "torch 2.9, or python 3.13",
        ),
        (
            "torch: 2.12, ctk: 13.0, python: 3.13t",
            "no wheel for Python 3.13t",
            "torch 2.11, or python 3.13",
        ),
        (
            "torch: 2.4, ctk: 13.5, python: 3.14",
            "no wheel for Python 3.14",
            "torch 2.9 with ctk 13.0",
        ),
        (
            "torch: 2.14, ctk: none, os: windows",
            "PyPI's torch 2.14 for windows-amd64 has no CUDA",
            "ctk ",
        ),
    ],
)
def test_what_was_never_published_is_refused_with_the_nearest_that_was(repo, row, message, way_out):
    said = repo.refusal(AXES, f"{{{row}}}")
    assert message in said
    assert f"help: use {way_out}" in said


@pytest.mark.parametrize(
    ("row", "source", "pins"),
    [
        ("ctk: 13.0", "pypi cu130", "==13.0.*"),
        ("ctk: 12.6", "index cu126", "==12.6.*"),
        ("ctk: 13.0, os: wsl", "pypi cu130", "==13.0.*"),
        ("ctk: 13.0, os: windows", "index cu130", "==13.0.*"),
        ("ctk: 13.0, python: 3.15", "index cu130", "==13.0.*"),
        ("ctk: 12.8, toolkit: system", "index cu126", "==12.6.*"),
        ("ctk: 13.1, toolkit: both", "pypi cu130", "==13.0.*"),
        ("ctk: 13.5, toolkit: unpinned", "pypi cu130", "==13.*"),
        ("ctk: 12.8, torch: 2.10, gpu: v100", "pypi cu128", "==12.8.*"),
        ("ctk: 13.0, torch: 2.12.0, python: 3.13t", "pypi cu130", "==13.0.*"),
        ("ctk: none, gpu: none", "index cpu", None),
        ("ctk: none", "pypi cu130", None),
        ("gpu: orin, jetpack: 6.2, torch: 2.8", "host", "==12.*"),
    ],
)
def test_a_row_gets_its_variant_and_the_pins_of_that(repo, row, source, pins):
    repo.render(AXES, f"{{{row}}}")
    (shown,) = repo.rows()
    lines = repo.read(shown["constraints"]).splitlines()
    assert torch_of(repo) == source
    assert [line for line in lines if line.startswith("cuda-toolkit")] == [
        f"cuda-toolkit{pins}"
    ] * bool(pins)
    assert any(line.startswith(f"torch=={shown['torch']}") for line in lines)


@pytest.mark.parametrize(
    ("row", "note"),
    [
        ("torch: 2.19, ctk: 13.5", "torch 2.19 is not in the catalog"),
        ("torch: 2.3, ctk: 12.1", "torch 2.3 is not in the catalog"),
        ("torch: 2.16, ctk: 13.4", "not known to exist for CUDA 13.4"),
        ("torch: 2.15, ctk: 13.0", "not known to exist for CUDA 13.0"),
        ("torch: 2.7, ctk: 12.6, gpu: b200", "not known to have code for the B200"),
    ],
)
def test_what_is_not_confirmed_blocks_nothing(repo, row, note):
    assert note in " ".join(repo.render(AXES, f"{{{row}}}").rows()[0]["notes"])


def test_a_system_site_row_is_not_held_to_what_was_published(repo):
    runners = "runners: [{when: {gpu: h100}, runs-on: a, environment: system-site}, {runs-on: b}]\n"
    repo.render(AXES + runners, "{ctk: 13.1, gpu: [l4, h100], cover: each}")
    assert [row["gpu"] for row in repo.rows()] == ["h100"]
    assert torch_of(repo) == "host"


def test_it_is_the_newest_unless_an_entry_says_otherwise(repo):
    repo.render(AXES, "{}", "{torch: oldest}", "{torch: none}", "{torch: 2.12.1}")
    assert [row["torch"] for row in repo.rows()] == ["2.14", "2.12", "none", "2.12.1"]
    assert repo.ids()[0] == "linux-amd64-py3.12-ctk13.0-wheels-torch2.14"
    found = {
        wanted: len(repo.ids("--where", f"torch={wanted}"))
        for wanted in ("2.12", "newest", "none", ">2.12")
    }
    assert found == {"2.12": 2, "newest": 1, "none": 1, ">2.12": 1}


@pytest.mark.parametrize("seed", range(5))
def test_all_and_cover_expand_to_what_exists(repo, seed):
    pick = random.Random(seed).sample
    known = {name: one for name, one in Catalog(built_in()).torch.items() if not one.incomplete}
    releases = pick(sorted(known), 5)
    toolkits = pick(["12.4", "12.6", "12.8", "12.9", "13.0", "13.2"], 4)
    pythons = pick(["3.9", "3.12", "3.13", "3.14"], 3)
    axes = f"axes: {json.dumps({'ctk': toolkits, 'python': pythons, 'torch': releases})}\n"
    exist = {
        (torch, ctk, python)
        for torch in releases
        for ctk in toolkits
        for python in pythons
        if "cu" + ctk.replace(".", "") in known[torch].variants
        and python in known[torch].pythons["linux-amd64"]
    }

    def rows(more):
        repo.matrix(axes, f"{{ctk: all, python: all, torch: all{more}}}")
        return {(row["torch"], row["ctk"], row["python"]) for row in repo.rows()}

    assert rows("") == exist
    covered = rows(", cover: pairs")
    assert covered <= exist
    assert {row[:2] for row in covered} == {row[:2] for row in exist}


@pytest.mark.parametrize(
    ("per", "releases"),
    [("", ["2.12", "2.14"]), ("per: [python, ctk],", ["2.12"]), ("per: [python],", [None])],
)
def test_builds_get_the_torch_of_their_rows(repo, per, releases):
    repo.render(AXES + f"builds: {{wheel: {{{per} run: make}}}}\n", "{ctk: 12.6, torch: all}")
    assert [build["torch"] for build in repo.rows("--builds")] == releases
    if releases[0]:
        assert torch_of(repo, repo.ids("--builds")[0]) == "index cu126"


def test_a_build_whose_toolkit_has_no_torch_is_refused(repo):
    builds = "builds: {wheel: {per: [ctk-major, torch], ctk: {12: 12.4}, run: make}}\n"
    assert "for one of these builds, torch 2.14 was never" in repo.refusal(
        AXES + builds, "{ctk: 12.6}"
    )


def test_a_custom_axis_named_torch_keeps_its_meaning(repo):
    repo.render("custom: {torch: [2.7, nightly]}\n", "{ctk: 13.0, torch: all}", "{}")
    assert [row["torch"] for row in repo.rows()] == ["2.7", "nightly", None]
    assert '"torch": {' not in repo.read(".github/cimatrix/rows.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (AXES.replace("2.14", "2.14+cu126"), "'2.14+cu126' is not a release of torch"),
        (AXES + "custom: {torch: [2.12]}", "the name 'torch' is taken"),
        (AXES + "custom: {Torch: [2.12]}", "the name 'Torch' is taken"),
        (AXES + "torch: {index: 'https://example.org/whl'}", "is not an index for each variant"),
        (AXES + "torch: {index: 'https://[mirror/{variant}'}", "mend its host or its port"),
        (AXES + "torch: {index: 'https://mirror:port/{variant}'}", "mend its host or its port"),
        (AXES + "torch: {index: 'https:///{variant}'}", "it has no host"),
        (AXES + "torch: [2.12]", "`torch` takes a mapping"),
        ("torch: {index: 'https://example.org/{variant}'}", "no row has the built-in field"),
        (AXES + "catalog: {torch: {2.14: {variants: {'12.8': {}}}}}", "is not a variant of torch"),
    ],
)
def test_bad_input(repo, text, message):
    assert message in repo.refusal(text)


def test_the_catalog_can_be_corrected(repo):
    patch = "catalog: {torch: {2.14: {variants: {cu128: {linux-amd64: []}}}}}\n"
    assert torch_of(repo.render(AXES + patch, "{ctk: 12.8}")) == "index cu128"


def test_a_row_without_a_toolkit_needs_a_driver_for_that_of_torch(repo):
    assert "CUDA 13.0, which the row's driver cannot run" in repo.refusal(
        AXES, "{ctk: none, driver: 535}"
    )
    assert torch_of(repo.render(AXES, "{ctk: none, driver: 535, torch: 2.10}")) == "pypi cu128"


def test_of_conda_rows_only_those_of_a_pixi_workspace_have_their_own(repo):
    text = "conda: {pixi: '{name}'}\ndefaults: {toolkit: conda}\n"
    repo.render(AXES + text, "{name: locked}", "{gpu: l4}")
    assert [torch_of(repo, part) for part in ("locked", "l4")] == ["host", "pypi cu130"]


@pytest.mark.parametrize("argv", [["show", "py"], ["run", "py", "--dry-run"]])
def test_a_mirror_is_named_without_its_login(repo, argv):
    mirror = "torch: {index: 'https://me:secret@example.org/{variant}'}"
    said = repo.render(AXES + mirror, "{ctk: 12.6}").call(*argv).out
    assert "https://example.org/cu126/torch/" in said
