"""Whether the suites really ran on the row. Their commands can swap what was verified before them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..host.host import Host
from ..plan.model import Plan
from ..plan.pins import Pins
from ..plan.row import Row
from ..report.errors import Diagnostic
from .difference import difference
from .python import python_differences
from .reports import Origin, Reports

_COMPILERS = re.compile(r"/lib(nvrtc|nvJitLink)(-[0-9a-f]+)?\.so[.0-9]*$")


class Evidence(NamedTuple):
    """A row, and all that was seen of its run."""

    plan: Plan
    row: Row
    pins: Pins
    host: Host
    suites: dict[str, Reports]


def suite_differences(evidence: Evidence) -> list[Diagnostic]:
    found = [
        one._replace(message=f"in suite {name}, {one.message}")
        for name, suite in evidence.suites.items()
        for check in OF_EACH_SUITE
        for one in check(evidence, suite)
    ]
    found += [one for check in OF_ALL_SUITES for one in check(evidence)]
    return list(dict.fromkeys(found))


def _libraries(evidence: Evidence, suite: Reports) -> Iterator[Diagnostic]:
    fields = evidence.row.fields
    for file, origin in suite.libraries.items():
        name = _COMPILERS.search(file)
        if not (name and fields.ctk):
            continue
        what = f"loaded {name[1]}"
        stated = re.search(r"\.so\.([0-9]+\.[0-9]+)\.[0-9]+$", file)
        if fields.needs_wheels and origin is not Origin.WHEEL:
            way_out = "install that wheel, and take other toolkits off LD_LIBRARY_PATH"
            yield difference(what, "the one in this environment's wheels", file, way_out)
        elif not fields.needs_wheels and origin is not Origin.SYSTEM:
            yield difference(
                what, "the system toolkit's", file, "leave that wheel out, or use `toolkit: both`"
            )
        elif origin is Origin.SYSTEM and stated and stated[1] != fields.ctk.minor:
            way_out = "put the row's toolkit first on the library path"
            yield difference(what, f"that of CUDA {fields.ctk.minor}", file, way_out)


def _driver(evidence: Evidence, suite: Reports) -> Iterator[Diagnostic]:
    """A command can put a stub or a forward-compatibility library ahead of the one that was verified."""
    probed = evidence.host.library
    loaded = [file for file in suite.libraries if "/libcuda.so" in file]
    if probed and loaded and probed not in loaded:
        way_out = "set LD_LIBRARY_PATH in the row's `env`, where it is verified"
        yield difference("loaded driver", probed, loaded[0], way_out)


def _testers(evidence: Evidence, suite: Reports) -> Iterator[Diagnostic]:
    for python in suite.testers:
        yield from python_differences(evidence.plan, evidence.row, evidence.pins, python)


def _tox(_: Evidence, suite: Reports) -> Iterator[Diagnostic]:
    if any(one.tox for one in suite.statements) and not suite.pytest:
        way_out = (
            "add CIMATRIX_*, PYTHONPATH and PYTEST_PLUGINS to its pass_env, or call pytest directly"
        )
        yield difference("tests", "to see their Python", "tox, which hides it", way_out)


def _only_other_pythons(evidence: Evidence) -> Iterator[Diagnostic]:
    """One suite may be a tool with a Python of its own. All of them may not."""
    suites = evidence.suites.values()
    wanted = evidence.row.fields.python
    others = [python for suite in suites for python in suite.others]
    if (
        others
        and not any(suite.testers for suite in suites)
        and all(one.python != wanted for one in others)
    ):
        found = f"only {others[0].python} ({others[0].executable})"
        yield difference("the suites' python", wanted, found, "call the row's own, as `python`")


def _hidden_gpu(evidence: Evidence) -> Iterator[Diagnostic]:
    """One suite may hide the GPU on purpose. All of them may not."""
    if (
        evidence.row.fields.has_gpu
        and evidence.suites
        and all(map(_hid_the_gpu, evidence.suites.values()))
    ):
        way_out = "unset CUDA_VISIBLE_DEVICES"
        yield difference("gpu", "one that the tests can see", "it hidden from every suite", way_out)


def _hid_the_gpu(suite: Reports) -> bool:
    pythons = suite.testers or suite.others
    return all(python.gpus_hidden for python in pythons) if pythons else suite.hidden


OF_EACH_SUITE: list[Callable[[Evidence, Reports], Iterator[Diagnostic]]] = [
    _libraries,
    _driver,
    _testers,
    _tox,
]
OF_ALL_SUITES: list[Callable[[Evidence], Iterator[Diagnostic]]] = [_only_other_pythons, _hidden_gpu]
