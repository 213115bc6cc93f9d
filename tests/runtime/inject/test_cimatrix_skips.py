"""What a skip takes, and what it leaves."""

import pytest
from support.repo import Repo

TESTS = "def test_core(needed): pass\ndef test_gpu_name(): pass"


@pytest.mark.parametrize("checkout", ["gpu-runner/repo", "work/my-gpu", "site-packages/gpu/repo"])
@pytest.mark.parametrize("script", ["pytest", "cp -R . ../gpu-copy && cd ../gpu-copy && pytest"])
def test_a_pattern_reaches_neither_the_checkouts_path_nor_names_nor_a_conftest(
    tmp_path, checkout, script
):
    repo = Repo(tmp_path / checkout)
    repo.write("conftest.py", "import pytest\n@pytest.fixture\ndef needed(): pass")
    repo.write("tests/test_core.py", TESTS)
    repo.write("tests/test_gpu.py", "raise SystemExit('imported')")
    repo.render(
        "defaults: {gpu: none, ctk: none}\nskips: {s: {reason: r, tests: ['*gpu*', '*conftest*']}}"
    )
    repo.run("run", "cpu", "--results", "results", "--", "bash", "-c", script)
    assert repo.result()["suites"]["command"]["tests"] == {
        "passed": ["tests/test_core.py::test_core", "tests/test_core.py::test_gpu_name"],
        "skipped": ["tests/test_gpu.py"],
    }
