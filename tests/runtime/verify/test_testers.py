"""Whether the processes that ran tests were the row's Python, under the row's rules."""

import json
import sys

import pytest
from support import BIN, PYTHON, tool

MATRIX = """
defaults: {gpu: none, ctk: none}
env: {MODE: fast}
skips: {s: {reason: r, tests: "test_x.py::test_bad"}}
hotfixes: {h: {reason: r, env: {NO_CACHE: 1}, append: {CFLAGS: -DH}}}
install: uv pip install pytest
"""
TESTS = "import os\ndef test_it(): print('SEEN', os.environ.get('NO_CACHE'))\ndef test_bad(): assert False"
ONE = "test_x.py::test_it"


def run(repo, code, **suites):
    repo.write("test_x.py", TESTS)
    return repo.render(f"{MATRIX}test: {json.dumps(suites)}").run("run", "cpu", code=code).text


@pytest.mark.parametrize(
    ("suite", "why"),
    [
        ('CFLAGS="$CFLAGS -O2" PYTHONPATH=src pytest', ""),
        ('PYTEST_PLUGINS="$PYTEST_PLUGINS,pytester" python -I -m pytest', ""),
        ({"run": "pytest", "env": {"MODE": "slow"}}, ""),
        ("uv venv own && uv pip install -p own pytest && own/bin/pytest", ""),
        ("uv run --no-project --with setuptools python -m pytest", ""),
        (
            "NO_CACHE=0 pytest",
            "NO_CACHE: wanted the value of hot-fix h in the tests, found another value",
        ),
        ("env -u MODE pytest", "MODE: wanted the value of the row in the tests, found it unset"),
        ("CFLAGS=-DHX pytest", "CFLAGS: wanted"),
        ("uv pip install pytest-xdist; MODE=slow pytest -n 1", "MODE: wanted"),
        (
            'uv pip install pytest-xdist; echo \'import os; os.environ["MODE"] = "own"\' > conftest.py; pytest -n 1',
            "",
        ),
        (f"CIMATRIX_SKIPS= pytest {ONE}", "CIMATRIX_SKIPS: wanted"),
        (f'env -i "$(which pytest)" {ONE}', "the row's variables: wanted them in the tests"),
        (f"PYTEST_PLUGINS= pytest {ONE}", "with cimatrix's plugin"),
        (f"pytest; pytest -p no:cimatrix_pytest {ONE}", "with cimatrix's plugin"),
        (f"{BIN}/pytest", "the tests' environment: wanted the row's"),
    ],
)
def test_what_reaches_the_tests(offline, suite, why):
    assert why in run(offline, 3 if why else 0, t=suite)


@pytest.mark.parametrize(
    ("setting", "code"), [("", 0), ("set_env = PYTHONPATH=src", 0), ("set_env = NO_CACHE=0", 3)]
)
def test_tox_passes_the_rows_variables_on_by_itself(offline, setting, code):
    ini = f"[testenv]\nskip_install = true\ndeps = pytest\ncommands = pytest -s\n{setting}\n"
    offline.write("tox.ini", f"{ini}[testenv:lint]\ndeps =\ncommands = python -V")
    said = run(
        offline,
        code,
        lint=f"{tool('tox')} -e lint",
        t=f"{tool('tox')} -e py{PYTHON.replace('.', '')}",
    )
    assert ("SEEN 1" in said, "1 passed, 1 skipped" in said) == (not code, True)


def test_a_free_threaded_row_that_ends_with_the_gil_on(repo):
    """This Python passes itself off as a free-threaded one."""
    pose = "import sys; sys.abiflags = 't'; sys._is_gil_enabled = lambda: 'old_extension' in sys.modules\n"
    repo.start(tool("uv"), "venv", "-p", sys.executable, "../own")
    (site,) = (repo.path.parent / "own").glob("lib/*/site-packages")
    (site / "pose.pth").write_text(pose)
    repo.write("old_extension.py", "")
    repo.write(
        "test_x.py", "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass"
    )
    repo.render("", f"{{gpu: none, ctk: none, python: {PYTHON.rstrip('t')}t}}")
    argv = ["run", "cpu", "--", repo.path.parent / "own/bin/python", "-m", "unittest"]
    repo.run(*argv)
    repo.write("test_y.py", "import old_extension")
    assert "the GIL: wanted it off" in repo.run(*argv, code=3).err
