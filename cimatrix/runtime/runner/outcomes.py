"""What came of one suite's tests."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ..gate.results import StickyError, Suite
from ..report.errors import count, some
from ..verify.reports import BAD, OUTCOMES, Ending, Framework, Outcome, Reports, Statement
from .reasons import Reasons

_RANK = {outcome: rank for rank, outcome in enumerate(OUTCOMES)}
_NO_TESTS = 5  # pytest's exit status


def suite_of(reports: Reports, status: int | None, seconds: float, reasons: Reasons) -> Suite:
    """With no status, the suite has not ended."""
    recovered = _recovered(reports)
    endings = _worst_endings(reports, recovered)
    tests: dict[Outcome, list[str]] = {}
    for ending in endings.values():
        tests.setdefault(ending.outcome, []).append(ending.test)
    if status is None and Outcome.CRASHED in tests:
        tests[Outcome.INTERRUPTED] = tests.pop(Outcome.CRASHED)
    skipped = [endings[test] for test in tests.get(Outcome.SKIPPED, [])]
    retried = {one.test for run in reports.runs for one in run.endings if one.retried}
    retried |= recovered
    sticky = [error for run in reports.runs for error in _sticky_errors(run)]
    return Suite(
        problem=_problem(reports, status, tests, sticky),
        seconds=round(seconds, 3),
        tests=tests,
        reasons={one.test: reasons.as_written(one) for one in skipped if one.reason},
        retried=sorted(test for test in retried if endings[test].outcome not in BAD),
        sticky=sticky,
        files=sorted(
            {_from_root(file, reasons.root) for run in reports.runs for file in run.files}
        ),
        patterns=sorted({pattern for run in reports.runs for pattern in run.patterns}),
        only_listed=not reports.runs
        and any(one.framework is Framework.PYTEST for one in reports.listings),
    )


def _worst_endings(reports: Reports, recovered: set[str]) -> dict[str, Ending]:
    """A failure stands, whatever passed later. A test that one process left out may have run in another."""
    worst: dict[str, Ending] = {}

    for run in reports.runs:
        for ending in run.endings:
            if ending.outcome is Outcome.CRASHED and ending.test in recovered:
                continue
            earlier = worst.get(ending.test)
            if earlier is None or _RANK[ending.outcome] > _RANK[earlier.outcome]:
                worst[ending.test] = ending
    deselected = Outcome.DESELECTED
    for run in reports.runs:
        for test in run.tests:
            if test not in worst or worst[test].outcome is deselected:
                worst[test] = Ending(test, Outcome.NOT_RUN)
    return worst


def _recovered(reports: Reports) -> set[str]:
    """The tests that crashed their worker, and came to an end when a plugin tried them again."""
    retried = {test for run in reports.runs for test in run.retried_crashes}
    endings = (one for run in reports.runs for one in run.endings if one.test in retried)
    return {one.test for one in endings if one.outcome is not Outcome.CRASHED}


def _from_root(file: str, root: Path) -> str:
    return Path(file).relative_to(root).as_posix() if root in Path(file).parents else file


def _sticky_errors(run: Statement) -> Iterator[StickyError]:
    error = None
    for ending in run.endings:
        if not ending.sticky:
            error = None
        elif error is None:
            error = StickyError(ending.sticky, ending.test, [])
            yield error
        elif ending.outcome in BAD:
            error.followers.append(ending.test)


def _problem(
    reports: Reports,
    status: int | None,
    tests: Mapping[Outcome, list[str]],
    sticky: list[StickyError],
) -> str:
    """The outcomes count as well as the status, which `|| true` or an early os._exit(0) would hide."""
    if status is None:
        running = tests.get(Outcome.INTERRUPTED)
        return f"it was stopped while running {some(running, 3)}" if running else "it was stopped"
    if crashed := tests.get(Outcome.CRASHED):
        return f"{count(len(crashed), 'test')} crashed the interpreter, or never ended: {some(crashed, 3)}"
    if failed := tests.get(Outcome.FAILED):
        cause = f", after {sticky[0].name} in {sticky[0].test}" if sticky else ""
        return f"{count(len(failed), 'test')} failed{cause}"
    if Outcome.NOT_RUN in tests:
        return f"{count(len(tests[Outcome.NOT_RUN]), 'test')} did not get to run"
    if cut_short := [
        run for run in reports.runs if not (run.ended or (run.plugin and run.collected))
    ]:
        return f"{cut_short[0].framework} ended before its tests did"
    reported = [run for run in reports.runs if run.plugin or run.framework is Framework.UNITTEST]
    passed = tests.keys() & {Outcome.PASSED, Outcome.XPASSED}
    some_passed = passed or any(run.some_passed for run in reported)
    if reported and status in (0, _NO_TESTS) and not some_passed:
        return f"{reported[0].framework} ran, and no test passed"
    if status:
        return f"the command ended with status {status}"
    if not all(run.collected for run in reports.runs):
        return "a pytest stopped before it had collected its tests"
    return ""
