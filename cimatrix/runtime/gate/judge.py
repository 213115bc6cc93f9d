"""Judging a tier's results against its plan."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..host.commit import commit_of, short
from ..plan.fields import Word
from ..plan.model import Strictness
from ..plan.row import Row
from ..plan.selection import held_back, select
from ..plan.store import Stored
from ..report.errors import count
from ..requests import TierRequest
from ..verify.reports import BAD, Outcome
from . import codec
from .results import Result, Status, only_listed
from .tally import Tally
from .uncollected import uncollected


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
    uncollected: list[str]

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
        files.setdefault(codec.row_of(file), []).append(file)
    tally = Tally()
    commit = commit_of(stored.root)
    judged = []
    for row in rows:
        optional = request.tier in row.optional_in
        if row.id in held:
            judged.append(Judged(row, optional, "not started for a fork"))
        else:
            judged.append(_judge_row(stored, request, row, commit, files.get(row.id, []), tally))
    never_run = list(tally.never_run(plan.allowed))
    problems = []
    if red := sum(one.red for one in judged):
        problems.append(f"{count(red, 'row')} did not pass")
    problems += _job_problems(
        jobs, {row.job_in(request.tier) for row in rows if row.id not in held}
    )
    if never_run and plan.never_run is Strictness.FAIL and not request.partial:
        problems.append(f"{count(len(never_run), 'test')} ran on no row")
    # A row that is missing or stopped early may be the one that collects a file.
    complete = not request.partial and all(
        one.result and one.result.verified for one in judged if not one.optional
    )
    forgotten = uncollected(stored.root, tally) if complete else []
    return Judgement(request, problems, judged, held, tally, never_run, forgotten)


def _judge_row(
    stored: Stored, request: TierRequest, row: Row, commit: str, files: list[Path], tally: Tally
) -> Judged:
    optional = request.tier in row.optional_in
    attempts = [codec.read(file) for file in files]
    if not attempts:
        return Judged(row, optional, "no result")
    if None in attempts:
        return Judged(row, optional, "its result is damaged")
    # A command's last attempt counts, and the results of different commands add up.
    in_order = sorted(filter(None, attempts), key=lambda attempt: attempt.started)
    results = list({attempt.command: attempt for attempt in in_order}.values())
    if any(result.row != row.id or result.plan != stored.checksum for result in results):
        return Judged(row, optional, "its result is of another row or plan")
    if others := [result.commit for result in results if result.commit != commit]:
        return Judged(
            row, optional, f"its result is of commit {short(others[0])}, not of {short(commit)}"
        )
    # The gate does not wait for optional rows, so counting their tests would make its verdict a race.
    if not optional:
        tally.add(results)
    suites = [suite for result in results for suite in result.suites.values()]
    counts: Counter[Outcome] = Counter()
    for suite in suites:
        counts.update({outcome: len(tests) for outcome, tests in suite.tests.items()})
    problems = [
        problem for result in results if (problem := _problem(row, result, request.without))
    ]
    if not problems and only_listed(suites):
        problems.append("pytest only listed its tests, and no command ran any")
    return Judged(row, optional, "; ".join(dict.fromkeys(problems)), _together(results), counts)


def _together(results: list[Result]) -> Result:
    return results[-1]._replace(
        suites={},
        verified=all(result.verified for result in results),
        remarks=list(dict.fromkeys(remark for result in results for remark in result.remarks)),
        seconds={"all": sum(sum(result.seconds.values()) for result in results)},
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
