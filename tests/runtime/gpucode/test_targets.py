"""Which GPU code runs on which GPU and driver."""

import pytest

from cimatrix.runtime.gpucode.targets import for_cmake, of_arch
from cimatrix.runtime.plan.versions import Version


@pytest.mark.parametrize(
    ("arch", "isa", "cc", "api", "runs"),
    [
        ("8.0", "9.0", "8.9", "13.0", True),
        ("8.6", "9.0", "8.0", "13.0", False),
        ("8.0", "9.0", "9.0", "13.0", False),
        ("8.0+PTX", "9.0", "9.0", "13.0", True),
        ("8.0+PTX", "9.5", "9.0", "13.0", False),
        ("8.0+PTX", "9.5", "9.0", None, True),
        ("8.0+PTX", "8.5", "12.0", "12.5", True),
        ("10.0+PTX", "9.0", "9.0", "13.0", False),
        ("9.0a+PTX", "9.0", "9.0", "13.0", True),
        ("10.0a+PTX", "9.0", "10.3", "13.0", False),
        ("10.0f+PTX", "9.0", "10.7", "13.5", True),
        ("10.0f+PTX", "9.0", "12.0", "13.5", False),
    ],
)
def test_what_runs_where(arch, isa, cc, api, runs):
    assert (
        any(code.runs_on(Version(cc), api and Version(api)) for code in of_arch(arch, Version(isa)))
        == runs
    )


def test_targets_in_the_spelling_of_cmake():
    assert for_cmake(["7.5", "9.0a", "12.0+PTX"]) == "75-real;90a-real;120"
