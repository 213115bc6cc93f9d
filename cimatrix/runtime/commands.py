"""Carrying out a request. Each command imports what it uses, so that the others start quickly."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from .changes.narrowing import Narrowing
from .plan.row import Row
from .plan.store import Stored
from .report import github
from .report.errors import BadInput, Diagnostic
from .report.output import say, tell
from .requests import RowRequest, TierRequest


class Started(NamedTuple):
    tier: str
    builds: list[Row]
    rows: list[Row]
    narrowing: Narrowing


def plan(stored: Stored, request: TierRequest) -> Started:
    from .plan.selection import select, to_start, with_own_jobs

    plan = stored.plan
    request = request.checked(plan)
    chosen = select(plan, request.tier, request.where)
    narrowing = request.narrowed(stored)
    if narrowing.why:
        tell(narrowing.why)
    needed = [row for row in chosen if narrowing.keeps(plan, row, request.tier)]
    rows = to_start(plan, request.tier, needed, request.forks)
    return Started(request.tier, with_own_jobs(plan.builds_of(rows)), rows, narrowing)


def env(stored: Stored, request: RowRequest) -> dict[str, str]:
    from .runner.variables import planned

    request = request.checked(stored.plan)
    row = stored.plan.row(request.row)
    values = {}
    pins: list[str] = []
    if request.builds and row.builds:
        folder, pins = _take_builds(stored, row, request.builds)
        values["CIMATRIX_BUILDS"] = str(folder)
    values = planned(stored, row, request, pins) | values
    github.set_variables(values)
    return values


def _take_builds(stored: Stored, row: Row, builds: Path) -> tuple[Path, list[str]]:
    """A folder that outlives this command, and the pins of the wheels in it."""
    import tempfile

    from .host.commit import commit_of
    from .runner.builds import shelf

    folder = Path(tempfile.mkdtemp(prefix="cimatrix-builds-", dir=os.environ.get("RUNNER_TEMP")))
    # One that is made in the row's own job may be yet to come.
    ready = [id for id in row.builds if (builds / id).exists() or not stored.plan.row(id).inline]
    made = row._replace(builds=ready)
    return folder, shelf.take(stored, made, commit_of(stored.root), builds, folder).pins


def verify(stored: Stored, request: RowRequest) -> None:
    from .runner import pipeline, record, stages

    with pipeline.job_for(stored, request.checked(stored.plan)) as job:
        job = pipeline.run_stages(job, [stages.check_current])
    say(f"this is {job.row.id}: {record.ran_on(job)}")


def run(stored: Stored, request: RowRequest) -> None:
    from .host.driver import Inquiry

    if request.venv and os.path.lexists(request.venv):
        message = f"{request.venv} exists, and the row needs a fresh environment"
        raise BadInput(Diagnostic(message, help="remove it, or name another"))
    request = request.checked(stored.plan)
    caveat = "" if request.verify else ", not verified: the planned facts decide the rules"
    row = stored.plan.row(request.row)
    if row.build and request.command:
        raise BadInput(Diagnostic("a build runs its own commands", help="leave this one out"))
    tell(f"{row.noun} {row.id}{caveat}")
    asks_the_driver = request.verify and row.fields.has_gpu
    inquiry = Inquiry(os.environ) if asks_the_driver else None
    try:
        from .runner import pipeline, record, stages  # while the driver wakes

        chosen = stages.stages_of(row, request)
        with pipeline.job_for(stored, request, compiles=True) as job:
            job = pipeline.run_stages(job._replace(inquiry=inquiry), chosen)
    finally:
        if inquiry:
            inquiry.drop()
    if not row.build:
        tell(f"passed on {record.ran_on(job)}" if request.verify else "passed, not verified")
    elif request.builds:
        tell(f"passed, and is in {request.builds / row.id}")
    else:
        tell("passed; `--builds DIR` would keep its files")


def gate(stored: Stored, request: TierRequest, results: Path, jobs: str) -> bool:
    """Judge and sum up. True unless something failed."""
    from .gate import summary
    from .gate.judge import judge
    from .report.document import as_text

    judgement = judge(stored, request.checked(stored.plan), results, jobs.split())
    say(as_text(summary.blocks(stored.plan, judgement)))
    github.add_to_summary(summary.markdown(stored.plan, judgement))
    red = [judged.row.id for judged in judgement.builds + judgement.rows if judged.red]
    github.set_outputs({"verdict": judgement.conclusion, "failed-rows": json.dumps(red)})
    return not judgement.problems
