"""`check --resolve`, through uv."""

import re

import pytest
from support import indexes

TEST = "test: {t: pytest}\n"


def resolved(repo, ctk, *argv, text="", code=0):
    return (
        repo.matrix(TEST + text, f"{{ctk: {ctk}, os: [linux, windows]}}")
        .run("check", "--resolve", *argv, code=code)
        .out
    )


def test_resolve_passes_what_fits(offline):
    assert "0 errors" in resolved(offline, "[12.6, 13.0]", "cuda-core[cu{ctk_major}]")


def test_resolve_explains_a_conflict(offline):
    said = resolved(offline, "[13.2, 13.5]", "torch", code=1)
    assert said.count("error[resolve-conflict]") == 1
    for part in (
        "torch 2.16.0 would resolve with cuda-toolkit 13.2.2",
        "ctk13.5-wheels, windows",
        "test it on ctk 13.2",
    ):
        assert part in said


def test_resolve_finds_a_row_with_no_wheel_and_the_hotfix_that_mends_it(offline):
    said = resolved(offline, "12.2", "cuda-core[cu12]", code=1)
    assert "error[no-toolkit-wheel]" in said
    assert "cuda-core falls back to 0.3.0" in said
    hotfix = re.search(r"(?s)  hotfixes:.*?\]\n", said)[0].replace("\n  ", "\n")[2:]
    assert 'constraints: ["nvidia-nvjitlink-cu12==12.9.86"]' in hotfix
    resolved(offline, "12.2", "cuda-core[cu12]", text=hotfix)


@pytest.mark.parametrize(
    ("install", "code"),
    [
        ("""'pip install -q ".[cu$CIMATRIX_CTK_MAJOR]" && echo torch'""", 0),
        ("'uv sync --extra cu${CIMATRIX_CTK_MAJOR}'", 0),
        ("""'python -m pip install "$CIMATRIX_ARTIFACTS"/p.whl[cu13] > log'""", 0),
        ("./install.sh", 0),
        ("pip install .", 1),
        ("['pip install -e .[cu13]', pip install -r more.txt]", 1),
    ],
)
def test_resolve_reads_the_install_commands_and_builds_nothing(offline, install, code):
    offline.write("more.txt", "torch")
    offline.write(
        "pyproject.toml",
        '[project]\nname = "p"\ndynamic = ["version"]\n[project.optional-dependencies]\ncu13 = ["p[base]"]\nbase = ["cuda-core[cu13]"]',
    )
    assert ("0 errors" in resolved(offline, "13.0", text=f"install: {install}", code=code)) == (
        code == 0
    )


def test_resolve_says_what_it_could_not_follow(offline):
    offline.write(
        "pyproject.toml",
        '[project]\nname = "p"\n[project.optional-dependencies]\ncu13 = ["cuda-core[cu13]"]',
    )
    said = resolved(
        offline,
        "13.0",
        text="install: [pip install cuda-toolkit, 'if true; then pip install torch; fi']",
    )
    assert "warning[not-resolved]: `if true" in said


def test_resolve_never_gives_up_the_package_that_a_row_is_named_after(offline):
    said = resolved(
        offline,
        "12.6, torch: 2.10.0",
        "torch",
        text="custom: {torch: {package: torch, values: [2.10.0]}}",
        code=1,
    )
    assert "torch 2.10.0 would resolve with nvidia-cuda-nvrtc-cu12 12.9.86" in said


def test_could_not_resolve_is_not_a_pass(repo):
    assert "error[resolve-failed]" in resolved(repo, "13.0", "cuda-core[cu13]", code=1)


def test_resolve_takes_a_rows_torch_from_where_the_row_will(offline, tmp_path):
    with indexes.serving(tmp_path / "whl") as index:
        indexes.torch(
            index.folder / "cu126/torch", "2.14.1+cu126", "cu126", ["nvidia-cuda-nvrtc-cu12"]
        )
        text = f"axes: {{python: [3.12], torch: [2.14]}}\ntorch: {{index: '{index.url}/{{variant}}'}}\n"
        assert "0 errors" in resolved(offline, "12.6", "wheel", text=text)
        assert "resolve-conflict" in resolved(offline, "12.6", "torch<2.14", text=text, code=1)
