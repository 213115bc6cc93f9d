"""Selectors."""

import pytest

from cimatrix.runtime.inject.cimatrix_paths import compile_selectors


@pytest.mark.parametrize(
    ("selector", "test", "matches"),
    [
        ("tests/nvml", "tests/nvml/a.py::t", True),
        ("./tests/nvml/", "tests/nvml/a.py::t", True),
        ("tests/nvml", "tests/nvml2/a.py::t", False),
        ("a.py::t", "a.py::t[1]", True),
        ("a.py::t", "a.py::t2", False),
        ("a.py::C", "a.py::C::t", True),
        ("a.py::t[a]", "a.py::ta", False),
        ("a.py::t[*b]", "a.py::t[a/b]", True),
        ("tests/*.py", "tests/deep/a.py::t", False),
        ("tests/**/a.py", "tests/a.py::t", True),
        ("*::t", "tests/deep/a.py::t", True),
        ("*gpu*", "tests/gpu/a.py::t", True),
        ("*gpu*", "tests/a.py::test_gpu", False),
        ("*gpu*", "tests/a.py::t[x/gpu]", False),
        ("tests/**.py", "tests/a.txt::t[a.py]", False),
        ("tests/*_slow", "tests/a.py::test_slow", False),
        ("*::*gpu*", "tests/a.py::test_gpu", True),
    ],
)
def test_selectors(selector, test, matches):
    assert bool(compile_selectors([selector]).match(test)) == matches
