"""The README, followed by someone who has only just installed cimatrix. Its test command is what CI itself runs."""

import os
import shutil
import sys

import pytest
from support import BIN, PYTHON, ROOT, docs, large_download, tool

README = ROOT / "README.md"
EXAMPLE = ROOT / "docs/examples/compiled"


def test_its_matrix_is_that_of_the_example():
    assert (
        docs.named(README, "matrix.yml") == "# matrix.yml\n" + (EXAMPLE / "matrix.yml").read_text()
    )


@pytest.fixture
def source(repo):
    """A copy of this repository, on a machine that has no cimatrix yet."""
    large_download("cimatrix's dependencies and two CUDA toolkits")
    repo.env = repo.online()
    folders = [folder for folder in repo.env["PATH"].split(os.pathsep) if folder != str(BIN)]
    repo.env["PATH"] = os.pathsep.join(
        [os.path.dirname(os.path.realpath(sys.executable)), *folders]
    )
    repo.env.pop("VIRTUAL_ENV", None)
    copy = repo.path.parent / "source"
    for name in ("cimatrix", "templates", ".github"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "matrix.yml", "action.yml"):
        shutil.copy(ROOT / name, copy)
    who = ["-c", "user.name=tests", "-c", "user.email=tests@example.org"]
    for argv in (["init"], ["add", "."], [*who, "commit", "--message=all"]):
        repo.start(tool("git"), *argv, cwd=copy)
    return copy


def test_its_first_command_installs_and_renders(repo, source):
    (block,) = docs.blocks(README, "sh")
    first = next(line for line in block.splitlines() if not line.startswith("#"))
    assert ".github/ is up to date" in repo.start("bash", "-c", first, cwd=source).out


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_its_example_reaches_a_green_gate_away_from_the_checkout(repo, source, way):
    home = repo.path.parent
    package = f"git+{source.as_uri()}"
    if way == "wheel":
        repo.start(
            tool("uv"),
            "build",
            "--wheel",
            "--python",
            sys.executable,
            "--out-dir",
            home / "dist",
            source,
        )
        (package,) = (home / "dist").glob("*.whl")
    repo.start(tool("uv"), "venv", "--python", sys.executable, home / "env")
    repo.start(tool("uv"), "pip", "install", "--python", home / "env", package)
    shutil.rmtree(source)
    repo.env["PATH"] = f"{home / 'env/bin'}{os.pathsep}{repo.env['PATH']}"
    shutil.copytree(EXAMPLE, repo.path, dirs_exist_ok=True)
    docs.follow(repo, README, PYTHON)
    assert repo.start("bash", "-c", "command -v cimatrix").out.startswith(str(home / "env"))
