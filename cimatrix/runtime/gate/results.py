"""What a run of a row leaves for the gate."""

from collections.abc import Collection
from typing import NamedTuple

from ..host.host import Host
from ..plan.fields import Word
from ..verify.builds import Built
from ..verify.libraries import Origin
from ..verify.reports import Outcome


class Status(Word):
    UNFINISHED = "unfinished"
    PASSED = "passed"
    FAILED = "failed"
    NOT_THE_ROW = "not-the-row"


class StickyError(NamedTuple):
    """A CUDA error after which every call in that process fails."""

    name: str
    test: str  # the first after which it was there
    followers: list[str]  # the tests that then failed too


class Suite(NamedTuple):
    problem: str  # why it is red; empty if it passed
    seconds: float
    tests: dict[Outcome, list[str]]
    reasons: dict[str, str]  # why a test was skipped
    retried: list[str]  # passed, but not at the first try
    sticky: list[StickyError]
    files: list[str]  # that tests were collected from
    patterns: list[str]  # of such files' names
    only_listed: bool  # pytest listed its tests, and ran none


def only_listed(suites: Collection[Suite]) -> bool:
    """Listing tests is fine ahead of a real run, but it is none."""
    return any(suite.only_listed for suite in suites) and not any(suite.files for suite in suites)


class RanOn(NamedTuple):
    """In short, for people."""

    gpu: str = ""
    driver: str = ""
    headers: str = ""
    python: str = ""
    wheels: str = ""
    conda: str = ""

    def __str__(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self._asdict().items() if value)


class Result(NamedTuple):
    row: str
    plan: str  # the checksum of rows.json
    commit: str
    command: str  # tells the row's results apart; empty for its own suites, and for a build made by itself
    attempt: int  # of the workflow's run; 0 elsewhere
    started: float
    tier: str  # empty where it makes no difference
    without: list[str]
    left_out: list[str]  # the suites that a narrowed run did not start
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
    builds: dict[str, str]  # that it took, each with the digest of its files
    built: Built | None  # if it is a build
    hotfixes: list[str]
    seconds: dict[str, float]  # by stage
    suites: dict[str, Suite]
