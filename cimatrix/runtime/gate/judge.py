"""Judging a tier's results against its plan."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..changes.narrowing import Narrowing
from ..host.commit import commit_of, short
from ..plan.fields import Word
from ..plan.model import Plan, Strictness
from ..plan.row import Row
from ..plan.selection import held_back, select
from ..plan.store import Stored
from ..report.errors import count, some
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
    row: Row  # or a build
    optional: bool
    problem: str
    result: Result | None = None  # without its suites
    counts: dict[Outcome, int] = {}
    digests: set[str] = set()  # of a build's files, each time that it was made
    ran_a_suite: bool = False
    waited_for: list[str] = []  # the failed builds or first rows that kept it from starting

    @property
    def red(self) -> bool:
        return bool(self.problem) and not self.optional

    @property
    def seconds(self) -> float:
        return sum(self.result.seconds.values()) if self.result else 0


class Judgement(NamedTuple):
    request: TierRequest
    problems: list[str]
    builds: list[Judged]
    rows: list[Judged]
    held: set[str]  # the rows that a fork's pull request did not start
    tally: Tally
    never_run: list[tuple[str, str, str]]
    uncollected: list[str]
    narrowing: Narrowing
    unneeded: list[Row]  # the rows and builds that the change does not need

    @property
    def conclusion(self) -> Conclusion:
        if self.problems:
            return Conclusion.FAILED
        return Conclusion.PARTIAL if self.request.partial else Conclusion.PASSED


def judge(stored: Stored, request: TierRequest, folder: Path, jobs: list[str]) -> Judgement:
    """`jobs` has `result` or `job=result` for each job, as GitHub reports them."""
    plan = stored.plan
    narrowing = request.narrowed(stored)
    selected = select(plan, request.tier, request.where)
    chosen = [row for row in selected if narrowing.keeps(plan, row, request.tier)]
    held = held_back(plan, request.tier, chosen, request.forks)
    court = _Court(stored, request, folder, narrowing)
    for build in plan.builds_of(row for row in chosen if row.id not in held):
        court.hear_build(build)
    rows = [
        Judged(row, request.tier in row.optional_in, "not started for a fork")
        if row.id in held
        else court.hear_row(row)
        for row in sorted(chosen, key=lambda row: request.tier not in row.first_in)
    ]
    builds = list(court.builds.values())
    tally = court.tally
    never_run = list(tally.never_run(plan.allowed, all_suites=not narrowing.left_out))
    problems = list(_red_problems(builds, rows, court.failed_first))
    started = (one.row for one in builds + rows if one.row.id not in held and not one.waited_for)
    problems += _job_problems(jobs, {row.job_in(request.tier) for row in started if not row.inline})
    if never_run and plan.never_run is Strictness.FAIL and not request.partial:
        problems.append(f"{count(len(never_run), 'test')} ran on no row")
    # A row that is missing or stopped early may be the one that collects a file.
    complete = not request.partial and all(
        one.result and one.result.verified for one in rows if not one.optional
    )
    forgotten = uncollected(stored.root, tally) if complete and not narrowing.narrows else []
    unneeded = _unneeded(plan, selected, chosen)
    return Judgement(
        request, problems, builds, rows, held, tally, never_run, forgotten, narrowing, unneeded
    )


def _unneeded(plan: Plan, selected: list[Row], chosen: list[Row]) -> list[Row]:
    needed = {row.id for row in plan.builds_of(chosen) + chosen}
    return [row for row in plan.builds_of(selected) + selected if row.id not in needed]


def _red_problems(builds: list[Judged], rows: list[Judged], first: list[str]) -> Iterator[str]:
    """`first` has the first rows that did not pass."""
    if failed := [one.row.id for one in builds if one.red and not one.waited_for]:
        yield f"{count(len(failed), 'build')} did not pass: {some(failed, 3)}"
    red = [one.row.id for one in rows if one.red and not one.waited_for]
    if failed := [id for id in red if id in first]:
        yield f"{count(len(failed), 'first row')} did not pass: {some(failed, 3)}"
    if waited := sum(one.red and bool(one.waited_for) for one in rows):
        yield f"{count(waited, 'row')} never started"
    if others := len(red) - len(failed):
        yield f"{count(others, 'row')} did not pass"


class _Court:
    """Judges builds and rows one by one, each after those that it waits for."""

    def __init__(
        self, stored: Stored, request: TierRequest, folder: Path, narrowing: Narrowing
    ) -> None:
        self.stored = stored
        self.narrowing = narrowing
        self.request = request
        self.commit = commit_of(stored.root)
        self.tally = Tally()
        self.builds: dict[str, Judged] = {}
        self.failed_first: list[str] = []
        self.files: dict[str, list[Path]] = {}
        for file in sorted(folder.rglob("*.json")):
            self.files.setdefault(codec.row_of(file), []).append(file)

    def hear_build(self, build: Row) -> None:
        # One that is made in its row's job has no result if that row never came to it.
        if build.id in self.files or not build.inline:
            self.builds[build.id] = self.hear(build)

    def hear_row(self, row: Row) -> Judged:
        judged = self.hear(row)
        if judged.problem and self.request.tier in row.first_in:
            self.failed_first.append(row.id)
        return judged

    def hear(self, row: Row) -> Judged:
        judged = Judged(row, self.request.tier in row.optional_in, "")
        attempts = [codec.read(file) for file in self.files.get(row.id, [])]
        if not attempts:
            return self._absent(judged)
        if None in attempts:
            return judged._replace(problem="its result is damaged")
        # A command's last attempt counts, and the results of different commands add up.
        in_order = sorted(filter(None, attempts), key=lambda one: (one.attempt, one.started))
        results = list({attempt.command: attempt for attempt in in_order}.values())
        if any(one.row != row.id or one.plan != self.stored.checksum for one in results):
            return judged._replace(problem="its result is of another row or plan")
        if others := [one.commit for one in results if one.commit != self.commit]:
            problem = f"its result is of commit {short(others[0])}, not of {short(self.commit)}"
            return judged._replace(problem=problem)
        if tiers := [one.tier for one in results if one.tier not in ("", self.request.tier)]:
            return judged._replace(problem=f"it ran in the tier {tiers[0]}")
        # The gate does not wait for optional rows, so counting their tests would make its verdict a race.
        if not judged.optional:
            self.tally.add(results)
        return self._weighed(judged, results)

    def _absent(self, judged: Judged) -> Judged:
        """A job waits for whole jobs, so a build that it does not need can hold it back too."""
        plan = self.stored.plan
        jobs = {build.job for build in plan.builds_of([judged.row])}
        failed = [
            id
            for id, one in self.builds.items()
            if one.row.job in jobs
            and one.problem
            and not one.waited_for
            and (judged.optional or not one.optional)
        ]
        kind = "build"
        if not failed and self.request.tier in judged.row.later_in:
            failed = self.failed_first
            kind = "first row"
        if not failed:
            problem = (
                f"no result; if it never started, it waited for a runner with [{judged.row.pool}]"
            )
            return judged._replace(problem=problem)
        problem = f"it never started, since the {kind} {some(failed, 2)} did not pass"
        return judged._replace(problem=problem, waited_for=failed)

    def _weighed(self, judged: Judged, results: list[Result]) -> Judged:
        suites = [suite for result in results for suite in result.suites.values()]
        counts: Counter[Outcome] = Counter()
        for suite in suites:
            counts.update({outcome: len(tests) for outcome, tests in suite.tests.items()})
        found = (
            _problem(judged.row, result, self.request.without)
            or self._other_files(judged.row, result)
            or self._lacking_suites(result)
            for result in results
        )
        problems = list(dict.fromkeys(filter(None, found)))
        if not problems and only_listed(suites):
            problems.append("pytest only listed its tests, and no command ran any")
        return judged._replace(
            problem="; ".join(problems),
            result=_together(results),
            counts=counts,
            ran_a_suite=bool(suites),
            digests={result.built.digest for result in results if result.built},
        )

    def _lacking_suites(self, result: Result) -> str:
        lacking = [name for name in result.left_out if name not in self.narrowing.left_out]
        return f"it left out the suite {some(lacking)}, which this run needs" if lacking else ""

    def _other_files(self, row: Row, result: Result) -> str:
        for id in row.builds:
            build = self.builds.get(id)
            if id not in result.builds:
                return f"it ran without the files of build {id}, which `--builds DIR` gives it"
            if build is None:
                return f"its build {id} has no result"
            if not build.problem and result.builds[id] not in build.digests:
                return f"it took other files than build {id} left"
        return ""


def _together(results: list[Result]) -> Result:
    # Builds have results of their own, with their own time.
    stages = (item for result in results for item in result.seconds.items())
    return results[-1]._replace(
        suites={},
        verified=all(result.verified for result in results),
        remarks=list(dict.fromkeys(remark for result in results for remark in result.remarks)),
        seconds={"all": sum(seconds for stage, seconds in stages if stage != "make_builds")},
    )


def _problem(row: Row, result: Result, without: list[str]) -> str:
    if result.status is not Status.PASSED:
        return "; ".join(result.problems) or "it did not finish"
    if any(suite.problem or any(map(suite.tests.get, BAD)) for suite in result.suites.values()):
        return "its result contradicts itself"
    if row.build and not (result.built and result.built.files):
        return "it left no file"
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
