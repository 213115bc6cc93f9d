"""Reading what the processes of one suite reported."""

import marshal
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..host.host import Device
from ..host.interpreter import Survey
from ..plan.fields import Word
from ..records import decode


class Outcome(Word):
    """In the order in which they outrank each other, where several pytests of a suite met one test."""

    NOT_RUN = "not-run"
    DESELECTED = "deselected"
    SKIPPED = "skipped"
    PASSED = "passed"
    XFAILED = "xfailed"
    XPASSED = "xpassed"
    FAILED = "failed"
    INTERRUPTED = "interrupted"  # it was running when the job was stopped
    CRASHED = "crashed"


_SLOTS = ".slots"
OUTCOMES = list(Outcome)
RAN = frozenset(OUTCOMES[OUTCOMES.index(Outcome.PASSED) :])
BAD = frozenset(OUTCOMES[OUTCOMES.index(Outcome.FAILED) :])


class Framework(Word):
    PYTEST = "pytest"
    UNITTEST = "unittest"


class Ending(NamedTuple):
    """Of one test in one process."""

    test: str
    outcome: Outcome
    reason: str = ""  # why it was skipped
    file: str = ""  # where that was decided
    retried: bool = False
    sticky: str = ""  # the error that had ruined the CUDA context by then


class Statement(NamedTuple):
    """One report: of a run of tests, of a process at its end, or of a context that was seen."""

    # Of a run of tests:
    framework: Framework | None = None
    listing: bool = False  # it was only to list tests
    plugin: bool = False
    pid: int = 0
    ancestors: list[int] = []
    managed: bool = False  # by tox or nox
    worker: bool = False  # of xdist
    retried_crashes: list[str] = []  # tests that a plugin tried again after their worker died
    variables: dict[str, str] = {}
    collected: bool = False
    ended: bool = False
    tests: list[str] = []
    settled: list[list[str]] = []
    matched: dict[str, list[str]] = {}  # for each skip, its selectors that found a test
    files: list[str] = []
    patterns: list[str] = []  # of the names of test files
    endings: list[Ending] = []
    some_passed: bool = False  # unittest names only the tests that failed,
    running: str = ""  # and the one that has not ended
    # Of any process:
    in_test: bool = False  # a test started it
    survey: Survey | None = None
    gpus_hidden: bool = False
    libraries: list[str] = []
    modules: dict[str, str] = {}  # imported from the checkout, with their files
    path: list[str] = []
    gil: bool | None = None
    context: Device | None = None


class Reports(NamedTuple):
    """Of one suite."""

    runs: list[Statement]  # the suite's own runs of pytest and unittest
    listings: list[Statement]
    others: list[Statement]  # every Python at its end
    contexts: list[Device]

    @property
    def testers(self) -> list[Statement]:
        """The runs that got as far as their tests."""
        return [run for run in self.runs if run.survey]

    def matched(self, skip: str) -> set[str]:
        return {selector for run in self.runs for selector in run.matched.get(skip, [])}


def read(files: Iterable[Path]) -> Reports:
    # They are named by their starting time.
    statements = [_statement(file) for file in sorted(files) if file.suffix != _SLOTS]
    sessions = [one for one in statements if one.framework]
    processes = {one.pid for one in sessions}
    last = {one.pid: one for one in sessions}
    # A pytest that restarts itself leaves a session that never began, under the same process id.
    sessions = [one for one in sessions if one.collected or one.ended or last[one.pid] is one]
    own = [one for one in sessions if processes.isdisjoint(one.ancestors)]
    return Reports(
        runs=[one for one in own if not one.listing],
        listings=[one for one in own if one.listing],
        others=[one for one in statements if one.survey and not one.framework],
        contexts=[one.context for one in statements if one.context],
    )


def _statement(file: Path) -> Statement:
    slots = _slots(
        file
    )  # first, since a test's outcome is written before its slot says that it ended
    try:
        said = marshal.loads(b"{" + file.read_bytes() + b"0")
    except (EOFError, ValueError, TypeError):  # cut off in the middle of a record, so it is no pass
        return Statement(Framework.PYTEST)
    statement = decode(
        Statement, {key: value for key, value in said.items() if isinstance(key, str)}
    )
    endings = [
        Ending(test, _BY_WORD[outcome], reason, where)
        for test, outcome, reason, where in statement.settled
    ]
    tests = statement.tests
    passed = Outcome.PASSED
    by_count = {
        abs(count): Ending(test, passed if count > 0 else Outcome.CRASHED)
        for test, count in zip(tests, slots, strict=False)
        if count
    }
    for count in said.keys() - Statement._fields:
        number, outcome, *more = said[count]
        by_count[count] = Ending(tests[number], _BY_WORD[outcome], *more)
    endings += map(by_count.__getitem__, sorted(by_count))
    if statement.running:
        endings.append(Ending(statement.running, Outcome.CRASHED))
    return statement._replace(endings=endings)


def _slots(report: Path) -> Sequence[int]:
    """As the plugin's Recorder describes them."""
    try:
        return memoryview(report.with_suffix(_SLOTS).read_bytes()).cast("i")
    except FileNotFoundError:
        return ()


_BY_WORD = {outcome.value: outcome for outcome in Outcome}
