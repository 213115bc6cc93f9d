"""Judging a tier's results against its plan."""

from pathlib import Path
from typing import NamedTuple

from ..plan.row import Row
from ..plan.selection import held_back, select
from ..plan.store import Stored
from ..report.errors import count
from ..verify.reports import BAD
from . import results
from .results import Result
from .tally import Tally


class Request(NamedTuple):
    tier: str
    where: list[str]
    without: list[str]
    jobs: list[str]  # `result` or `job=result`, as GitHub reports them
    forks: str | None = None

    @property
    def partial(self) -> bool:
        return bool(self.where or self.without)


class Judged(NamedTuple):
    row: Row
    optional: bool
    problem: str
    result: Result | None  # without its tests
    counts: dict[str, int]


class Verdict(NamedTuple):
    word: str  # passed, partial or failed
    problems: list[str]
    rows: list[Judged]
    held: set[str]
    tally: Tally
    never_run: list[tuple[str, str, str]]

    @property
    def red(self) -> list[Judged]:
        return [judged for judged in self.rows if judged.problem and not judged.optional]


def judge(stored: Stored, request: Request, folder: Path) -> Verdict:
    plan, tally = stored.plan, Tally()
    rows = select(plan, request.tier, request.where)
    held = held_back(plan, rows, request.forks)
    files: dict[str, list[Path]] = {}
    for file in sorted(folder.rglob("*.json")):
        files.setdefault(file.stem, []).append(file)
    judged = [_judge_row(stored, request, row, files.get(row.id, []), row.id in held, tally) for row in rows]
    verdict = Verdict("", [], judged, held, tally, list(tally.never_run(plan.allowed)))
    problems = [f"{count(len(verdict.red), 'row')} did not pass"] if verdict.red else []
    problems += _job_problems(request, [row for row in rows if row.id not in held])
    if verdict.never_run and plan.never_run == "fail" and not request.partial:
        problems.append(f"{count(len(verdict.never_run), 'test')} ran on no row")
    return verdict._replace(
        word="failed" if problems else "partial" if request.partial else "passed", problems=problems
    )


def _judge_row(stored: Stored, request: Request, row: Row, files: list[Path], held: bool, tally: Tally) -> Judged:
    optional, attempts = request.tier in row.optional_in, [results.read(file) for file in files]
    if held or not attempts or None in attempts:
        problem = "not started for a fork" if held else "its result is damaged" if attempts else "no result"
        return Judged(row, optional, problem, None, {})
    result = max(filter(None, attempts), key=lambda attempt: attempt.started)
    if (result.row, result.plan) != (row.id, stored.checksum):
        return Judged(row, optional, "its result is of another row or plan", None, {})
    # The gate does not wait for optional rows, so counting their tests would make its verdict a race.
    if not optional:
        tally.add(result)
    counts: dict[str, int] = {}
    for suite in result.suites.values():
        for outcome, tests in suite.tests.items():
            counts[outcome] = counts.get(outcome, 0) + len(tests)
        suite.tests, suite.reasons = {}, {}
    return Judged(row, optional, _problem(row, result, counts, request.without), result, counts)


def _problem(row: Row, result: Result, counts: dict[str, int], without: list[str]) -> str:
    if result.status != "passed":
        return "; ".join(result.problems) or "it did not finish"
    if any(counts.get(outcome) for outcome in BAD) or any(suite.problem for suite in result.suites.values()):
        return "its result contradicts itself"
    if row.fields.has_gpu and not result.suites:
        return "it ran no suite"
    if result.without != without:
        return f"it ran without {', '.join(result.without)}" if result.without else "it ran with every rule"
    return "" if result.verified else "it was not verified"


def _job_problems(request: Request, started: list[Row]) -> list[str]:
    """A job can fail after its row's result was written, or leave the result of an earlier attempt behind."""
    needed = {"plan"} | {row.job_in(request.tier) for row in started}
    reported = (item.rpartition("=")[::2] for item in request.jobs)
    return [
        f"{f'job {job}' if job else 'a job'} ended as '{outcome}'"
        for job, outcome in reported
        if outcome != "success" and (outcome != "skipped" or job in needed)
    ]
