"""What `init` writes, run as it stands."""

import pytest
import yaml
from support import PYTHON
from support import wheels as wheel_maker
from support.act import act, checkout

PROJECT = f"""
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "my-lib"
version = "1"
requires-python = "=={PYTHON}.*"
dependencies = ["cuda-core[cu12]", "helper"]
[tool.setuptools.packages.find]
where = ["src"]
[tool.uv.sources]
helper = {{path = "vendor/helper-7.0-py3-none-any.whl"}}
[tool.pytest.ini_options]
markers = ["gpu: needs one", "slow"]
"""
TESTS = """
import pytest
def test_anywhere(): import my_lib
@pytest.mark.gpu
def test_kernel(): raise RuntimeError("no GPU")
"""


def project(repo):
    repo.write("pyproject.toml", PROJECT)
    repo.write("src/my_lib/__init__.py", "")
    repo.write("tests/test_it.py", TESTS)
    wheel_maker.write(repo.path / "vendor", "helper", "7.0")
    return repo


def test_a_fresh_projects_first_pull_request_is_green_on_githubs_runners(tmp_path, wheels):
    repo = project(checkout(tmp_path))
    repo.run("init")
    repo.run("render")
    assert {row["runs-on"] for row in repo.rows("--tier", "pull-request")} == {"ubuntu-24.04"}
    run = act(repo, wheels, "cimatrix-pull-request.yml")
    assert (run.code, run.jobs["gate"]) == (0, "success"), run.log
    assert "No GPU was tested" in run.log
    [result] = run.results.values()
    assert list(result["suites"]) == ["import", "cpu"]
    assert result["suites"]["cpu"]["tests"]["passed"] == ["tests/test_it.py::test_anywhere"]
    assert result["packages"]["helper"] == "7.0"
    assert result["packages"]["nvidia-cuda-nvrtc-cu12"] == "12.9.86"


def test_a_built_wheel_gets_the_projects_uv_sources(offline):
    project(offline).write("src/kernel.cu", "")
    offline.call("init")
    # It compiles nothing, so it needs no toolkit.
    text = offline.read("matrix.yml").replace("[python, ctk]", "[python]")
    offline.write("matrix.yml", text.replace("    archs: tested\n", ""))
    offline.render().run("run", "wheels-cpu", "--results", "results")
    assert offline.result("wheels-cpu")["packages"]["helper"] == "7.0"


def test_no_gpu_row_starts_by_itself(repo):
    repo.call("init")
    callers = [name for name in repo.render().files() if "workflows/cimatrix-" in name]
    events = {
        name.rpartition("cimatrix-")[2]: list(yaml.safe_load(repo.read(name))[True])
        for name in callers
    }
    assert events == {
        "gpu.yml": ["workflow_dispatch"],
        "pull-request.yml": ["pull_request", "merge_group", "workflow_dispatch"],
    }


def test_the_commented_runners_serve_every_row(repo):
    repo.call("init")
    before = repo.ids()
    text = repo.read("matrix.yml").replace("# runners:", "runners:")
    repo.write("matrix.yml", text.replace("#   - ", "  - ").replace("#     runs-on", "    runs-on"))
    assert repo.ids() == before
    repo.call("check", "--strict")


@pytest.mark.parametrize(
    ("text", "selected"),
    [
        (
            "[pytest]\nmarkers =\n  slow\n  requires_cuda(x): why\n  mgpu\n",
            "not requires_cuda and not mgpu",
        ),
        ("[pytest]\nmarkers = no_gpu: runs anywhere\n", None),
    ],
)
def test_markers_of_a_gpu_are_left_out_on_cpus(repo, text, selected):
    repo.write("pytest.ini", text)
    repo.write("tests/test_it.py", TESTS)
    repo.call("init")
    suite = yaml.safe_load(repo.read("matrix.yml"))["test"].get("cpu")
    assert (suite and suite["run"]) == (selected and f'pytest -m "{selected}"')


@pytest.mark.parametrize(
    "tests",
    [
        "@pytest.mark.gpu\ndef test_a(): pass",
        "pytestmark = [pytest.mark.gpu]\ndef test_a(): pass",
        "@pytest.mark.gpu\nclass TestA:\n    def test_a(self): pass",
    ],
)
def test_no_suite_is_written_that_would_select_no_test(repo, tests):
    project(repo).write("tests/test_it.py", tests)
    repo.call("init")
    assert list(yaml.safe_load(repo.read("matrix.yml"))["test"]) == ["unit", "import"]


def test_a_uv_project_that_is_no_package_gets_its_needs_and_the_gate_says_that_no_suite_ran(
    offline,
):
    text = PROJECT.partition("[project]")[2].replace(
        "[tool.uv.sources]", "[tool.uv]\npackage = false\n[tool.uv.sources]"
    )
    project(offline).write("pyproject.toml", f"[project]{text}")
    offline.write("tests/test_it.py", "")
    offline.call("init")
    offline.render().run("run", "cpu", "--results", "results")
    assert {"helper", "my-lib"} & offline.result()["packages"].keys() == {"helper"}
    assert "no suite ran" in offline.call("gate", "results", "--tier", "pull-request").out
