"""`probe`, on stand-in machines."""

import pytest
from support.hosts import COMPAT, L4, ORIN, V100_R535, WHEELS, WSL, headers, installed


@pytest.mark.parametrize(
    ("machine", "env", "expected"),
    [
        (
            V100_R535,
            {},
            {
                "driver": "535.216.03",
                "driver-branch": "535",
                "driver-cuda": "12.2",
                "nvml": True,
                "gpus": [{"name": "Tesla V100-PCIE-32GB", "cc": "7.0", "model": "v100"}],
            },
        ),
        (
            L4,
            {"CUDA_VISIBLE_DEVICES": ""},
            {
                "gpus": [],
                "driver-cuda": "13.0",
                "nvml": True,
                "error": "no GPU is visible (cuInit returned 100)",
            },
        ),
        (L4 | {"fault": "stub", "nvml": ""}, {}, {"stub": True, "driver-cuda": None, "gpus": []}),
        (
            L4 | {"fault": "hang"},
            {"CIMATRIX_PROBE_TIMEOUT": "2"},
            {"error": "cuInit did not answer within 2 s", "gpus": []},
        ),
        (
            L4 | {"fault": "crash"},
            {},
            {"error": "cuInit crashed (status -6)", "driver-cuda": "13.0"},
        ),
        (
            L4 | {"nvml": "crash", "proc": True},
            {},
            {"error": "", "nvml": False, "driver": "580.95.05"},
        ),
        (L4 | {"nvml": ""}, {}, {"driver": None, "driver-branch": "580", "nvml": False}),
        (L4 | {"driver": "640.10", "api": 13090}, {}, {"driver-branch": "640", "compat": False}),
        (
            ORIN,
            {},
            {
                "arch": "arm64",
                "jetson": True,
                "jetpack": "6.2",
                "l4t": "36.4.3",
                "nvml": False,
                "driver": "540.4.0",
                "driver-branch": None,
            },
        ),
        (
            ORIN | {"nvml": "", "l4t": ("35", "4.1")},
            {},
            {"jetpack": "5.1.2", "nvml": False, "driver": None},
        ),
        (ORIN | {"l4t": None}, {}, {"jetson": True, "jetpack": None}),
        (WSL, {}, {"os": "wsl", "driver-branch": "580"}),
        (COMPAT, {}, {"compat": True, "driver-branch": "535", "driver-cuda": "13.0"}),
        (COMPAT | {"at": "lib"}, {}, {"compat": True}),
    ],
)
def test_probe(repo, host, machine, env, expected):
    found = repo.run("probe", "--format", "json", env=host(**machine) | env).json()
    assert {key: found[key] for key in expected} == expected


def test_probe_keeps_four_facts_apart_and_says_where_each_came_from(repo, host):
    env = host(**L4) | headers(repo, 12060) | installed(repo, *WHEELS)
    shown = " ".join(repo.run("probe", env=env).out.split())
    for part in (
        "driver 580.95.05 R580 NVML",
        f"headers 12.6 {env['CUDA_HOME']}/include/cuda.h",
        "toolkit wheels 12.9 nvidia-cuda-nvrtc-cu12 12.9.86",
        "bindings 12.9.11",
    ):
        assert part in shown
