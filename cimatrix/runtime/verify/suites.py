"""Whether the suites really ran on the row. Their commands can swap what was verified before them."""

import re
from collections.abc import Iterator, Mapping

from ..plan.model import Plan
from ..plan.pins import Pins
from ..plan.row import Row
from ..plan.versions import minor
from ..report.errors import Diagnostic
from .host import difference
from .python import python_differences
from .reports import Reports

_COMPILERS = re.compile(r"/lib(nvrtc|nvJitLink)(-[0-9a-f]+)?\.so[.0-9]*$")


def suite_differences(
    plan: Plan, row: Row, pins: Pins, driver: str, seen: Mapping[str, Reports]
) -> Iterator[Diagnostic]:
    """`driver` is the driver library that the probe loaded."""
    for name, suite in seen.items():
        found = [*_libraries(row, suite.libraries), *_driver(driver, suite.libraries)]
        found += [one for python in suite.testers for one in python_differences(plan, row, pins, python)]
        if suite.tox and not suite.pytest:
            way_out = "add CIMATRIX_*, PYTHONPATH and PYTEST_PLUGINS to its pass_env, or call pytest directly"
            found.append(difference("tests", "to see their Python", "tox, which hides it", way_out))
        yield from (one._replace(message=f"in suite {name}, {one.message}") for one in found)
    # One suite may be a tool with a Python of its own, or hide the GPU on purpose. All of them may not.
    others = [python for suite in seen.values() for python in suite.pythons.get("process", [])]
    if (
        others
        and not any(suite.testers for suite in seen.values())
        and all(python["python"] != row.fields.texts()["python"] for python in others)
    ):
        found_only = f"only {others[0]['python']} ({others[0]['executable']})"
        yield difference(
            "the suites' python", row.fields.texts()["python"], found_only, "call the row's own, as `python`"
        )
    if row.fields.has_gpu and seen and all(map(_hid_the_gpu, seen.values())):
        yield difference(
            "gpu", "one that the tests can see", "it hidden from every suite", "unset CUDA_VISIBLE_DEVICES"
        )


def _hid_the_gpu(suite: Reports) -> bool:
    pythons = suite.testers or suite.pythons.get("process")
    return all(python["gpus-hidden"] for python in pythons) if pythons else suite.hidden


def _libraries(row: Row, libraries: Mapping[str, str]) -> Iterator[Diagnostic]:
    """`libraries` maps each loaded file to where it came from: `wheel`, `other wheel` or `system`."""
    if "toolkit" not in row.fields.texts():
        return
    ctk = minor(row.fields.texts()["ctk"])
    for file, origin in libraries.items():
        if not (name := _COMPILERS.search(file)):
            continue
        stated = re.search(r"\.so\.([0-9]+\.[0-9]+)\.[0-9]+$", file)
        if row.fields.needs_wheels and origin != "wheel":
            way_out = "install that wheel, and take other toolkits off LD_LIBRARY_PATH"
            yield difference(f"loaded {name[1]}", "the one in this environment's wheels", file, way_out)
        elif not row.fields.needs_wheels and origin != "system":
            yield difference(
                f"loaded {name[1]}", "the system toolkit's", file, "leave that wheel out, or use `toolkit: both`"
            )
        elif origin == "system" and stated and stated[1] != ctk:
            yield difference(
                f"loaded {name[1]}", f"that of CUDA {ctk}", file, "put the row's toolkit first on the library path"
            )


def _driver(probed: str, libraries: Mapping[str, str]) -> Iterator[Diagnostic]:
    """A command can put a stub or a forward-compatibility library ahead of the one that was verified."""
    loaded = [file for file in libraries if "/libcuda.so" in file]
    if probed and loaded and probed not in loaded:
        yield difference(
            "loaded driver", probed, loaded[0], "set LD_LIBRARY_PATH in the row's `env`, where it is verified"
        )
