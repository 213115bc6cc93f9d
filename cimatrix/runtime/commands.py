"""Carrying out a request. Each command imports what it uses, so that the others start quickly."""

import json
import os
from pathlib import Path

from .plan.row import Row
from .plan.store import Stored
from .report import github
from .report.errors import BadInput, Diagnostic
from .report.output import say, tell
from .requests import RowRequest, TierRequest


def plan(stored: Stored, request: TierRequest) -> tuple[str, list[Row]]:
    """The tier's name, and the rows to start."""
    from .plan.selection import to_start

    request = request.checked(stored.plan)
    return request.tier, to_start(stored.plan, request.tier, request.where, request.forks)


def env(stored: Stored, request: RowRequest) -> dict[str, str]:
    from .runner.variables import planned

    values = planned(stored, stored.plan.row(request.row), stored.plan.left_out(request.without))
    github.set_variables(values)
    return values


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
    tell(f"row {request.row}{caveat}")
    asks_the_driver = request.verify and stored.plan.row(request.row).fields.has_gpu
    inquiry = Inquiry(os.environ) if asks_the_driver else None
    try:
        from .runner import pipeline, record, stages  # while the driver wakes

        chosen = stages.stages_of_a_command() if request.command else stages.stages_of_a_row()
        with pipeline.job_for(stored, request, compiles=True) as job:
            job = pipeline.run_stages(job._replace(inquiry=inquiry), chosen)
    finally:
        if inquiry:
            inquiry.drop()
    tell(f"passed on {record.ran_on(job)}" if request.verify else "passed, not verified")


def gate(stored: Stored, request: TierRequest, results: Path, jobs: str) -> bool:
    """Judge and sum up. True unless something failed."""
    from .gate import summary
    from .gate.judge import judge
    from .report.document import as_text

    judgement = judge(stored, request.checked(stored.plan), results, jobs.split())
    say(as_text(summary.blocks(stored.plan, judgement)))
    github.add_to_summary(summary.markdown(stored.plan, judgement))
    red = [judged.row.id for judged in judgement.rows if judged.red]
    github.set_outputs({"verdict": judgement.conclusion, "failed-rows": json.dumps(red)})
    return not judgement.problems
