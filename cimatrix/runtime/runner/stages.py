"""The stages of a row. Each takes the job so far, and returns it with what it has learned."""

from collections.abc import Iterator

from ..host.host import Host
from ..host.interpreter import Inspection, Interpreter, inspect
from ..host.probe import probe
from ..host.toolkit import find_headers
from ..plan import rules
from ..plan.conditions import TIER
from ..plan.facts import Facts, facts_of
from ..plan.fields import ANY
from ..plan.row import Row
from ..report.errors import Diagnostic, Failure, NotTheRow
from ..report.output import tell
from ..requests import RowRequest
from ..verify.difference import difference
from ..verify.host import header_differences, host_differences
from ..verify.python import not_of_conda, python_differences, remarks
from ..verify.torch import replaced
from .builds.stages import (
    build,
    check_output,
    check_wheels,
    shelf_of,
    take_builds,
    withdraw_earlier,
)
from .environments import choice as environments
from .environments.witness import start_witness_in
from .job import Job, Stage
from .pipeline import job_for, run_stages
from .shell import run_command, run_commands
from .suites import check_suites, test
from .variables import build_caches


def stages_of(row: Row, request: RowRequest) -> list[Stage]:
    if row.build:
        preparing = [withdraw_earlier, check_host, make_builds, take_builds]
        return [*preparing, fetch, create, install_torch, build, check_output]
    if request.command:  # it takes the toolkit and the environment as they are
        return [check_current, take_builds, check_wheels, test, check_suites]
    preparing = [check_host, make_builds, take_builds, fetch, create, install_torch, install]
    return [*preparing, check_environment, check_wheels, test, check_suites]


def check_host(job: Job) -> Job:
    if not job.request.verify:
        return job
    row = job.row
    host = probe(job.plan.hardware, job.env(), driver=row.fields.has_gpu, begun=job.inquiry)
    job = job._replace(host=host)
    if row.fields.has_gpu:
        job = job._replace(facts=_measured(row, host).with_key(TIER, job.request.tier))
    return job.refused_for(host_differences(row, host, job.plan.hardware))


def make_builds(job: Job) -> Job:
    """All that it needs, or with `--builds` only those that belong in the row's own job."""
    if job.request.within:  # that row's run has made them
        return job
    for needed in job.plan.builds_of([job.row]):
        if needed.inline or not job.request.builds:
            _make(job, needed)
    return job


def _make(job: Job, needed: Row) -> None:
    request = job.request._replace(
        row=needed.id, venv=None, builds=shelf_of(job), within=job.row.id
    )
    tell(f"build {needed.id}")
    try:
        with job_for(job.stored, request, compiles=True) as inner:
            run_stages(inner, stages_of(needed, request))
    except Failure as failure:
        first, *others = failure.diagnostics
        named = first._replace(message=f"build {needed.id}: {first.message}")
        raise type(failure)(named, *others) from None


def fetch(job: Job) -> Job:
    fields = job.row.fields
    if not (fields.ctk and fields.needs_headers):
        return job
    from .toolkits.stage import with_toolkit

    return _check_headers(with_toolkit(job, fields.ctk))


def create(job: Job) -> Job:
    active = environments.fresh(job, job.request.venv or job.scratch / "venv")
    python = inspect(active.python, active.variables).survey
    start_witness_in(python, job.reports)
    job = job._replace(python=active.python, base=active.variables, conda=active.conda)
    if python.python == job.row.fields.python:  # a pixi workspace may have any
        job = job._replace(facts=job.facts.with_python(python.version))
    return _announce(_with_caches(job), final=False)


def install_torch(job: Job) -> Job:
    if job.row.torch is None:
        return job
    from .environments.torch import with_torch

    return with_torch(job, job.row.torch)


def install(job: Job) -> Job:
    job = run_commands(job, "install", job.plan.install)
    # Or `uv run` in a suite would undo the install.
    return job._replace(base={**job.base, "UV_NO_SYNC": "1"})


def check_environment(job: Job) -> Job:
    job = _check_python(job, inspect(job.python, job.env()))
    if job.toolkit and job.row.fields.needs_wheels:
        from .toolkits.stage import with_wheels_first

        job = with_wheels_first(job)
    return _announce(job.refused_for(_failed_commands(job)), final=True)


def check_current(job: Job) -> Job:
    """The host and the Python are asked at once, since each takes a moment and neither needs the other."""
    active = environments.current(job.row, job.scratch, job.env(), job.request.command)
    inspection = Inspection(active.python, active.variables)
    job = _check_headers(check_host(job._replace(python=active.python)))
    try:
        job = _check_python(job, inspection.answer())
    except NotTheRow as error:
        job = job.refused_for(error.diagnostics)
    job = job.refused_for(_failed_commands(job))
    return _announce(_with_caches(job), final=True) if job.request.command else job


def _with_caches(job: Job) -> Job:
    return job.adding(build_caches(job.stored, job.row, job.facts, job.request.without, job.base))


def _measured(row: Row, host: Host) -> Facts:
    facts = facts_of(row.fields.texts(), host.facts(row.fields.ctk), row.name, row.optional)
    if row.fields.gpu == ANY and host.model:
        return facts.with_key("gpu", (ANY, host.model))
    return facts


def _check_headers(job: Job) -> Job:
    if not (job.host and job.row.fields.needs_headers):
        return job
    headers = find_headers(job.env())
    host = job.host._replace(
        headers=headers.version, sources=job.host.sources._replace(headers=headers.file)
    )
    return job._replace(host=host).refused_for(header_differences(job.row.fields, host))


def _check_python(job: Job, python: Interpreter) -> Job:
    facts = job.facts._replace(packages=python.packages)
    if python.survey.python == job.row.fields.python:  # with --no-verify it may be any
        facts = facts.with_python(python.survey.version)
    job = job._replace(interpreter=python, facts=facts)
    job = job.remarking(remarks(job.plan, job.row, python.packages))
    if not job.request.verify:
        return job
    job = job.refused_for(not_of_conda(job.row.fields, python))
    if job.torch:
        job = job.refused_for(replaced(job.torch, python))
    return job.refused_for(python_differences(job.plan, job.row, job.pins, python))


def _failed_commands(job: Job) -> Iterator[Diagnostic]:
    if not job.request.verify:
        return
    for command in job.plan.verify:
        if command.applies(job.facts) and (status := run_command(job, "verify", command)):
            yield difference(
                f"`{command.run.strip()}`", "success", f"status {status}", "see its output above"
            )


def _announce(job: Job, *, final: bool) -> Job:
    """Print each rule once, as soon as it is known to apply."""
    if job.failure:
        return job
    earlier = job.announced or []
    lines = rules.explain(job.plan, job.decision(), job.facts, job.request.without, undecided=final)
    new = [line for line in lines if line not in earlier]
    for line in new:
        tell(line)
    return job._replace(announced=earlier + new)
