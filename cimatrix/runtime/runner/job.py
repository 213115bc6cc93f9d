"""Running one row: check the host, install, check the environment, run the suites, check what they loaded."""

import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..gate import results
from ..host.probe import Host, probe
from ..inject.cimatrix_witness import hides_gpus
from ..plan import rules
from ..plan.conditions import DRIVER_FACTS
from ..plan.model import Command
from ..plan.pins import pins_of
from ..plan.row import Row
from ..plan.store import Stored
from ..plan.versions import minor
from ..report.errors import Diagnostic, Failure, NotTheRow, count
from ..report.output import say
from ..verify import reports
from ..verify.host import difference, host_differences
from ..verify.python import python_differences, remarks
from ..verify.suites import suite_differences
from . import processes, pythons, survey, variables


class Options(NamedTuple):
    without: list[str]
    verify: bool = True
    results: Path | None = None
    venv: Path | None = None


class Job:
    """One run of one row. What it learns goes into `facts`, which decide the rules, and into `result`."""

    def __init__(self, stored: Stored, row: Row, options: Options, scratch: Path) -> None:
        self.stored, self.plan, self.row, self.options, self.scratch = stored, stored.plan, row, options, scratch
        self.facts = row.facts()
        self.base = variables.inherited(stored)
        self.pins = pins_of(self.plan, row, options.without)
        self.constraints = variables.constraints_file(stored, row, options.without, scratch)
        self.result = results.Result(row.id, stored.checksum, time.time(), options.without)
        self.python: str | None = None
        self.announced: set[str] = set()

    def decide(self) -> rules.Decision:
        return rules.decide(self.plan, self.row, self.facts, self.options.without)

    def variables(self, command: Command | None = None) -> dict[str, str]:
        own = command.env if command else None
        return variables.for_row(self.stored, self.row, self.facts, self.decide(), self.constraints, self.base, own)

    def env(self, command: Command | None = None) -> dict[str, str]:
        return self.base | self.variables(command)

    def announce(self, *, final: bool) -> None:
        """Print each rule once, as soon as it is known to apply."""
        decision = self.decide()
        for line in rules.explain(self.plan, decision, self.facts, self.options.without, undecided=final):
            if line not in self.announced:
                self.announced.add(line)
                tell(line)
        self.result.hotfixes = [rule.name for rule in decision.hotfixes]
        self.result.skips = {rule.name: [] for rule in decision.skips}
        self.result.facts = {key: _plainest(value) for key, value in self.facts.keys.items() if value}

    @contextmanager
    def timed(self, phase: str) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            self.result.seconds[phase] = round(time.monotonic() - start, 3)

    def run_fresh(self) -> None:
        _refuse(self.check_host())
        self.announce(final=False)
        with self.timed("install"):
            self.base = pythons.create(self.row, self.options.venv or self.scratch / "venv", self.base)
            self.python = self.base["UV_PYTHON"]
            self.install()
        self.base["UV_NO_SYNC"] = "1"
        _refuse([*self.check_python(pythons.inspect(self.python, self.env())), *self.check_commands()])
        self.announce(final=True)
        suites = [suite for suite in self.plan.suites if suite.applies(self.facts)]
        if self.row.fields.has_gpu and not suites:
            raise Failure(
                Diagnostic("this GPU row has no suite, so it would prove nothing", help="add one under `test`")
            )
        self.test([(suite, processes.bash(suite.run)) for suite in suites], self.stored.root)

    def run_command(self, argv: Sequence[str]) -> None:
        self.verify_current(argv)
        self.announce(final=True)
        self.test([(Command("", "command"), argv)], None)

    def verify_current(self, argv: Sequence[str] = ()) -> None:
        self.python = pythons.current(argv, self.env())
        with ThreadPoolExecutor(1) as pool:  # both take a moment, and neither needs the other
            python = pool.submit(pythons.inspect, self.python, self.env())
            found = self.check_host()
            try:
                found += self.check_python(python.result())
            except NotTheRow as error:
                found += error.diagnostics
        _refuse([*found, *self.check_commands()])

    def check_host(self) -> list[Diagnostic]:
        if not self.options.verify:
            return []
        with self.timed("probe"):
            host = probe(self.plan.hardware, self.env(), driver=self.row.fields.has_gpu)
        self.result.host = host.as_json()
        if self.row.fields.has_gpu:
            self.take_facts(host)
        if self.row.fields.texts().get("toolkit") in ("system", "both"):
            self.result.ran_on["headers"] = host.headers or "none"
        return list(host_differences(self.row, host, self.plan.hardware))

    def take_facts(self, host: Host) -> None:
        ctk = self.row.fields.texts()["ctk"]
        planned = {key: value for key, value in self.facts.keys.items() if key not in (*DRIVER_FACTS, "cc")}
        self.facts = self.facts._replace(keys={**planned, **host.facts(None if ctk == "none" else ctk)})
        if self.row.fields.texts()["gpu"] == "any" and host.gpus and host.gpus[0]["model"]:
            self.facts = self.facts.with_key("gpu", ("any", host.gpus[0]["model"]))
        driver = f"JetPack {host.jetpack}" if host.jetpack else host.driver or f"R{host.driver_branch or '?'}"
        self.result.ran_on["gpu"] = host.gpus[0]["name"] if host.gpus else "none"
        self.result.ran_on["driver"] = (
            f"{driver} (API {host.driver_cuda}{', compat' * host.compat})" if host.driver_cuda else "none"
        )

    def install(self) -> None:
        for command in self.plan.install:
            facts = self.facts
            if command.applies(facts) is None:
                facts = facts._replace(packages=pythons.inspect(self.python, self.env())["packages"])
            if command.applies(facts) and (status := self.shell("install", command)):
                raise Failure(
                    Diagnostic(f"the install failed with status {status}", None, command.run, "see its output above")
                )

    def shell(self, phase: str, command: Command) -> int:
        tell(f"{phase}: {command.run.strip()}")
        return processes.run(processes.bash(command.run), self.env(command), self.stored.root)

    def check_python(self, python: Mapping[str, Any]) -> list[Diagnostic]:
        packages = python["packages"]
        self.facts = self.facts._replace(packages=packages)
        pinned = {name for name, _ in self.pins}
        self.result.packages = {
            name: version for name, version in packages.items() if name in pinned or "cuda" in name or "nvidia" in name
        }
        self.result.ran_on["python"] = python["version"]
        if wheel := survey.toolkit_wheel(packages):
            self.result.ran_on["wheels"] = minor(wheel[1])
        self.result.remarks = list(remarks(self.plan, self.row, packages))
        for remark in self.result.remarks:
            tell(f"note: {remark}")
        return list(python_differences(self.plan, self.row, self.pins, python)) if self.options.verify else []

    def check_commands(self) -> Iterator[Diagnostic]:
        for command in self.plan.verify if self.options.verify else []:
            if command.applies(self.facts) and (status := self.shell("verify", command)):
                yield difference(f"`{command.run.strip()}`", "success", f"status {status}", "see its output above")

    def test(self, suites: list[tuple[Command, Sequence[str]]], cwd: Path | None) -> None:
        with self.timed("test"):
            seen = {suite.name: self.run_suite(suite, argv, cwd) for suite, argv in suites}
        if self.options.verify:
            found = suite_differences(self.plan, self.row, self.pins, self.result.host["library"], seen)
            _refuse(list(dict.fromkeys(found)))
            self.result.verified = True
        if red := [
            Diagnostic(f"suite {name}: {suite.problem}") for name, suite in self.result.suites.items() if suite.problem
        ]:
            raise Failure(*red)

    def run_suite(self, suite: Command, argv: Sequence[str], cwd: Path | None) -> reports.Reports:
        if suite.run:
            tell(f"suite {suite.name}: {suite.run.strip()}")
        folder, start = Path(tempfile.mkdtemp(dir=self.scratch)), time.monotonic()
        env = self.env(suite) | {"CIMATRIX_REPORTS": str(folder)}
        status = processes.run(argv, env, cwd)
        seen = reports.read(folder)
        seen.hidden = hides_gpus(env)
        tests, seconds = seen.by_outcome(), round(time.monotonic() - start, 3)
        reasons = {test: seen.reasons[test] for test in tests.get("skipped", []) if test in seen.reasons}
        self.result.suites[suite.name] = results.Suite(_problem(status, tests, seen.pytest), seconds, tests, reasons)
        self.result.libraries |= seen.libraries
        for name, selectors in self.result.skips.items():
            selectors[:] = sorted({*selectors, *seen.matched.get(name, ())})
        return seen


def _plainest(value: str | tuple[str, ...]) -> str:
    return value if isinstance(value, str) else value[-1]


def _refuse(differences: list[Diagnostic]) -> None:
    if differences:
        raise NotTheRow(*differences)


def _problem(status: int, tests: Mapping[str, list[str]], pytest_ran: bool) -> str:
    # The outcomes count as well as the status, which `|| true` or an early os._exit(0) would hide.
    for outcome, what in (
        ("crashed", "crashed the interpreter"),
        ("failed", "failed"),
        ("not-run", "did not get to run"),
    ):
        if outcome in tests:
            return f"{count(len(tests[outcome]), 'test')} {what}"
    if pytest_ran and status in (0, 5) and not tests.keys() & {"passed", "xpassed"}:
        return "pytest ran, and no test passed"
    return f"the command ended with status {status}" if status else ""


def tell(text: str) -> None:
    say(f"cimatrix: {text}", aside=True)
