"""The pytest plugin. It applies the skips that the runner chose, and reports each test's outcome.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import mmap
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generator

import pluggy
import pytest

if TYPE_CHECKING:
    from . import cimatrix_skips
    from .cimatrix_system import Report
    from .cimatrix_witness import Session, Witness
else:
    import cimatrix_skips

# With one of these options, pytest runs no test.
_LISTING = (
    "collectonly",
    "setuponly",
    "setupplan",
    "showfixtures",
    "show_fixtures_per_test",
    "markers",
    "cacheshow",
)
_NO_SUBTEST_RAN = ["skipped", "every subtest was skipped", ""]
_FAILED = ["failed", "", ""]
_UNDECIDED: list[str] = []
_NONE: frozenset[str] = frozenset()
_SKIPPED = frozenset(["skipped"])
_PASSED = ["passed", "", ""]
# The newer kind of wrapper is far quicker, and pytest 7 may come with a pluggy that lacks it.
_around = (
    pytest.hookimpl(wrapper=True)
    if hasattr(pluggy, "Result")
    else pytest.hookimpl(hookwrapper=True)
)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """The earliest hook there is, so that a pytest which ends before its session is known to have run."""
    plan = os.environ.get("CIMATRIX_PLAN")
    if {"-h", "--help", "-V", "--version"} & set(args):
        return
    session = _session(early_config)
    if session and not session.report:  # one of the tests has started this pytest
        return
    if not (plan or session):
        return
    if int(pytest.__version__.split(".")[0]) < 7:
        raise pytest.UsageError(
            "cimatrix needs pytest 7 or newer to apply a row's skips and report its tests"
        )
    root = Path(plan).parents[2] if plan else early_config.rootpath
    skipper = cimatrix_skips.Skipper(root, early_config.rootpath, _skips(plan) if plan else [])
    cimatrix_skips.EmptyConftests(skipper, early_config)
    early_config.pluginmanager.register(skipper)
    if session and session.report:
        early_config.pluginmanager.register(Recorder(skipper, session, session.report))


def _session(config: pytest.Config) -> Session | None:
    folder = os.environ.get("CIMATRIX_REPORTS", "")
    if not hasattr(sys, "_cimatrix") and os.path.isdir(folder):  # another sitecustomize came first
        __import__("cimatrix_witness").start(folder)
    witness: Witness | None = getattr(sys, "_cimatrix", None)
    if witness is None:
        return None
    listing = any(getattr(config.known_args_namespace, option, None) for option in _LISTING)
    session = witness.session("pytest", listing=listing, plugin=True)
    config.add_cleanup(session.close)
    return session


def _skips(plan: str) -> list[cimatrix_skips.ActiveSkip]:
    chosen = os.environ.get("CIMATRIX_SKIPS", "").split(",")
    rules = json.loads(Path(plan).read_bytes())["skips"] if any(chosen) else []
    return [cimatrix_skips.ActiveSkip(rule) for rule in rules if rule["name"] in chosen]


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    """A pytest that one of the tests starts may have another PYTHONPATH, on which it would not find the plugin."""
    plugins = os.environ.get("PYTEST_PLUGINS", "")
    if os.environ.get("CIMATRIX_PLAN") and not _hands_out_tests(session.config):
        os.environ["PYTEST_PLUGINS"] = ",".join(
            name for name in plugins.split(",") if name != __name__
        )
        session.config.add_cleanup(lambda: os.environ.update(PYTEST_PLUGINS=plugins))


def _hands_out_tests(config: pytest.Config) -> bool:
    """xdist's controller, whose workers collect, run and report."""
    return config.pluginmanager.has_plugin("dsession")


