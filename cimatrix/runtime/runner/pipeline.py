"""Taking a job through its stages, with its result on disk and nothing left running however it ends."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..plan.store import Stored
from ..report.errors import Failure, some
from ..requests import RowRequest
from .compiler import CompilerGuard, guarding
from .job import Job, Stage, new_job
from .record import save


@contextmanager
def job_for(stored: Stored, request: RowRequest, *, compiles: bool = False) -> Iterator[Job]:
    with ExitStack() as stack:
        scratch = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="cimatrix-", ignore_cleanup_errors=True)
        )
        compiler = CompilerGuard()
        if compiles and request.verify:
            compiler = stack.enter_context(guarding(stored.plan.row(request.row), stored.root))
        yield new_job(stored, request, Path(scratch), compiler)


def run_stages(job: Job, stages: list[Stage]) -> Job:
    """Raises the failure of the first stage that has one."""
    finished = False
    save(job, finished=False)  # an earlier pass must not outlive a run that is killed
    try:
        for stage in stages:
            job = _timed(stage, job)
            if job.failure:
                raise job.failure
        finished = True
    finally:
        if names := job.leftovers.end():
            job = job.remarking([f"left running, and ended with the row: {some(names)}"])
        save(job, finished=finished)
    return job


def _timed(stage: Stage, job: Job) -> Job:
    start = time.monotonic()
    try:
        job = stage(job)
    except Failure as failure:
        job = job._replace(failure=failure)
    return job._replace(seconds={**job.seconds, stage.__name__: round(time.monotonic() - start, 3)})
