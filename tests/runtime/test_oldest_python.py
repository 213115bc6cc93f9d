"""What a CI job runs needs only Python 3.10, which is all that some runners have."""

import os

import pytest
from support import PYTHON, missing
from support.act import act, checkout

IMPORT_ALL = """
import importlib, pkgutil, runtime
for module in pkgutil.walk_packages(runtime.__path__, "runtime."):
    if ".inject." not in module.name and not module.name.endswith("__main__"):
        print(importlib.import_module(module.name).__name__)
"""


@pytest.fixture
def oldest():
    return os.environ.get("TESTS_PYTHON310") or missing("TESTS_PYTHON310, a Python 3.10")


def test_every_copied_module_imports(repo, wheels, oldest):
    (packaging,) = wheels.glob("packaging-*.whl")
    env = {"PYTHONPATH": str(packaging)}
    done = repo.render("").start(oldest, "-c", IMPORT_ALL, env=env, cwd=".github/actions/cimatrix")
    assert "runtime.runner.environments.conda" in done.out.split()


@pytest.mark.usefixtures("oldest")
def test_the_action_uses_it_for_a_row_of_a_newer_python(tmp_path, wheels):
    text = """
    test: {version: python --version}
    workflow: {after: [{run: 'echo "action: $("$CIMATRIX__RUNNER" --version)"'}]}
    """
    repo = checkout(tmp_path).render(text, "{gpu: none, ctk: none}")
    run = act(repo, wheels, "cimatrix-pull-request.yml")
    assert run.code == 0, run.log
    assert "action: Python 3.10." in run.log
    assert f"Python {PYTHON}." in run.log
