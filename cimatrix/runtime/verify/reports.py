"""Reading what the processes of one suite reported: their tests, their Python, and the libraries they loaded."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

RAN = ("passed", "failed", "xfailed", "xpassed", "crashed")
BAD = ("failed", "crashed")
OUTCOMES = ("not-run", "deselected", "skipped", *RAN)


@dataclass
class Reports:
    pytest: bool = False
    tox: bool = False
    pythons: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # by role: tester, unittest or process
    hidden: bool = False  # the suite's own variables hide the GPU
    libraries: dict[str, str] = field(default_factory=dict)
    outcomes: dict[str, str] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)  # why a test was skipped
    matched: dict[str, set[str]] = field(default_factory=dict)  # for each skip, its selectors that found a test

    @property
    def testers(self) -> list[dict[str, Any]]:
        """The Pythons that are known to have run tests."""
        return self.pythons.get("tester") or self.pythons.get("unittest", [])

    def record(self, test: str, outcome: str, reason: str = "") -> None:
        """A later run of a test replaces an earlier one, but its absence from another process does not."""
        if outcome in RAN or OUTCOMES.index(outcome) >= OUTCOMES.index(self.outcomes.get(test, "not-run")):
            self.outcomes[test] = outcome
            if reason:
                self.reasons[test] = reason

    def by_outcome(self) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {}
        for test, outcome in self.outcomes.items():
            grouped.setdefault(outcome, []).append(test)
        return grouped


def read(folder: Path) -> Reports:
    reports = Reports()
    for file in sorted(folder.iterdir()):  # named by their starting time
        tests: list[str] = []
        for line in file.read_text(encoding="ascii").splitlines():
            if line[:1].isdigit():
                # A test's number is written when it starts, and its outcome when it ends.
                number, outcome, reason = (*line.split(" ", 2), "", "")[:3]
                reports.record(tests[int(number)], outcome or "crashed", reason and json.loads(reason))
            elif line.endswith("}"):
                tests = _take(reports, json.loads(line)) or tests
    return reports


def _take(reports: Reports, record: dict[str, Any]) -> list[str]:
    reports.pytest |= "pytest" in record
    reports.tox |= record.get("tox", False)
    for role in record.keys() & {"tester", "unittest", "process"}:
        reports.pythons.setdefault(role, []).append(record[role])
    reports.libraries |= record.get("libraries", {})
    for name, selectors in record.get("matched", {}).items():
        reports.matched.setdefault(name, set()).update(selectors)
    for test, outcome, reason in record.get("settled", []):
        reports.record(test, outcome, reason)
    for test in record.get("tests", []):
        reports.outcomes.setdefault(test, "not-run")
    return list(record.get("tests", []))
