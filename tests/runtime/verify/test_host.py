"""Whether a stand-in machine is the row's."""

import pytest
from support import PYTHON
from support.hosts import COMPAT, L4, ORIN, V100_R535, WSL, headers


@pytest.mark.parametrize(
    ("text", "row", "machine", "why"),
    [
        ("", "gpu: l4, driver: 580", L4, ""),
        ("", "gpu: l4, driver: 580.95.05", L4, ""),
        ("", "driver: latest", V100_R535, ""),
        ("drivers: {earliest: 535}", "gpu: v100, driver: earliest", V100_R535, ""),
        (
            "drivers: {latest: 595}",
            "driver: latest",
            V100_R535 | {"driver": "580.95.05", "api": 13000},
            "",
        ),
        ("", "gpus: 2", L4 | {"count": 4}, ""),
        ("", "os: wsl, driver: 580", WSL, ""),
        ("", "ctk: 13.0, driver: 535, compat: true", COMPAT, ""),
        ("", "gpu: orin, jetpack: 6.2", ORIN, ""),
        ("", "gpu: none", L4 | {"fault": "crash"}, ""),
        ("", "gpu: l4", L4 | {"name": "NVIDIA L40S"}, "gpu: wanted l4, found NVIDIA L40S"),
        ("", "gpus: 2", L4, "wanted at least 2"),
        ("", "driver: earliest", L4, "driver: wanted R525 (earliest), found 580.95.05"),
        ("drivers: {lts: 535}", "driver: lts", L4, "wanted R535 (lts)"),
        ("", "driver: 580.65.06", L4, "wanted 580.65.06"),
        ("", "driver: 580.95.05", L4 | {"nvml": ""}, "wanted 580.95.05"),
        ("drivers: {latest: 595}", "driver: latest", L4, "wanted R595 or newer"),
        (
            "",
            "ctk: 13.0",
            L4 | {"driver": "535.216.03", "api": 12020},
            "driver API: wanted 13.0 or newer",
        ),
        (
            "",
            "ctk: 13.0",
            V100_R535 | {"driver": "580.95.05", "api": 13000},
            "wanted compute capability 7.5",
        ),
        ("", "driver: 535", COMPAT, "the driver's own library"),
        ("", "driver: 535, compat: true", V100_R535, "compat: wanted"),
        ("", "", WSL, "os: wanted linux, found wsl"),
        ("", "arch: arm64", L4, "arch: wanted arm64"),
        ("", "", L4 | {"fault": "stub"}, "stub"),
        ("", "", L4 | {"fault": "crash"}, "cuInit crashed"),
        ("", "gpu: orin, jetpack: 6.0", ORIN, "wanted 6.0, found 6.2"),
        ("", "gpu: orin, jetpack: 6.2", ORIN | {"l4t": None}, "mount /etc/nv_tegra_release"),
        ("verify: ['true', 'exit 5']", "", L4, "`exit 5`: wanted success"),
    ],
)
def test_the_host(repo, host, text, row, machine, why):
    repo.render(text, f"{{python: {PYTHON}, toolkit: system, {row}}}")
    major, minor = repo.rows()[0]["ctk"].split(".")
    done = repo.run(
        "verify",
        "py",
        env=host(**machine) | headers(repo, int(major) * 1000 + int(minor) * 10),
        code=3 if why else 0,
    )
    assert (why or "this is") in done.text


def test_all_differences_are_listed_with_a_way_out_and_nothing_runs(repo, host):
    repo.render("install: touch ran", "{gpu: h100, driver: 535, python: 3.9}")
    said = repo.run("run", "h100", "--", "touch", "ran", env=host(**L4), code=3).err
    assert said.count("error: ") == said.count("help: ") == 4
    assert repo.run("run", "h100", env=host(**L4), code=3).err.count("error: ") == 2, (
        "the host comes before the install"
    )
    assert not (repo.path / "ran").exists()


def test_a_gpu_hidden_from_the_runner(repo, host):
    env = host(**L4) | {"CUDA_VISIBLE_DEVICES": ""}
    assert (
        "no GPU is visible"
        in repo.render("", "{ctk: none}").run("run", "py", "--", "true", env=env, code=3).err
    )


def test_the_driver_is_asked_under_the_rows_own_variables(repo, tmp_path, host):
    """The runner asks early, before it knows them."""
    machine = host(**L4)
    repo.render(f"env: {{LD_LIBRARY_PATH: '{machine['LD_LIBRARY_PATH']}'}}", "{gpu: l4, ctk: none}")
    repo.run("run", "l4", "--", "true", env=machine | {"LD_LIBRARY_PATH": str(tmp_path)})
