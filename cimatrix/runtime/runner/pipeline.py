"""Taking a job through its stages, with its result on disk however it ends."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..plan.store import Stored
from ..report.errors import Failure
from ..requests import RowRequest
from .job import Job, new_job
from .record import result_of
from .stages import Stage


@contextmanager
def job_for(stored: Stored, request: RowRequest) -> Iterator[Job]:
    with tempfile.TemporaryDirectory(prefix="cimatrix-", ignore_cleanup_errors=True) as scratch:
        yield new_job(stored, request, Path(scratch))


def run_stages(job: Job, stages: list[Stage]) -> Job:
    """Raises the failure of the first stage that has one."""
    finished = False
    _save(job, finished)  # an earlier pass must not outlive a run that is killed
    try:
        for stage in stages:
            job = _timed(stage, job)
            if job.failure:
                raise job.failure
        finished = True
    finally:
        _save(job, finished)
    return job


def _timed(stage: Stage, job: Job) -> Job:
    start = time.monotonic()
    try:
        job = stage(job)
    except Failure as failure:
        job = job._replace(failure=failure)
    return job._replace(seconds={**job.seconds, stage.__name__: round(time.monotonic() - start, 3)})


def _save(job: Job, finished: bool) -> None:
    if job.request.results:
        from ..gate import codec
        from ..gate.secrets import without_secrets

        result = without_secrets(result_of(job, finished=finished), os.environ, job.plan.secrets)
        codec.write(result, job.request.results)
