"""`run --dry-run`: what a run would do, by the planned facts."""

import shlex
from collections.abc import Iterator

from ...runtime.plan import rules
from ...runtime.plan.model import Command
from ...runtime.plan.store import Stored
from ...runtime.report.output import say
from ...runtime.requests import RowRequest
from ...runtime.runner.job import Job
from ...runtime.runner.pipeline import job_for


def dry_run(stored: Stored, request: RowRequest) -> None:
    with job_for(stored, request.checked(stored.plan)) as job:
        say("\n".join(_lines(job)))


def _lines(job: Job) -> Iterator[str]:
    request = job.request
    yield f"row {job.row.id}"
    yield from rules.explain(job.plan, job.decision(), job.facts, request.without)
    yield from (f"set {name}={value}" for name, value in job.own_variables().items() if value)
    if not request.command:
        yield f"make a {job.row.environment} environment with Python {job.row.fields.python}"
        yield from _commands(job, "install", job.plan.install)
    if request.verify:
        yield from _commands(job, "verify", job.plan.verify)
    if request.command:
        yield f"run: {shlex.join(request.command)}"
    else:
        yield from _commands(job, "suite", job.plan.suites)


def _commands(job: Job, phase: str, commands: list[Command]) -> Iterator[str]:
    for command in commands:
        name = f"{phase} {command.name}".strip()
        applies = command.applies(job.facts)
        if applies is None:
            name += " (if it applies)"
        if applies is not False:
            yield f"{name}: {command.run.strip()}"
