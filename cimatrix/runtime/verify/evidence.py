"""All that was seen of a row's run."""

from pathlib import Path
from typing import NamedTuple

from ..host.host import Host
from ..host.interpreter import Interpreter
from ..plan.model import Plan
from ..plan.pins import Pins
from ..plan.row import Row
from ..plan.rules import Setting
from .builds import Wheel
from .reports import Reports


class Observed(NamedTuple):
    """Of one suite."""

    reports: Reports
    variables: list[Setting]  # that its tests were to get
    gpus_hidden: bool  # by the suite's own variables
    passed: bool


class Evidence(NamedTuple):
    plan: Plan
    row: Row
    pins: Pins
    root: Path
    started: float
    host: Host
    interpreter: Interpreter  # of the row's environment
    suites: dict[str, Observed]
    wheels: list[Wheel]  # that its builds left

    @property
    def tests_ran(self) -> bool:
        """Under pytest or unittest."""
        return any(suite.reports.testers for suite in self.suites.values())
