"""The last two stages: running the suites, and judging what their processes reported."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from subprocess import TimeoutExpired

from ..gate.results import only_listed
from ..plan.model import Command
from ..report.errors import Cancelled, Diagnostic, Failure
from ..report.output import tell
from ..verify import reports
from ..verify.evidence import Evidence, Observed
from ..verify.gpu import gpu_remarks
from ..verify.suites import suite_differences
from . import leftovers, processes, variables
from .job import Job, SuiteRun
from .outcomes import suite_of
from .reasons import Reasons
from .record import save

_THE_COMMAND = Command("", "command")  # what follows `--` is a suite of this name
_SOONEST_CHECKPOINT = 0.5  # seconds
_CHECKPOINT_SHARE = 0.01  # of the time


def test(job: Job) -> Job:
    suites = _chosen(job)
    if not job.request.command:
        job = _leaving_out(job, suites)
    job.reports.mkdir()
    for suite in suites:
        job = _run(job, suite)
        if job.failure:
            break
    return job


def check_suites(job: Job) -> Job:
    suites = {name: run.suite for name, run in job.suites.items()}
    red = [
        Diagnostic(f"suite {name}: {suite.problem}")
        for name, suite in suites.items()
        if suite.problem
    ]
    # After `--`, a later command may run them; the gate sees to that.
    if only_listed(suites.values()) and not job.request.command:
        red.append(Diagnostic("pytest only listed its tests, and no suite ran any"))
    if job.host and job.interpreter:
        observed = {name: run.observed for name, run in job.suites.items()}
        evidence = Evidence(
            job.plan,
            job.row,
            job.pins,
            job.stored.root,
            job.started,
            job.host,
            job.interpreter,
            observed,
            job.wheels,
        )
        job = job.remarking(gpu_remarks(evidence))
        job = job.refused_for([*job.compiler.differences(), *suite_differences(evidence)])
        if job.failure:
            return job.refused_for(red)
        job = job._replace(verified=True)
    return job._replace(failure=Failure(*red)) if red else job


def _chosen(job: Job) -> list[Command]:
    if job.request.command:
        return [_THE_COMMAND]
    suites = [suite for suite in job.plan.suites if suite.applies(job.facts)]
    # The plan may have kept the row for a suite that turns out not to apply.
    suites = [suite for suite in suites if suite.name not in job.request.left_out] or suites
    if job.row.fields.has_gpu and not suites:
        raise Failure(
            Diagnostic(
                "this GPU row has no suite, so it would prove nothing", help="add one under `test`"
            )
        )
    return suites


def _leaving_out(job: Job, chosen: list[Command]) -> Job:
    others = [one.name for one in job.plan.suites if one not in chosen and one.applies(job.facts)]
    for name in others:
        tell(f"suite {name}: left out, since the change does not need it")
    return job._replace(left_out=others)


def _run(job: Job, command: Command) -> Job:
    env = job.env(command)
    promised = variables.promised(job.plan, job.row, job.facts, job.decision(), command.env)
    wanted = [setting for setting in promised if setting.name not in job.added]
    earlier = set(job.reports.iterdir())
    start = time.monotonic()

    def with_suite(status: int | None, unfinished: str = "") -> Job:
        seen = reports.read(set(job.reports.iterdir()) - earlier)
        suite = suite_of(
            seen, status, time.monotonic() - start, Reasons(job.plan, job.stored.root, seen)
        )
        suite = suite._replace(problem=unfinished or suite.problem)
        hidden = env.get("CUDA_VISIBLE_DEVICES", "0").strip()[:1] in ("", "-")
        run = SuiteRun(suite, Observed(seen, wanted, hidden, not suite.problem))
        return job._replace(suites={**job.suites, command.name: run})

    def checkpoint() -> Job:
        so_far = with_suite(None)._replace(failure=Cancelled())
        save(so_far, finished=False)
        return so_far

    stopped: list[Job] = []
    try:
        with _now_and_then(checkpoint if job.request.results else None):
            ended = _start(job, command, env, lambda: stopped.append(checkpoint()))
    except KeyboardInterrupt:
        return stopped[0] if stopped else checkpoint()
    except TimeoutExpired:
        return _timed_out(stopped[0], command)
    left = job.leftovers.after(ended.process)
    testing = leftovers.still_testing(left)
    return with_suite(
        ended.status, f"it ended while {testing} was still running" if testing else ""
    )


def _timed_out(stopped: Job, command: Command) -> Job:
    """The suite is red, and the next one still runs."""
    run = stopped.suites[command.name]
    problem = f"{run.suite.problem}, at its limit of {command.timeout_minutes:g} minutes"
    run = run._replace(suite=run.suite._replace(problem=problem))
    return stopped._replace(suites={**stopped.suites, command.name: run}, failure=None)


def _start(
    job: Job, command: Command, env: dict[str, str], on_interrupt: Callable[[], None]
) -> processes.Ended:
    if job.request.command:
        return processes.run(job.request.command, env, None, on_interrupt)
    tell(f"suite {command.name}: {command.run.strip()}")
    argv = processes.bash(command.run)
    return processes.run(argv, env, job.stored.root, on_interrupt, command.timeout_minutes)


@contextmanager
def _now_and_then(checkpoint: Callable[[], object] | None) -> Iterator[None]:
    """A runner that is killed outright has no time to write, so it keeps its result nearly current."""
    over = threading.Event()

    def keep_current() -> None:
        pause = _SOONEST_CHECKPOINT
        while checkpoint and not over.wait(pause):
            start = time.monotonic()
            with contextlib.suppress(OSError):  # the last save reports it
                checkpoint()
            pause = max(_SOONEST_CHECKPOINT, (time.monotonic() - start) / _CHECKPOINT_SHARE)

    thread = threading.Thread(target=keep_current, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
