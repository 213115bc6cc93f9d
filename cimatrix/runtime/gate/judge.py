"""Judging a tier's results against its plan."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..plan.fields import Word
from ..plan.model import Strictness
from ..plan.row import Row
from ..plan.selection import held_back, select
from ..plan.store import Stored
from ..report.errors import count
from ..requests import TierRequest
from ..verify.reports import BAD, Outcome
from . import codec
from .results import Result, Status
from .tally import Tally


class Conclusion(Word):
    PASSED = "passed"
    PARTIAL = "partial"
    FAILED = "failed"


class Judged(NamedTuple):
    row: Row
    optional: bool
    problem: str
    result: Result | None = None  # without its suites
    counts: dict[Outcome, int] = {}

    @property
    def red(self) -> bool:
        return bool(self.problem) and not self.optional


class Judgement(NamedTuple):
    request: TierRequest
    problems: list[str]
    rows: list[Judged]
    held: set[str]  # the rows that a fork's pull request did not start
    tally: Tally
    never_run: list[tuple[str, str, str]]

    @property
    def conclusion(self) -> Conclusion:
        if self.problems:
            return Conclusion.FAILED
        return Conclusion.PARTIAL if self.request.partial else Conclusion.PASSED


def judge(stored: Stored, request: TierRequest, folder: Path, jobs: list[str]) -> Judgement:
    """`jobs` has `result` or `job=result` for each job, as GitHub reports them."""
    plan = stored.plan
    rows = select(plan, request.tier, request.where)
    held = held_back(plan, rows, request.forks)
    files: dict[str, list[Path]] = {}
    for file in sorted(folder.rglob("*.json")):
        files.setdefault(file.stem, []).append(file)
    tally = Tally()
    judged = [
        _judge_row(stored, request, row, files.get(row.id, []), row.id in held, tally)
        for row in rows
    ]
    never_run = list(tally.never_run(plan.allowed))
    problems = []
    if red := sum(one.red for one in judged):
        problems.append(f"{count(red, 'row')} did not pass")
    problems += _job_problems(
        jobs, {row.job_in(request.tier) for row in rows if row.id not in held}
    )
    if never_run and plan.never_run is Strictness.FAIL and not request.partial:
        problems.append(f"{count(len(never_run), 'test')} ran on no row")
    return Judgement(request, problems, judged, held, tally, never_run)


def _judge_row(
    stored: Stored, request: TierRequest, row: Row, files: list[Path], held: bool, tally: Tally
) -> Judged:
    optional = request.tier in row.optional_in
    if held:
        return Judged(row, optional, "not started for a fork")
    attempts = [codec.read(file) for file in files]
    if not attempts:
        return Judged(row, optional, "no result")
    if None in attempts:
        return Judged(row, optional, "its result is damaged")
    result = max(filter(None, attempts), key=lambda attempt: attempt.started)
    if result.row != row.id or result.plan != stored.checksum:
        return Judged(row, optional, "its result is of another row or plan")
    # The gate does not wait for optional rows, so counting their tests would make its verdict a race.
    if not optional:
        tally.add(result)
    counts: Counter[Outcome] = Counter()
    for suite in result.suites.values():
        counts.update({outcome: len(tests) for outcome, tests in suite.tests.items()})
    return Judged(
        row, optional, _problem(row, result, request.without), result._replace(suites={}), counts
    )


def _problem(row: Row, result: Result, without: list[str]) -> str:
    if result.status is not Status.PASSED:
        return "; ".join(result.problems) or "it did not finish"
    if any(suite.problem or any(map(suite.tests.get, BAD)) for suite in result.suites.values()):
        return "its result contradicts itself"
    if row.fields.has_gpu and not result.suites:
        return "it ran no suite"
    if result.without != without:
        return (
            f"it ran without {', '.join(result.without)}"
            if result.without
            else "it ran with every rule"
        )
    return "" if result.verified else "it was not verified"


def _job_problems(jobs: list[str], started: set[str]) -> list[str]:
    """A job can fail after its row's result was written, or leave the result of an earlier attempt behind."""
    problems = []
    for item in jobs:
        job, _, outcome = item.rpartition("=")
        may_be_skipped = job != "plan" and job not in started
        if outcome != "success" and not (outcome == "skipped" and may_be_skipped):
            name = f"job {job}" if job else "a job"
            problems.append(f"{name} ended as '{outcome}'")
    return problems