class Recorder:
    """Tests are counted as they start. Each has a slot for its count, which is negative until it ends.

    The slots are a file in memory, so they cost no write and outlive a crash. Only an outcome other than a plain pass
    goes into the report, under that count.
    """

    def __init__(self, skipper: cimatrix_skips.Skipper, session: Session, report: Report) -> None:
        self.skipper = skipper
        self.session = session
        self.report = report
        self.lookout = session.witness.lookout
        self.numbers: dict[int, int] = {}  # by each test's id(), which is quicker than its hash
        self.slots = memoryview(b"")
        self.files: list[str] = []
        # Known at collection: test, outcome, reason and its file.
        self.settled: list[list[str]] = []
        self.started = 0
        self.sticky = ""  # the error that has ruined the context

        self.retried_crashes: list[str] = []
        # Of the running test:
        self.ending: list[str] = []  # outcome, reason and its file
        self.subtests: frozenset[str] = _NONE
        self.tries = 0

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if _hands_out_tests(session.config):
            self.session.write(collected=True)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if isinstance(collector, pytest.File):
            self.files.append(self.skipper.name(collector))
        if not report.passed:
            self.settled.append([self.skipper.name(collector), report.outcome, *_reason(report)])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        names = self.skipper.names
        self.numbers = {id(item): number for number, item in enumerate(session.items)}
        self.slots = _slots(f"{self.report.path}.slots", len(session.items))
        unseen = [settled[0] for settled in self.settled]
        deselected = [
            [names[key], "deselected", "", ""] for key in names if key not in self.numbers
        ]
        self.session.collected(
            tests=[names.get(id(item)) or self.skipper.name(item) for item in session.items],
            settled=self.settled + deselected,
            matched={skip.name: skip.matched(unseen) for skip in self.skipper.skips},
            files=self.files,
            patterns=list(map(str, session.config.getini("python_files"))),
        )

    @_around
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        number = self.numbers.get(id(item))
        if number is None:
            return (yield)
        self.started += 1

        self.slots[number] = -self.started
        self.ending = _UNDECIDED
        self.subtests = _NONE
        self.tries = 0
        try:
            return (yield)
        finally:
            plain = self.ending is _PASSED and self.tries == 1 and not self.sticky
            if self.ending and not (plain and self.lookout.was_quick):
                self._look_closer(number, plain=plain)
            if self.ending:
                self.slots[number] = self.started

    def _look_closer(self, number: int, *, plain: bool) -> None:
        self.sticky = self.lookout.sticky_error()
        if self.sticky or not plain:
            self.report.write({self.started: [number, *self.ending, self.tries > 1, self.sticky]})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self) -> None:
        """Once for each try, and while the fixtures still have their contexts."""
        self.tries += 1
        self.lookout.after_a_test()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        outcome: str = report.outcome
        if outcome == "passed" and report.when != "call":
            return
        if outcome == "rerun" and str(report.when) == "???":  # xdist's word for a worker that died
            self._retry_crash(report.nodeid)
        elif outcome == "failed":
            self.ending = _FAILED
        elif hasattr(report, "context"):
            self.subtests |= {outcome}
        elif outcome in ("passed", "skipped") and self.ending is not _FAILED:
            self.ending = _NO_SUBTEST_RAN if self.subtests == _SKIPPED else _ending(report)

    def _retry_crash(self, nodeid: str) -> None:
        file = self.skipper.rootdir / nodeid.partition("::")[0]
        self.retried_crashes.append(self.skipper.name_in(file, nodeid))
        self.session.write(retried_crashes=self.retried_crashes)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self.session.tested()


def _slots(file: str, number: int) -> memoryview:
    with open(file, "w+b") as stream:
        stream.truncate(4 * max(number, 1))
        return memoryview(mmap.mmap(stream.fileno(), 0)).cast("i")


def _ending(report: pytest.TestReport) -> list[str]:
    expected = getattr(report, "wasxfail", None)
    if expected is not None and report.when != "setup":  # there, the test itself has not run
        return ["xfailed" if report.skipped else "xpassed", "", ""]
    if report.outcome == "passed":
        return _PASSED
    return ["skipped", f"{expected}", ""] if expected else ["skipped", *_reason(report)]


def _reason(report: pytest.TestReport | pytest.CollectReport) -> list[str]:
    """Why it was skipped, and in which file."""
    if not isinstance(report.longrepr, tuple):
        return ["", ""]
    file, _, reason = report.longrepr
    return [f"{reason}".replace("Skipped: ", "", 1), f"{file}"]
