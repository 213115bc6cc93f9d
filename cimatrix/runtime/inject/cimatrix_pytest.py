"""The pytest plugin. It applies the skips that the runner chose, and reports each test's outcome. It never loads CUDA.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generator

import pytest

if TYPE_CHECKING:
    from . import cimatrix_skips, cimatrix_witness
else:
    import cimatrix_skips
    import cimatrix_witness


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """The earliest hook there is, so that a pytest which ends before its session is known to have run."""
    plan = os.environ.get("CIMATRIX_PLAN")
    reports = os.environ.get("CIMATRIX_REPORTS")
    if not plan or {"-h", "--help", "-V", "--version"} & set(args):
        return
    if int(pytest.__version__.split(".")[0]) < 7:
        raise pytest.UsageError(
            "cimatrix needs pytest 7 or newer to apply a row's skips and report its tests"
        )
    chosen = os.environ.get("CIMATRIX_SKIPS", "").split(",")
    rules = json.loads(Path(plan).read_bytes())["skips"] if any(chosen) else []
    skips = [cimatrix_skips.ActiveSkip(rule) for rule in rules if rule["name"] in chosen]
    skipper = cimatrix_skips.Skipper(Path(plan).parents[2], early_config.rootpath, skips)
    cimatrix_skips.EmptyConftests(skipper, early_config)
    early_config.pluginmanager.register(skipper)
    if reports:
        early_config.pluginmanager.register(Recorder(skipper, reports))


def pytest_collection_finish(session: pytest.Session) -> None:
    """A pytest that one of the tests starts is not the suite, so it does not get the plugin."""
    plugins = os.environ.get("PYTEST_PLUGINS", "")
    if os.environ.get("CIMATRIX_PLAN"):
        os.environ["PYTEST_PLUGINS"] = ",".join(
            name for name in plugins.split(",") if name != __name__
        )
        session.config.add_cleanup(lambda: os.environ.update(PYTEST_PLUGINS=plugins))


class Recorder:
    """Writes as it goes, one call a test, so that a crash loses nothing. Under xdist, each worker writes its own."""

    def __init__(self, skipper: cimatrix_skips.Skipper, folder: str) -> None:
        self.skipper = skipper
        self.report = cimatrix_witness.open_report(folder)
        self.numbers: dict[pytest.Item, int] = {}
        self.settled: list[tuple[str, str, str]] = []  # outcomes known at collection
        self.outcome = ""
        self.subtests: set[str] = set()
        cimatrix_witness.write(self.report, {"pytest": True})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if not report.passed:
            self.settled.append((self.skipper.name(collector), report.outcome, _reason(report)))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        names = self.skipper.names
        kept = set(session.items)
        self.numbers = {item: number for number, item in enumerate(session.items)}
        record = {
            "tests": [names.get(item) or self.skipper.name(item) for item in session.items],
            "settled": self.settled
            + [(name, "deselected", "") for item, name in names.items() if item not in kept],
            "matched": {
                skip.name: skip.matched([name for name, _, _ in self.settled])
                for skip in self.skipper.skips
            },
        }
        # Only now, since a conftest.py can hide the GPU or bring other packages.
        cimatrix_witness.write(self.report, {**record, "tester": cimatrix_witness.python()})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, None, None]:
        if item in self.numbers:
            os.write(self.report, f"{self.outcome}\n{self.numbers[item]}".encode())
            self.outcome = ""
            self.subtests = set()
        yield

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (
            not self.numbers or self.outcome == " failed"
        ):  # xdist's controller has collected nothing
            return
        if report.failed:
            self.outcome = " failed"
        elif hasattr(report, "context"):
            self.subtests.add(report.outcome)
        elif report.when == "call" or report.skipped:
            self.outcome = (
                ' skipped "every subtest was skipped"'
                if self.subtests == {"skipped"}
                else _outcome(report)
            )

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        os.write(self.report, self.outcome.encode())
        cimatrix_witness.write(self.report, {"libraries": cimatrix_witness.libraries()})
        os.close(self.report)


def _outcome(report: pytest.TestReport) -> str:
    expected = getattr(report, "wasxfail", None)
    if expected is not None and report.when != "setup":  # there, the test itself has not run
        return " xfailed" if report.skipped else " xpassed"
    return f" skipped {json.dumps(expected or _reason(report))}" if report.skipped else " passed"


def _reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    return (
        re.sub("^Skipped: ", "", report.longrepr[2]) if isinstance(report.longrepr, tuple) else ""
    )
