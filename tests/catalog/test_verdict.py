"""The three verdicts, and what driver names come to."""

import json

import pytest

from cimatrix.catalog.facts import DATA, Catalog, built_in


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("{ctk: 13.0, driver: 535}", "CUDA 13.0 cannot run on driver R535"),
        ("{ctk: 13.0, gpu: v100}", "CUDA 13.0 cannot target the V100"),
        ("{ctk: 12.0, gpu: k80}", "cannot target the K80"),
        ("{driver: 595, gpu: v100}", "R595 does not support the V100"),
        ("{ctk: 12.7}", "never released"),
        ("{gpu: b200, driver: 535}", "R535 does not support the B200"),
        ("{ctk: 12.2, arch: arm64}", "no wheels for arm64"),
        ("{ctk: 11.4}", "no wheels for amd64"),
        ("{ctk: 13.0, gpu: orin, jetpack: 6.2}", "does not run on JetPack 6.2"),
        ("{ctk: 12.3, gpu: orin, jetpack: 6.0}", "does not run on JetPack 6.0"),
        ("{ctk: 13.1, gpu: thor, jetpack: 7.0}", "does not run on JetPack 7.0"),
        ("{gpu: orin, jetpack: 6.2, driver: 580}", "driver cannot be chosen"),
        ("{gpu: orin, jetpack: 7.0}", "JetPack 7.0 does not run on the Orin"),
        ("{gpu: orin}", "needs a `jetpack`"),
        ("{gpu: l4, jetpack: 6.2}", "only a Jetson module"),
        ("{ctk: 13.3, os: windows, arch: arm64}", "does not exist for windows on arm64"),
        (
            "{ctk: 13.4, os: windows, arch: arm64, driver: 580}",
            "R580 does not exist for windows on arm64",
        ),
        ("{gpu: A100-80GB}", "did you mean 'a100'?"),
        ("{gpu: gh200, arch: amd64}", "exists only on arm64"),
        ("{gpu: none, driver: 580}", "no GPU has no `driver`"),
        ("{ctk: none, toolkit: wheels}", "has no toolkit"),
        ("{driver: 526.47, os: windows}", "cannot run on driver 526.47"),
        ("{ctk: 13.0, driver: 545, compat: true}", "does not run on R545"),
        ("{ctk: 13.0, driver: 535, compat: true, os: windows}", "only for Linux"),
        ("{ctk: 13.0, driver: 535, compat: true, gpu: rtx4090}", "cannot use a forward"),
    ],
)
def test_impossible(repo, row, why):
    assert why in repo.refusal("", row)


@pytest.mark.parametrize(
    ("row", "note"),
    [
        ("{ctk: 12.9, driver: 535}", "no PTX JIT"),
        ("{ctk: 12.6, gpu: b200}", "older than the B200"),
        ("{ctk: 12.9, gpu: orin, jetpack: 6.2}", "upgrade package"),
        ("{gpu: orin, jetpack: 6.2, toolkit: wheels}", "built for servers"),
        ("{ctk: 13.0, driver: 535, compat: true}", None),
        ("{ctk: 13.5, driver: 595, compat: true}", None),
        ("{ctk: 12.8, gpu: b200, driver: 565}", "no PTX JIT"),
        ("{ctk: 13.4, os: windows, arch: arm64}", None),
        ("{ctk: 12.2, arch: arm64, toolkit: system}", None),
        ("{ctk: 12.3, arch: arm64}", None),
        ("{gpu: xavier, jetpack: 5.1.2}", None),
    ],
)
def test_possible(repo, row, note):
    (found,) = repo.matrix("", row).rows()
    assert [note in text for text in found["notes"]] == [True] * bool(note)


