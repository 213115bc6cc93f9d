"""What each part of the package may import. The rules are in pyproject.toml."""

import shutil
import subprocess
import sys

import grimp
import pytest
from support import ROOT, tool


def lint_imports(folder):
    return subprocess.run(
        [tool("lint-imports"), "--no-cache"], cwd=folder, capture_output=True, text=True
    )


def test_the_import_rules_hold():
    done = lint_imports(ROOT)
    assert done.returncode == 0, done.stdout


def test_an_import_against_the_order_of_the_rooms_is_caught(tmp_path):
    shutil.copytree(ROOT / "cimatrix", tmp_path / "cimatrix")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "cimatrix/runtime/host/wrong.py").write_text("from ..gate import judge\n")
    assert (
        "cimatrix.runtime.host.wrong -> cimatrix.runtime.gate.judge"
        in lint_imports(tmp_path).stdout
    )


def test_what_is_copied_into_a_repository_needs_nothing_new():
    """import-linter can forbid a library by name, but not every library that is not named."""
    graph = grimp.build_graph("cimatrix", include_external_packages=True, cache_dir=None)
    for module in graph.find_descendants("cimatrix.runtime"):
        imported = graph.find_modules_directly_imported_by(module)
        outside = {
            name for name in imported if not name.startswith("cimatrix")
        } - sys.stdlib_module_names
        assert outside <= ({"pytest", "pluggy"} if ".inject" in module else {"packaging"}), module


def modules_loaded(repo, argv):
    loaded = repo.render("").run(*argv, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    names = {line.rpartition("|")[2].strip() for line in loaded.splitlines()}
    assert "argparse" in names
    return names


@pytest.mark.parametrize(
    "argv", [["--help"], ["plan"], ["env", "py"], ["show"], ["show", "--format", "json"]]
)
def test_quick_commands_load_no_heavy_library(repo, argv):
    names = modules_loaded(repo, argv)
    assert not names & {"yaml", "pydantic", "jinja2", "rich", "requests", "packaging"}


@pytest.mark.parametrize("argv", [["render"], ["check"], ["env", "py"]])
def test_what_a_library_imports_and_no_command_uses_is_not_loaded(repo, argv):
    names = modules_loaded(repo, argv)
    assert not names & {"importlib.metadata", "email.parser"}
