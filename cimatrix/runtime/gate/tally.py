"""The tests of many rows, summed up. A set of rows is a bit mask, since there can be millions of outcomes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..inject.cimatrix_paths import compile_selectors
from ..verify.reports import BAD, RAN, Outcome
from .results import Result, Suite

_PHRASES = {
    "driver-branch": "R{}",
    "driver-cuda": "driver API {}",
    "ctk": "CUDA {}",
    "python": "Python {}",
}
_PHRASES |= {"jetpack": "JetPack {}", "gpu": "{}", "os": "{}", "arch": "{}"}


class Tally:
    def __init__(self) -> None:
        self.rows: list[str] = []
        self.passing: dict[str, dict[str, int]] = defaultdict(dict)  # suite, test, rows
        self.failing: dict[str, dict[str, int]] = defaultdict(dict)
        self.ran: dict[str, set[str]] = defaultdict(set)
        self.idle: dict[str, set[str]] = defaultdict(set)  # skipped, or not reached
        self.deselected: dict[str, set[str]] = defaultdict(set)
        self.reasons: dict[tuple[str, str], str] = {}
        self.traits: dict[tuple[str, str], int] = defaultdict(
            int
        )  # a fact with its value, and the rows that have it
        self.matched: dict[
            str, set[str]
        ] = {}  # the skips that applied, and their selectors that found a test
        self.hotfixes: set[str] = set()
        self.retried: dict[tuple[str, str], int] = defaultdict(int)  # suite and test, rows
        self.sticky: dict[
            tuple[str, str, str], tuple[int, int]
        ] = {}  # suite, test and error: followers, rows
        self.files: set[str] = set()
        self.patterns: set[str] = set()

    def add(self, results: list[Result]) -> None:
        """The results of one row."""
        bit = 1 << len(self.rows)
        self.rows.append(results[0].row)
        for result in results:
            for trait in result.facts.items():
                self.traits[trait] |= bit
            self.hotfixes.update(result.hotfixes)
            for name, selectors in result.skips.items():
                self.matched.setdefault(name, set()).update(selectors)
            for name, suite in result.suites.items():
                self._add_tests(name, suite, bit)
                self._add_notes(name, suite, bit)

    def _add_tests(self, name: str, suite: Suite, bit: int) -> None:
        # What failed only in the wake of a sticky error says nothing of itself.
        folded = {test for error in suite.sticky for test in error.followers}
        for outcome, tests in suite.tests.items():
            self._kept_as(outcome)[name].update(tests)
            if outcome is Outcome.PASSED:
                _mark(self.passing[name], tests, bit)
            elif outcome in BAD:
                _mark(self.failing[name], (test for test in tests if test not in folded), bit)

    def _add_notes(self, name: str, suite: Suite, bit: int) -> None:
        self.reasons.update(((name, test), reason) for test, reason in suite.reasons.items())
        self.files.update(suite.files)
        self.patterns.update(suite.patterns)
        for test in suite.retried:
            self.retried[name, test] |= bit
        for error in suite.sticky:
            followers, rows = self.sticky.get((name, error.test, error.name), (0, 0))
            self.sticky[name, error.test, error.name] = (
                max(followers, len(error.followers)),
                rows | bit,
            )

    def _kept_as(self, outcome: Outcome) -> dict[str, set[str]]:
        if outcome in RAN:
            return self.ran
        return self.deselected if outcome is Outcome.DESELECTED else self.idle

    def failures(self) -> list[tuple[str, str, int]]:
        """Suite, test and rows, the most widespread first."""
        found = [
            (suite, test, mask)
            for suite, masks in self.failing.items()
            for test, mask in masks.items()
        ]
        return sorted(found, key=lambda failure: (-failure[2].bit_count(), failure))

    def named(self, mask: int) -> list[str]:
        return [row for index, row in enumerate(self.rows) if mask >> index & 1]

    def in_common(self, suite: str, test: str) -> str:
        """What the failing rows share and no passing row has."""
        failing = self.failing[suite][test]
        passing = self.passing[suite].get(test, 0)
        if not passing & ~failing:
            return "every row that ran it"
        shared = {
            trait: mask & passing
            for trait, mask in self.traits.items()
            if mask & failing == failing
        }
        order = sorted(shared, key=lambda trait: (*_PHRASES, trait[0]).index(trait[0]))
        if alone := [trait for trait in order if not shared[trait]]:
            return "; ".join(f"only on {_phrase(trait)}" for trait in alone[:3])
        pairs = (
            (one, other) for one in order for other in order if not shared[one] & shared[other]
        )
        return next(
            (f"only on {_phrase(one)} with {_phrase(other)}" for one, other in pairs),
            "nothing found",
        )

    def never_run(
        self, allowed: Iterable[str], *, all_suites: bool
    ) -> Iterator[tuple[str, str, str]]:
        """Suite, test and reason. Suites often split one set of tests, so a deselected one may have run in another."""
        excused = compile_selectors(allowed)
        anywhere = _with_parents(test for tests in self.ran.values() for test in tests)
        for suite in sorted(self.idle.keys() | self.deselected.keys()):
            here = _with_parents(self.ran[suite])
            listed = _with_parents(self.idle[suite], own=False)
            deselected = self.deselected[suite] - anywhere if all_suites else set()
            for test in sorted((self.idle[suite] - here - listed) | deselected):
                if not excused.match(test):
                    unexplained = "not reached" if test in self.idle[suite] else "deselected"
                    yield suite, test, self.reasons.get((suite, test), unexplained)


def _mark(masks: dict[str, int], tests: Iterable[str], bit: int) -> None:
    for test in tests:
        masks[test] = masks.get(test, 0) | bit


def _phrase(trait: tuple[str, str]) -> str:
    return _PHRASES[trait[0]].format(trait[1]) if trait[0] in _PHRASES else f"{trait[0]}={trait[1]}"


def _with_parents(tests: Iterable[str], *, own: bool = True) -> set[str]:
    """These tests with their files and folders, which a row that skips them whole reports in their place."""
    found = set(tests)
    files = {test.partition("::")[0] for test in found if "::" in test}
    folders = {
        path[: slash.start()]
        for path in files | found
        if "::" not in path
        for slash in re.finditer("/", path)
    }
    return files | folders | (found if own else set())
