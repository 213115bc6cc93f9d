"""`uv.lock` against the rows' pins."""

import re

import pytest

TEST = "test: {t: pytest}\n"


def findings(repo, *argv, code=None):
    return re.findall(
        r"(?m)^matrix.yml:\d+:\d+: (\w+)\[([\w-]+)\]", repo.call("check", *argv, code=code).out
    )


@pytest.mark.parametrize(
    ("locked", "install", "severity"),
    [
        ("12.6.85", "uv sync", "warning"),
        ("12.6.85", "pip install .", "note"),
        ("12.9.86", "uv sync", None),
    ],
)
def test_a_lock_file(repo, locked, install, severity):
    repo.write("uv.lock", f'[[package]]\nname = "nvidia-cuda-nvrtc-cu12"\nversion = "{locked}"\n')
    found = findings(repo.matrix(f"{TEST}install: {install}"))
    assert [level for level, id in found if id == "lock-conflict"] == [severity] * bool(severity)
