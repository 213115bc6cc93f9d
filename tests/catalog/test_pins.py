"""The constraints, through pip and uv themselves."""

import re
import sys

import pytest
from packaging.specifiers import SpecifierSet
from support import PYTHON, tool
from support import wheels as wheel_maker

from cimatrix.catalog import pins
from cimatrix.catalog.facts import Catalog, built_in


def resolve(repo, installer, ctk, requirement, text=""):
    """Under nothing but what `env` prints."""
    exported = repo.render(text, f"{{ctk: {ctk}}}").run("env", "py").out
    command = (
        f"{sys.executable} -m pip install --dry-run --ignore-installed"
        if installer == "pip"
        else f"{tool('uv')} pip install --dry-run -p {sys.executable}"
    )
    done = repo.start("bash", "-c", f"{exported}{command} '{requirement}'", code=None)
    found = re.findall(r" \+ (\S+)==(\S+)", done.err) or re.findall(
        r"(\S+)-([0-9.]+)", done.out.partition("Would install")[2]
    )
    return None if done.code else {name.replace("_", "-"): version for name, version in found}


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize(
    ("ctk", "requirement", "expected"),
    [
        (
            "12.6",
            "cuda-core[cu12]",
            {"nvidia-cuda-nvrtc-cu12": "12.6.85", "nvidia-nvjitlink-cu12": "12.6.85"},
        ),
        ("13.0", "cuda-core[cu13]", {"nvidia-nvjitlink": "13.0.88"}),
        ("13.2", "torch", {"torch": "2.16.0", "nvidia-cublas": "13.4.3.11"}),
        ("13.3", "cuda-bindings[all]", {"nvidia-cufile": "1.18.1.6"}),
        ("12.6", "cuda-bindings[all]", {"cuda-bindings": "12.9.11"}),
        ("12.2", "cuda-core[cu12]", {"cuda-core": "0.3.0"}),
        (
            "13.5",
            "cuda-core[cu13]",
            {"cuda-toolkit": "13.5.1", "nvidia-nvjitlink": "13.5.79", "nvidia-cufile": "1.20.1.14"},
        ),
        ("13.5", "nvidia-curand", {"nvidia-curand": "10.4.5.76"}),
        ("13.5", "nvidia-cuda-cccl", {"nvidia-cuda-cccl": "13.3.5.0.6"}),
        ("13.5", "nvidia-cublas", {"nvidia-cublas": "13.11.0.59"}),
        ("13.5", "torch", None),
        ("12.6, toolkit: unpinned", "cuda-bindings[all]", {"nvidia-cuda-nvrtc-cu12": "12.9.86"}),
    ],
)
def test_resolutions(offline, installer, ctk, requirement, expected):
    found = resolve(offline, installer, ctk, requirement)
    assert (found and {name: found.get(name) for name in expected or found}) == expected


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_hotfix_replaces_a_pin_and_a_custom_axis_adds_one(offline, installer):
    text = "hotfixes: {h: {reason: r, constraints: ['NVIDIA_nvjitlink_cu12 >= 12.3']}}\ncustom: {core: {package: cuda-core, values: [1.3]}}"
    found = resolve(offline, installer, "12.2, core: 1.3", "cuda-core[cu12]", text)
    assert (
        found["cuda-core"],
        found["nvidia-cuda-nvrtc-cu12"],
        found["nvidia-nvjitlink-cu12"],
    ) == (
        "1.3.1",
        "12.2.140",
        "12.9.86",
    )


@pytest.mark.parametrize("how", ["PIP_CONSTRAINT", "UV_CONSTRAINT", "PIP_CONFIG_FILE"])
def test_the_users_own_constraints_still_hold(offline, how):
    mine = offline.write("../mine.txt", "cuda-core<1\n")
    offline.env[how] = str(
        offline.write("../pip.conf", f"[global]\nconstraint = {mine}\n") if "FILE" in how else mine
    )
    found = resolve(offline, "uv" if how.startswith("UV") else "pip", "12.6", "cuda-core[cu12]")
    assert (found["cuda-core"], found["cuda-bindings"]) == ("0.3.0", "12.9.11")


@pytest.mark.parametrize(
    "install",
    [
        "pip install .",
        "uv pip install --no-cache .",
        "pip install nvidia-cuda-nvrtc-cu12 && pip install --no-build-isolation .",
        "pip install nvidia-cuda-nvrtc-cu12 && python -m pip install . --no-build-isolation",
        "uv pip install nvidia-cuda-nvrtc-cu12 && uv pip install --no-cache --no-build-isolation .",
    ],
)
def test_builds_are_bound_too(offline, install):
    wheel_maker.sample_project(offline)
    offline.render(
        f"install: {install}\ntest: {{t: 'python -c \"import sample; print(sample.NVRTC)\"'}}",
        "{ctk: 12.6, gpu: none}",
    )
    assert offline.run("run", PYTHON).out.endswith("\n12.6.85\n".lstrip("\n"))


def test_each_minor_admits_its_own_pins_and_no_later_minors():
    catalog = Catalog(built_in())
    released = {ctk: toolkit.pins for ctk, toolkit in catalog.toolkits.items() if toolkit.pins}
    for at, ctk in enumerate(released):
        ranges = {name: SpecifierSet(spec) for name, spec in pins.for_minor(catalog, ctk).items()}
        assert all(
            version in ranges[name] for name, both in released[ctk].items() for version in both
        )
        later = {
            (name, version)
            for other in list(released)[at + 1 :]
            for name, both in released[other].items()
            for version in both
        }
        let_in = {
            (name, version) for name, version in later if name in ranges and version in ranges[name]
        }
        assert let_in == ({("nvidia-nvjpeg-cu12", "12.1.1.14")} if ctk == "12.1" else set())
