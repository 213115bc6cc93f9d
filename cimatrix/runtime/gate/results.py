"""What a run of a row leaves for the gate."""

from typing import NamedTuple

from ..host.host import Host
from ..plan.fields import Word
from ..verify.reports import Origin, Outcome


class Status(Word):
    UNFINISHED = "unfinished"
    PASSED = "passed"
    FAILED = "failed"
    NOT_THE_ROW = "not-the-row"


class Suite(NamedTuple):
    problem: str  # why it is red; empty if it passed
    seconds: float
    tests: dict[Outcome, list[str]]
    reasons: dict[str, str]  # why a test was skipped


class RanOn(NamedTuple):
    """In short, for people."""

    gpu: str = ""
    driver: str = ""
    headers: str = ""
    python: str = ""
    wheels: str = ""

    def __str__(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self._asdict().items() if value)


class Result(NamedTuple):
    row: str
    plan: str  # the checksum of rows.json
    started: float
    without: list[str]
    status: Status
    verified: bool
    problems: list[str]
    remarks: list[str]
    facts: dict[str, str]  # those that decided the rules
    host: Host | None
    ran_on: RanOn
    packages: dict[str, str]
    libraries: dict[str, Origin]
    skips: dict[str, list[str]]  # each with its selectors that found a test
    hotfixes: list[str]
    seconds: dict[str, float]  # by stage
    suites: dict[str, Suite]
