"""Real machines: their names, drivers and releases, at render time and on stand-ins."""

import os
import re
from collections import defaultdict
from pathlib import Path

import pytest
from support import hosts

from cimatrix.catalog.facts import Catalog, built_in

HARDWARE = Catalog(built_in()).hardware
ORIN = hosts.ORIN


def row(repo, entry, text=""):
    (found,) = repo.matrix(text, entry).rows()
    return found


def verify(repo, host, entry, machine, code=0, text="", **more):
    repo.render(text, entry)
    return repo.run("verify", "py", env=host(**machine) | more, code=code).text


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("GRID A100DX-40C", "a100"),
        ("NVIDIA H100XM-3-40C", "h100"),
        ("NVIDIA H200X-141C", "h200"),
        ("NVIDIA GH200L-1-18CME", "gh200"),
        ("GRID V100DX-32Q", "v100"),
        ("NVIDIA L40S-48Q", "l40s"),
        ("NVIDIA L40G-24Q", None),
        ("NVIDIA GeForce RTX 4080 Laptop GPU", None),
        ("NVIDIA GeForce RTX 2080 with Max-Q Design", None),
        ("NVIDIA RTX A2000 Embedded GPU", None),
        ("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "rtxpro6000"),
        ("Tesla V100S-PCIE-32GB", "v100"),
        ("Tesla PG500-216", "v100"),
        ("NVIDIA RTX 4000 SFF Ada Generation", "rtx4000ada"),
        ("NVIDIA GeForce RTX 2080 Ti", "rtx2080ti"),
        ("NVIDIA GeForce RTX 4070 Ti SUPER", "rtx4070ti"),
    ],
)
def test_a_name_is_of_one_model_or_none(name, model):
    assert [one for one in HARDWARE.gpus if HARDWARE.is_model(one, name, "")] == [model] * bool(
        model
    )


def test_all_of_nvidias_names():
    """A PCI id tells which names are of one chip."""
    if not os.environ.get("TESTS_GPU_NAMES"):
        pytest.skip("needs TESTS_GPU_NAMES, g_nv_name_released.h of NVIDIA's open kernel modules")
    text = Path(os.environ["TESTS_GPU_NAMES"]).read_text()
    boards, virtual = defaultdict(set), defaultdict(set)
    for device, name in set(re.findall(r'0x(\w+), 0x\w+, 0x\w+, "(.*)"', text)):
        models = [one for one in HARDWARE.gpus if HARDWARE.is_model(one, name, "")]
        assert len(models) <= (0 if re.search("Laptop|Embedded|Max-Q Design", name) else 1), name
        is_virtual = re.search(r"-[0-9]+([ABCQ]|CME)$", name)
        (virtual if is_virtual else boards)[device].add(HARDWARE.model_of(name, ""))
    assert len(virtual) > 30
    for device in virtual.keys() & boards.keys():
        assert virtual[device] <= boards[device], device


def test_a_vgpu_passes_and_a_laptop_part_needs_an_entry_of_its_own(repo, host):
    verify(repo, host, "{gpu: a100, ctk: none}", hosts.L4 | {"name": "GRID A100DX-40C", "cc": 80})
    laptop = hosts.L4 | {"name": "NVIDIA GeForce RTX 4080 Laptop GPU"}
    assert "wanted rtx4080" in verify(repo, host, "{gpu: rtx4080, ctk: none}", laptop, 3)
    own = "catalog: {gpus: {rtx4080laptop: {cc: 8.9}}}"
    verify(repo, host, "{gpu: rtx4080laptop, ctk: none}", laptop, text=own)


@pytest.mark.parametrize(
    ("name", "cc"),
    [
        ("L20", "8.9"),
        ("RTX 2080 Ti", "7.5"),
        ("RTX 3050", "8.6"),
        ("GTX 1650", "7.5"),
        ("Quadro RTX 8000", "7.5"),
        ("RTX A4500", "8.6"),
        ("RTX PRO 4500", "12.0"),
    ],
)
def test_common_boards(repo, name, cc):
    model = row(repo, f"{{gpu: {name}}}")["gpu"]
    assert (HARDWARE.model_of(f"NVIDIA {name}", cc), HARDWARE.gpus[model].cc) == (model, cc)


@pytest.mark.parametrize(
    ("entry", "branch"),
    [
        ("gpu: h20, ctk: 11.8", "535"),
        ("gpu: h800, ctk: 11.8", "525"),
        ("gpu: rtx4070, ctk: 11.8", "525"),
        ("gpu: rtx6000ada, ctk: 11.8", "525"),
        ("gpu: a800, ctk: 11.8", "515"),
        ("gpu: t4, ctk: 11.8, os: wsl", "495"),
        ("gpu: h200, ctk: 12.6, compat: true", "550"),
        ("gpu: t4, ctk: 12.6, compat: true", "535"),
    ],
)
def test_the_earliest_driver(repo, entry, branch):
    assert row(repo, f"{{{entry}, driver: earliest}}")["driver-branch"] == branch