@pytest.mark.parametrize(
    ("fleet", "row", "branch"),
    [
        ("{}", "{driver: earliest}", "525"),
        ("{}", "{driver: earliest, gpu: t4}", "525"),
        ("{}", "{driver: earliest, ctk: 13.3}", "580"),
        ("{}", "{driver: earliest, gpu: b200}", "570"),
        ("{}", "{driver: earliest, ctk: 13.0, compat: true}", "535"),
        ("{}", "{driver: earliest, ctk: 13.4, os: windows, arch: arm64}", "615"),
        ("{}", "{driver: latest}", "620"),
        ("{}", "{driver: latest, gpu: v100}", "580"),
        ("{}", "{driver: any}", None),
        ("{}", "{driver: R580}", "580"),
        ("{}", "{driver: 537.13, os: windows}", "535"),
        ("{}", "{driver: 596.36, os: windows}", "595"),
        ("{earliest: {12: 535}}", "{driver: earliest}", "535"),
        ("{earliest: {12: 535}}", "{driver: earliest, ctk: 13.0}", "580"),
        ("{lts: 580.65.06}", "{driver: lts}", "580"),
        ("{latest: 595}", "{driver: latest}", "595"),
        ("{latest: 595}", "{driver: latest, gpu: v100}", "580"),
    ],
)
def test_driver_branch(repo, fleet, row, branch):
    assert [one["driver-branch"] for one in repo.matrix(f"drivers: {fleet}", row).rows()] == [
        branch
    ]


def test_the_lines_shown_for_a_new_toolkit_work_as_they_are(repo):
    said = repo.refusal("", "{ctk: [13.5, 13.6]}")
    assert "cimatrix update" in said
    lines = "\n".join(line[2:] for line in said[said.index("  catalog:") :].splitlines())
    repo.render(lines, "{ctk: [13.5, 13.6]}")
    pins = repo.read(".github/cimatrix/constraints/ctk13.6.txt").splitlines()
    assert {
        "cuda-toolkit==13.6.*",
        "nvidia-cuda-nvrtc==13.6.*",
        "nvidia-cublas>13.11.0.59",
        "nvidia-cublas-cu12<0",
    } <= set(pins)


def test_a_project_adds_and_corrects_facts(repo):
    catalog = """
        catalog:
          toolkits: {14.0: {driver: 700}}
          gpus: {X-9: {cc: 12.0}, l4: {last-driver: 595}}
          jetpacks: {7.3: {ctk: 13.4, python: 3.12, gpus: [thor]}}
    """
    rows = repo.matrix(
        catalog,
        "{gpu: x9, ctk: 14.0, driver: earliest}",
        "{gpu: l4, driver: latest}",
        "{gpu: thor, jetpack: 7.3}",
    ).rows()
    assert [(row["driver-branch"], row["ctk"]) for row in rows] == [
        ("700", "14.0"),
        ("595", "12.9"),
        (None, "13.4"),
    ]
    assert "cannot target the V100" in repo.refusal(catalog, "{gpu: v100, ctk: 14.0}")
    assert "needs `cc`" in repo.refusal("catalog: {gpus: {x9: {label: X}}}")


@pytest.mark.parametrize(
    ("reported", "cc", "model"),
    [
        ("NVIDIA L40S", "8.9", "l40s"),
        ("NVIDIA A10G", "8.6", "a10g"),
        ("NVIDIA A100-SXM4-40GB", "8.0", "a100"),
        ("NVIDIA GH200 480GB", "9.0", "gh200"),
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", "12.0", "rtxpro6000"),
        ("NVIDIA GeForce RTX 2080 Ti", "7.5", "rtx2080ti"),
        ("NVIDIA RTX A1000", "8.6", None),
        ("Orin", "8.7", "orin"),
    ],
)
def test_a_reported_name_is_matched_by_whole_words(reported, cc, model):
    assert Catalog(built_in()).hardware.model_of(reported, cc) == model


def test_every_data_file_names_its_sources():
    assert [bool(json.loads(file.read_bytes())["sources"]) for file in DATA.glob("*.json")] == [
        True
    ] * 7


def test_every_minor_of_cuda_11_is_a_row(repo):
    minors = [f"11.{minor}" for minor in range(9)]
    repo.matrix("", f"{{ctk: [{', '.join(minors)}], toolkit: system, gpu: t4}}")
    assert [row["ctk"] for row in repo.rows()] == minors
    [row] = repo.matrix("", "{ctk: 11.7}").rows()
    assert "older than NVIDIA's pins" in row["notes"][-1]
