"""What each part of the package may import."""

import ast
import sys

import pytest
from support import ROOT

from cimatrix.runtime.runner.variables import INJECT

ALLOWED = {
    "runtime": {"packaging"},
    "config": {"runtime", "yaml", "pydantic", "pydantic_core"},
    "catalog": {"runtime", "packaging", "requests", "pypi_simple"},
    "planning": {"runtime", "config", "catalog", "packaging", "__version__"},
    "render": {"runtime", "jinja2"},
    "importers": {"runtime", "config"},
    "project": {"runtime", "catalog", "packaging", "jinja2", "pypi_simple", "tomli", "tomllib"},
    "checks": {"runtime", "config", "catalog", "planning", "project"},
}
NETWORK = {"requests", "pypi_simple", "urllib", "http", "socket"}


def imports(file):
    """Top-level names, where cimatrix's own parts count as top level."""
    depth = len(file.relative_to(ROOT / "cimatrix").parts)
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (name.name.split(".")[0] for name in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level in (0, depth):
            yield from [node.module.split(".")[0]] if node.module else (name.name for name in node.names)


@pytest.mark.parametrize("part", ALLOWED)
def test_imports(part):
    for file in (ROOT / "cimatrix" / part).rglob("*.py"):
        allowed = (
            {"pytest", "cimatrix_paths", "cimatrix_skips", "cimatrix_witness"}
            if file.parent.name == INJECT.name
            else ALLOWED[part]
        )
        assert set(imports(file)) - sys.stdlib_module_names <= allowed, file


def test_planning_is_pure_and_only_update_has_a_network():
    impure = {"os", "pathlib", "subprocess", "time", "sys"}
    assert [file.name for file in (ROOT / "cimatrix/planning").rglob("*.py") if impure & set(imports(file))] == []
    assert {file.stem for file in (ROOT / "cimatrix").rglob("*.py") if NETWORK & set(imports(file))} == {
        "releases",
        "manifests",
        "refresh",
        "index",
    }


@pytest.mark.parametrize("argv", [["--help"], ["plan"], ["env", "py"], ["show"], ["show", "--format", "json"]])
def test_quick_commands_load_no_heavy_library(repo, argv):
    loaded = repo.render("").run(*argv, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    names = {line.rpartition("|")[2].strip() for line in loaded.splitlines()}
    assert "argparse" in names
    assert not names & {"yaml", "pydantic", "jinja2", "rich", "requests", "packaging"}
