"""`probe`."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator

from ...catalog.facts import Catalog, built_in
from ...runtime.host import probe as probing
from ...runtime.host.host import Host
from ...runtime.host.interpreter import Interpreter, inspect, toolkit_wheel, wheels_minor
from ...runtime.plan import store
from ...runtime.plan.hardware import Hardware
from ...runtime.records import Json, encode_record
from ...runtime.report.document import Table, as_text
from ...runtime.report.errors import count
from ...runtime.report.output import say
from ...runtime.runner.environments.current import python_of


def probe(args: Namespace) -> int:
    host = probing.probe(_hardware(args.file), os.environ)
    python = inspect(python_of([], os.environ) or sys.executable, os.environ)
    if args.format == "json":
        say(json.dumps(_as_json(host, python), indent=2))
    else:
        lines = [(fact, found or "none", source) for fact, found, source in _lines(host, python)]
        say(as_text([Table(("fact", "found", "from"), lines)]))
    return 0


def _hardware(file: str | None) -> Hardware:
    plan = store.current(file)  # it has the project's own GPUs too
    if plan:
        return plan.hardware
    return Catalog(built_in()).hardware


def _of_python(python: Interpreter) -> dict[str, tuple[str | None, str]]:
    """Each fact with its source."""
    wheel = toolkit_wheel(python.packages)
    bindings = python.packages.get("cuda-bindings")
    return {
        "python": (python.survey.python, python.survey.executable),
        "toolkit": (
            wheels_minor(python.packages),
            f"{wheel} {python.packages[wheel]}" if wheel else "",
        ),
        "bindings": (bindings, "cuda-bindings" if bindings else ""),
    }


def _as_json(host: Host, python: Interpreter) -> dict[str, Json]:
    data = encode_record(host)
    sources = encode_record(host.sources)
    for key, (found, source) in _of_python(python).items():
        data[key] = found
        sources[key] = source
    return data | {"sources": sources}


def _lines(host: Host, python: Interpreter) -> Iterator[tuple[str, str | None, str]]:
    gpus = ", ".join(dict.fromkeys(f"{gpu.name} (cc {gpu.cc})" for gpu in host.gpus))
    branch = f"R{host.driver_branch}" if host.driver_branch else None
    api = (
        f"{host.driver_cuda}, forward compatibility"
        if host.driver_cuda and host.compat
        else host.driver_cuda
    )
    yield "system", f"{host.os} {host.arch}", ""
    yield (
        "gpus",
        gpus and f"{count(len(host.gpus), 'visible GPU')}: {gpus}",
        host.error or "the driver API",
    )
    yield "driver", " ".join(filter(None, [host.driver, branch])), host.sources.driver
    yield "driver API", api, host.library
    yield "NVML", "works" if host.nvml else "does not work", host.sources.nvml
    if host.jetson:
        yield (
            "Jetson",
            f"JetPack {host.jetpack or 'unknown'}, L4T {host.l4t or 'unknown'}",
            host.sources.l4t,
        )
    yield "headers", host.headers, host.sources.headers
    facts = _of_python(python)
    yield "toolkit wheels", *facts["toolkit"]
    yield "bindings", *facts["bindings"]
    yield "python", *facts["python"]
