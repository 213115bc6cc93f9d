"""Finding the matrices in a file. A format is a function that yields them by name."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ..config.nodes import Seq
from ..config.reader import Source
from ..runtime.report.errors import BadInput, Diagnostic, Place, some, suggest
from . import github
from .expressions import Values, filled, holds, mapping
from .foreign import refuse_own_rules
from .triggers import Start, start_of
from .wheels import Builder, builder_of

_SYSTEMS = ("linux", "windows", "wsl", "macos")
_TIERS = ("pull-request", "pull_request", "nightly")


class SourceRow(NamedTuple):
    tier: str
    values: Values
    system: str = ""  # from the section that it stands in
    settings: Values = {}  # of a workflow's job, with this row's values filled in
    start: Start = Start()  # of its workflow
    builder: Builder | None = None  # if its job only builds wheels
    inputs: list[Values] = []  # what its job and the steps that surely run are given in `with`


Found = Iterator[tuple[str, Callable[[], list[SourceRow]]]]


def workflow(source: Source) -> Found:
    """Any GitHub workflow."""
    for name, job in _items(mapping(source.data).get("jobs")):
        if "matrix" in mapping(mapping(job).get("strategy")):
            yield name, partial(_rows_of_job, source, name, mapping(job))


def _rows_of_job(source: Source, name: str, job: Values) -> list[SourceRow]:
    settings = {
        key: job[key]
        for key in ("runs-on", "container", "continue-on-error", "with", "if")
        if job.get(key)
    }
    rows = github.expand(
        source, ("jobs", name, "strategy", "matrix"), mapping(job["strategy"])["matrix"]
    )
    start = start_of(mapping(source.data).get("on"))
    builder = builder_of(job)
    env = mapping(mapping(source.data).get("env")) | mapping(job.get("env"))
    return [
        SourceRow(
            start.tier,
            row,
            settings=mapping(filled(settings, {"matrix": row})),
            start=start,
            builder=builder,
            inputs=_inputs(job, {"matrix": row, "env": filled(env, {"matrix": row})}),
        )
        for row in rows
    ]


def _inputs(job: Values, contexts: Values) -> list[Values]:
    written = job.get("steps")
    steps = map(mapping, written if isinstance(written, list) else [])
    running = [step for step in steps if holds(step.get("if", "true"), contexts)]
    return [mapping(filled(one.get("with"), contexts)) for one in (job, *running)]


def by_system(source: Source) -> Found:
    """cuda-python and numba-cuda: systems, then tiers, then rows."""
    sections = {name: section for name, section in _items(source.data) if name.lower() in _SYSTEMS}
    jobs = [
        job
        for system, section in sections.items()
        for job in _tiers(source, section, system.lower())
    ]
    if jobs:
        yield "test-matrix", lambda: jobs


def by_job(source: Source) -> Found:
    """RAPIDS: jobs, then tiers, then rows."""
    for name, section in _items(source.data):
        if any(tier in _TIERS for tier, _ in _items(section)):
            yield name, partial(_tiers, source, section)


def bare(source: Source) -> Found:
    """Tiers of rows, or rows alone."""
    data = source.data
    if isinstance(data, dict) and not any(tier in _TIERS for tier in data):
        data = data.get("include") if list(data) == ["include"] else None
    if jobs := _tiers(source, data if isinstance(data, dict) else {"pull-request": data}):
        yield "rows", lambda: jobs


def _items(data: object) -> list[tuple[str, object]]:
    return list(mapping(data).items())


def _tiers(source: Source, section: object, system: str = "") -> list[SourceRow]:
    section = {"pull-request": section} if isinstance(section, list) else section
    return [
        SourceRow(tier, row, system)
        for tier, rows in _items(section)
        if not tier.startswith("_")
        for row in _rows(source, rows)
    ]


def _rows(source: Source, rows: object) -> list[Values]:
    """A section such as `special_runners` sorts its rows once more, by what they say themselves."""
    if isinstance(rows, dict):
        return [row for inner in rows.values() for row in _rows(source, inner)]
    if not isinstance(rows, Seq):
        return []
    for row, span in zip(rows, rows.spans, strict=True):
        if not isinstance(row, dict):
            way_out = "write it as {PY_VER: '3.12', ...}"
            source.errors.append(
                Diagnostic("a row is a mapping of keys to values", source.at(span), help=way_out)
            )
    return [mapping(row) for row in rows if isinstance(row, dict)]


FORMATS: list[Callable[[Source], Found]] = [workflow, by_system, by_job, bare]


def choose(source: Source, jobs: list[str]) -> list[SourceRow]:
    """The rows of these matrices, or of the only one."""
    if not dict(workflow(source)) and "on" not in mapping(source.data):
        refuse_own_rules(source)
    found = next(filter(None, (dict(read(source)) for read in FORMATS)), {})
    place = Place(source.name)
    if not found:
        source.raise_errors()
        way_out = "give a workflow with a `strategy.matrix`, or a file of rows by tier"
        raise BadInput(Diagnostic("there is no matrix in this file", place, help=way_out))
    if not jobs and len(found) > 1:
        message = f"this file has {len(found)} matrices: {some(found, 100)}"
        raise BadInput(Diagnostic(message, place, help="choose one or more with --job"))
    if unknown := [job for job in jobs if job not in found]:
        message = f"no matrix is named '{unknown[0]}'"
        detail = f"There are: {some(found, 100)}"
        raise BadInput(Diagnostic(message, place, detail, suggest(unknown[0], found)))
    rows = [row for job in dict.fromkeys(jobs or found) for row in found[job]()]
    source.raise_errors()
    return rows