def test_the_t4g_is_in_arm_hosts(repo):
    assert row(repo, "{gpu: t4g}")["arch"] == "arm64"
    assert "exists only on arm64" in repo.refusal("", "{gpu: t4g, arch: amd64}")


def test_a_board_that_the_catalog_does_not_name_has_a_last_driver(repo, host):
    pascal = hosts.L4 | {"name": "NVIDIA GeForce GTX 1070", "cc": 61}
    latest = "drivers: {latest: 620}"
    verify(repo, host, "{driver: latest, ctk: none}", pascal, text=latest)
    verify(repo, host, "{driver: latest, ctk: none}", hosts.L4, 3, text=latest)


@pytest.mark.parametrize(
    ("ctk", "runs", "refused"),
    [
        ("12.6", [470, 535, 550], [545, 555]),
        ("12.9", [535, 550, 560, 565, 570], [525, 555]),
        ("13.0", [535, 550, 565, 570, 575], [560]),
        ("13.1", [535, 550, 570, 575, 580], [565]),
        ("12.4", [470, 525], []),
        ("12.8", [550], []),
    ],
)
def test_forward_compatibility(repo, ctk, runs, refused):
    entry = f"{{gpu: t4, ctk: {ctk}, compat: true, driver: {runs + refused}}}"
    assert [int(one["driver"]) for one in repo.matrix("", entry).rows()] == runs


def test_wsl_needs_r495_and_pascal_though_maxwell_may_work(repo):
    assert "use driver 495" in repo.refusal("", "{os: wsl, ctk: 11.8, driver: 470}")
    assert "cannot use the K80" in repo.refusal("", "{os: wsl, ctk: 11.8, gpu: k80}")
    assert "may work" in row(repo, "{os: wsl, gpu: m60}")["notes"][0]
    assert row(repo, "{os: wsl, gpu: p100}")["notes"] == []


def test_windows_556_is_branch_555(repo):
    assert row(repo, "{os: windows, ctk: 12.5, driver: 556}")["driver-branch"] == "555"


@pytest.mark.parametrize(
    ("l4t", "jetpack", "code"),
    [
        ("35.6.5", "5.1.7", 0),
        ("35.6.9", "5.1", 0),
        ("36.4.9", "6.2", 0),
        ("36.4.1", "6.1", 0),
        ("36.4.9", "6.1", 3),
        ("36.9.0", "6.2", 3),
    ],
)
def test_a_jetpack_is_told_from_a_patch_release_that_is_not_listed(repo, host, l4t, jetpack, code):
    entry = f"{{gpu: orin, jetpack: {jetpack}, python: newest, ctk: none}}"
    verify(repo, host, entry, ORIN | {"l4t": tuple(l4t.split(".", 1))}, code)


def test_a_newer_toolkit_on_a_jetson_needs_its_upgrade_package(repo, host):
    entry = "{gpu: orin, jetpack: 6.2, python: newest, ctk: 12.9}"
    toolkit = hosts.headers(repo, 12090)
    assert "from the upgrade package" in verify(repo, host, entry, ORIN, 3, **toolkit)
    verify(repo, host, entry, ORIN | {"api": 12090, "at": "compat"}, **toolkit)


@pytest.mark.parametrize("ctk", ["13.0", "12.6"])
def test_older_toolkits_on_jetpack_7(repo, ctk):
    assert "not confirmed" in row(repo, f"{{gpu: orin, jetpack: 7.2, ctk: {ctk}}}")["notes"][0]


@pytest.mark.parametrize("gpu", ["rtxa6000", "any"])
def test_an_igx_with_a_board_is_no_jetson(repo, host, gpu):
    board = {"name": "NVIDIA RTX A6000", "cc": 86, "machine": "aarch64"}
    igx = hosts.L4 | board | {"kernel": "5.15.0-1012-nvidia-tegra-igx", "l4t": ("36", "4.3")}
    assert "580.95.05" in verify(
        repo, host, f"{{gpu: {gpu}, arch: arm64, driver: 580, ctk: none}}", igx
    )


def test_nvml_answers_no_memory_query_on_a_gb10(repo, host):
    skip = "skips: {s: {reason: r, when: {nvml: false}, tests: t}}"
    assert row(repo, "{gpu: gb10, ctk: none}", skip)["skips"] == ["s"]
    gb10 = hosts.L4 | {"name": "NVIDIA GB10", "cc": 121, "machine": "aarch64", "nvml": "partial"}
    assert "580.95.05" in verify(repo, host, "{gpu: gb10, driver: 580, ctk: none}", gb10)
