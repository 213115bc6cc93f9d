"""One run of one row: the value that each stage takes and returns."""

import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ..gate.results import Suite
from ..host.commit import commit_of
from ..host.driver import Inquiry
from ..host.host import Host
from ..host.interpreter import Distribution, Interpreter
from ..plan import rules
from ..plan.conditions import TIER
from ..plan.facts import Facts
from ..plan.model import Command, Plan
from ..plan.pins import Pins, pins_of
from ..plan.row import Row
from ..plan.store import Stored
from ..report.errors import Diagnostic, Failure, NotTheRow
from ..report.output import tell
from ..requests import RowRequest
from ..verify.builds import Built, Wheel
from ..verify.evidence import Observed
from . import variables
from .compiler import CompilerGuard
from .environments.protocol import CondaState
from .leftovers import Leftovers


class SuiteRun(NamedTuple):
    suite: Suite
    observed: Observed


class Job(NamedTuple):
    stored: Stored
    request: RowRequest
    row: Row
    scratch: Path
    started: float
    commit: str
    compiler: CompilerGuard
    leftovers: Leftovers
    pins: Pins
    constraints: Path | None
    # The stages fill in the rest.
    facts: Facts  # planned, until they are measured
    base: Mapping[str, str]  # the variables, before the row's own
    added: dict[str, str] = {}  # by the stages, over the row's own
    exact: list[str] = []  # more constraints, each for one file or one version
    toolkit: Path | None = None  # its root
    torch: Distribution | None = None  # as it was ahead of the row's own commands
    taken: list[Built] = []  # the builds that it got
    wheels: list[Wheel] = []  # of those
    built: Built | None = None  # what it made, if it is a build
    inquiry: Inquiry | None = None  # of the driver, begun ahead of the stages
    host: Host | None = None
    python: str | None = None
    conda: CondaState | None = None
    interpreter: Interpreter | None = None
    announced: list[str] | None = None  # None until the rules are decided
    suites: dict[str, SuiteRun] = {}
    left_out: list[str] = []  # its other suites
    verified: bool = False
    remarks: list[str] = []
    seconds: dict[str, float] = {}
    failure: Failure | None = None  # it ends the job, and what the stage has learned is kept

    @property
    def plan(self) -> Plan:
        return self.stored.plan

    @property
    def reports(self) -> Path:
        """Where the suites' processes write. It exists only from the first suite on."""
        return self.scratch / "reports"

    def decision(self) -> rules.Decision:
        return rules.decide(self.plan, self.row, self.facts, self.request.without)

    def own_variables(self, command: Command | None = None) -> dict[str, str]:
        own = command.env if command else {}
        return variables.for_row(
            self.stored, self.row, self.facts, self.decision(), self.constraints, self.base, own
        )

    def env(self, command: Command | None = None) -> dict[str, str]:
        own = self.own_variables(command) | self.added
        own |= self.compiler.variables({**self.base, **own})
        return {
            **self.base,
            **own,
            "CIMATRIX_REPORTS": str(self.reports),
            "CIMATRIX__VARIABLES": " ".join(own),
        }

    def adding(self, variables: Mapping[str, str]) -> "Job":
        return self._replace(added={**self.added, **variables})

    def pinning(self, lines: list[str]) -> "Job":
        exact = list(dict.fromkeys([*self.exact, *lines]))
        without = self.request.without
        file = variables.constraints_file(self.stored, self.row, without, self.scratch, exact)
        return self._replace(exact=exact, constraints=file)

    def remarking(self, remarks: Iterable[str]) -> "Job":
        """What is worth knowing, and is no fault."""
        new = list(remarks)
        for remark in new:
            tell(f"note: {remark}")
        return self._replace(remarks=self.remarks + new)

    def refused_for(self, differences: Iterable[Diagnostic]) -> "Job":
        """As it is, if there is no difference."""
        found = [*(self.failure.diagnostics if self.failure else ()), *differences]
        return self._replace(failure=NotTheRow(*found)) if found else self


Stage = Callable[[Job], Job]


def new_job(stored: Stored, request: RowRequest, scratch: Path, compiler: CompilerGuard) -> Job:
    row = stored.plan.row(request.row)
    return Job(
        stored=stored,
        request=request,
        row=row,
        scratch=scratch,
        started=time.time(),
        commit=commit_of(stored.root) if request.results or row.build or row.builds else "",
        compiler=compiler,
        leftovers=Leftovers(f"CIMATRIX_REPORTS={scratch / 'reports'}"),
        pins=pins_of(stored.plan, row, request.without),
        constraints=variables.constraints_file(stored, row, request.without, scratch),
        facts=row.facts().with_key(TIER, request.tier),
        base=variables.inherited(stored),
    )
