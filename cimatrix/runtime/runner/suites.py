"""The last two stages: running the suites, and judging what their processes reported."""

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from ..gate.results import Suite
from ..inject.cimatrix_witness import hides_gpus
from ..plan.model import Command
from ..report.errors import Cancelled, Diagnostic, Failure, count
from ..report.output import tell
from ..verify import reports
from ..verify.reports import Outcome
from ..verify.suites import Evidence, suite_differences
from . import processes
from .job import Job, SuiteRun

_THE_COMMAND = Command("", "command")  # what follows `--` is a suite of this name
_FAULTS = {
    Outcome.CRASHED: "crashed the interpreter",
    Outcome.FAILED: "failed",
    Outcome.NOT_RUN: "did not get to run",
}


def test(job: Job) -> Job:
    for suite in _chosen(job):
        try:
            job = job._replace(suites={**job.suites, suite.name: _run(job, suite)})
        except KeyboardInterrupt:
            return job._replace(failure=Cancelled())
    return job


def check_suites(job: Job) -> Job:
    if job.host:
        seen = {name: run.reports for name, run in job.suites.items()}
        job = job.refused_for(
            suite_differences(Evidence(job.plan, job.row, job.pins, job.host, seen))
        )
        if job.failure:
            return job
        job = job._replace(verified=True)
    red = [
        Diagnostic(f"suite {name}: {run.suite.problem}")
        for name, run in job.suites.items()
        if run.suite.problem
    ]
    return job._replace(failure=Failure(*red)) if red else job


def _chosen(job: Job) -> list[Command]:
    if job.request.command:
        return [_THE_COMMAND]
    suites = [suite for suite in job.plan.suites if suite.applies(job.facts)]
    if job.row.fields.has_gpu and not suites:
        raise Failure(
            Diagnostic(
                "this GPU row has no suite, so it would prove nothing", help="add one under `test`"
            )
        )
    return suites


def _run(job: Job, command: Command) -> SuiteRun:
    folder = Path(tempfile.mkdtemp(dir=job.scratch))
    env = job.env(command) | {"CIMATRIX_REPORTS": str(folder)}
    start = time.monotonic()
    if job.request.command:
        status = processes.run(job.request.command, env)
    else:
        tell(f"suite {command.name}: {command.run.strip()}")
        status = processes.run(processes.bash(command.run), env, job.stored.root)
    seen = reports.read(folder)._replace(hidden=hides_gpus(env))
    tests = seen.by_outcome()
    reasons = {
        test: seen.reasons[test] for test in tests.get(Outcome.SKIPPED, []) if test in seen.reasons
    }
    seconds = round(time.monotonic() - start, 3)
    return SuiteRun(Suite(_problem(status, tests, seen.pytest), seconds, tests, reasons), seen)


def _problem(status: int, tests: Mapping[Outcome, list[str]], pytest_ran: bool) -> str:
    # The outcomes count as well as the status, which `|| true` or an early os._exit(0) would hide.
    for outcome, what in _FAULTS.items():
        if outcome in tests:
            return f"{count(len(tests[outcome]), 'test')} {what}"
    if pytest_ran and status in (0, 5) and not tests.keys() & {Outcome.PASSED, Outcome.XPASSED}:
        return "pytest ran, and no test passed"
    return f"the command ended with status {status}" if status else ""
