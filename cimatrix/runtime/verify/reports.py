"""Reading what the processes of one suite reported: their tests, their Python, and the libraries they loaded."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..host.interpreter import Interpreter
from ..plan.fields import Word
from ..records import decode


class Outcome(Word):
    """From the least that can happen to a test, to the worst."""

    NOT_RUN = "not-run"
    DESELECTED = "deselected"
    SKIPPED = "skipped"
    PASSED = "passed"
    FAILED = "failed"
    XFAILED = "xfailed"
    XPASSED = "xpassed"
    CRASHED = "crashed"


OUTCOMES = list(Outcome)
RAN = frozenset(OUTCOMES[OUTCOMES.index(Outcome.PASSED) :])
BAD = frozenset([Outcome.FAILED, Outcome.CRASHED])


class Origin(Word):
    """Of a loaded library."""

    WHEEL = "wheel"
    OTHER_WHEEL = "other wheel"  # of another environment
    SYSTEM = "system"


class Statement(NamedTuple):
    """One line of a process's report."""

    pytest: bool = False
    tox: bool = False
    tester: Interpreter | None = None  # a pytest, once it has collected
    unittest: Interpreter | None = None
    process: Interpreter | None = None  # any other Python, at its end
    libraries: dict[str, Origin] = {}
    tests: list[str] = []
    settled: list[tuple[str, Outcome, str]] = []  # known at collection: test, outcome and reason
    matched: dict[str, list[str]] = {}  # for each skip, its selectors that found a test


class Reports(NamedTuple):
    """Of one suite."""

    statements: list[Statement]
    outcomes: dict[str, Outcome]
    reasons: dict[str, str]  # why a test was skipped
    hidden: bool = False  # the suite's own variables hide the GPU

    @property
    def pytest(self) -> bool:
        return any(one.pytest for one in self.statements)

    @property
    def testers(self) -> list[Interpreter]:
        """The Pythons that are known to have run tests."""
        pytests = [one.tester for one in self.statements if one.tester]
        return pytests or [one.unittest for one in self.statements if one.unittest]

    @property
    def others(self) -> list[Interpreter]:
        return [one.process for one in self.statements if one.process]

    @property
    def libraries(self) -> dict[str, Origin]:
        return {file: origin for one in self.statements for file, origin in one.libraries.items()}

    def matched(self, skip: str) -> set[str]:
        return {selector for one in self.statements for selector in one.matched.get(skip, [])}

    def by_outcome(self) -> dict[Outcome, list[str]]:
        grouped: dict[Outcome, list[str]] = {}
        for test, outcome in self.outcomes.items():
            grouped.setdefault(outcome, []).append(test)
        return grouped


def read(folder: Path) -> Reports:
    reports = Reports([], {}, {})
    for file in sorted(folder.iterdir()):  # named by their starting time
        for test, outcome, reason in _outcomes(file, reports.statements):
            # A later run of a test replaces an earlier one, but its absence from another process does not.
            earlier = reports.outcomes.get(test)
            if not earlier or outcome in RAN or OUTCOMES.index(outcome) >= OUTCOMES.index(earlier):
                reports.outcomes[test] = outcome
                if reason:
                    reports.reasons[test] = reason
    return reports


def _outcomes(file: Path, statements: list[Statement]) -> Iterator[tuple[str, Outcome, str]]:
    tests: list[str] = []
    for line in file.read_text(encoding="ascii").splitlines():
        if line[:1].isdigit():
            # A test's number is written when it starts, and its outcome when it ends.
            number, _, ending = line.partition(" ")
            outcome, _, reason = ending.partition(" ")
            yield (
                tests[int(number)],
                Outcome(outcome or Outcome.CRASHED),
                reason and json.loads(reason),
            )
        elif line.endswith("}"):
            statement = decode(Statement, json.loads(line))
            statements.append(statement)
            tests = statement.tests or tests
            yield from statement.settled
            yield from ((test, Outcome.NOT_RUN, "") for test in statement.tests)
