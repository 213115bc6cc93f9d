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
from ..terminal import torch_page


def dry_run(stored: Stored, request: RowRequest) -> None:
    with job_for(stored, request.checked(stored.plan)) as job:
        say("\n".join(_lines(job)))


def _lines(job: Job) -> Iterator[str]:
    request = job.request
    row = job.row
    yield f"{row.noun} {row.id}"
    yield from rules.explain(job.plan, job.decision(), job.facts, request.without)
    yield from (f"set {name}={value}" for name, value in job.own_variables().items() if value)
    if not request.command:
        yield from _preparations(job)
    if row.build:
        yield from _commands(job, "build", job.plan.recipes[row.build])
        return
    if not request.command:
        yield from _commands(job, "install", job.plan.install)
    if request.verify:
        yield from _commands(job, "verify", job.plan.verify)
    if request.command:
        yield f"run: {shlex.join(request.command)}"
    else:
        yield from _commands(
            job, "suite", [one for one in job.plan.suites if one.name not in request.left_out]
        )


def _preparations(job: Job) -> Iterator[str]:
    row = job.row
    shelf = job.request.builds
    for build in job.plan.builds_of([row]):
        if build.inline or not shelf:
            yield f"make build {build.id}"
        elif build.id in row.builds:
            yield f"take build {build.id} from {shelf}"
    if row.fields.ctk and row.fields.needs_headers:
        yield f"find or fetch CUDA {row.fields.ctk.minor}"
    if row.archs:
        yield f"compile for {' '.join(row.archs)}"
    kind = "conda" if row.fields.is_conda else row.environment
    if row.pixi:
        yield f"install the pixi environment {row.pixi}"
    else:
        yield f"make a {kind} environment with Python {row.fields.python}"
    if row.torch:
        page = torch_page(job.plan, row.torch)
        yield f"take torch {row.fields.torch} from: {row.torch} {page}".rstrip()


def _commands(job: Job, phase: str, commands: list[Command]) -> Iterator[str]:
    for command in commands:
        name = f"{phase} {command.name}".strip()
        applies = command.applies(job.facts)
        if applies is None:
            name += " (if it applies)"
        if applies is not False:
            yield f"{name}: {command.text}"
