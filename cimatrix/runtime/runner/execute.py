"""The ways to start a row: for real, as a dry run, to verify it, and with no row at all."""

import os
import shlex
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..gate import results
from ..host.probe import probe
from ..plan import rules
from ..plan.row import Row
from ..plan.store import Stored
from ..report.errors import Failure, NotTheRow
from . import processes, pythons, survey, variables
from .job import Job, Options, tell


@contextmanager
def job_for(stored: Stored, row: Row, options: Options) -> Iterator[Job]:
    """A job whose result is on disk however it ends."""
    with tempfile.TemporaryDirectory(prefix="cimatrix-", ignore_cleanup_errors=True) as scratch:
        job = Job(stored, row, options, Path(scratch))

        def save() -> None:
            if options.results:
                results.write(job.result, options.results, os.environ, stored.plan.secrets)

        save()  # an earlier pass must not outlive a run that is killed
        try:
            yield job
            job.result.status = "passed"
        except Failure as error:
            job.result.status = "not-the-row" if isinstance(error, NotTheRow) else "failed"
            job.result.problems = [diagnostic.message for diagnostic in error.diagnostics]
            raise
        finally:
            save()


def run(stored: Stored, row: Row, argv: Sequence[str], options: Options) -> None:
    tell(f"row {row.id}" + ", not verified: the planned facts decide the rules" * (not options.verify))
    with job_for(stored, row, options) as job:
        if argv:
            job.run_command(argv)
        else:
            job.run_fresh()
    tell("passed" + (f" on {ran_on(job.result)}" if options.verify else ", not verified"))


def verify(stored: Stored, row: Row, options: Options) -> str:
    with job_for(stored, row, options) as job:
        job.verify_current()
    return f"this is {row.id}: {ran_on(job.result)}"


def ran_on(result: results.Result) -> str:
    return ", ".join(f"{key} {value}" for key, value in result.ran_on.items())


def dry_run(stored: Stored, row: Row, argv: Sequence[str], options: Options) -> Iterable[str]:
    """What `run` would do, by the planned facts."""
    plan = stored.plan
    with job_for(stored, row, options._replace(results=None)) as job:
        yield f"row {row.id}"
        yield from rules.explain(plan, job.decide(), job.facts, options.without)
        yield from (f"set {name}={value}" for name, value in job.variables().items() if value)
        if not argv:
            yield f"make a {row.environment} environment with Python {row.fields.texts()['python']}"
        phases = {
            "install": [] if argv else plan.install,
            "verify": plan.verify * options.verify,
            "suite": [] if argv else plan.suites,
        }
        for phase, commands in phases.items():
            for command in commands:
                if (applies := command.applies(job.facts)) is not False:
                    yield (
                        f"{phase} {command.name}".strip()
                        + " (if it applies)" * (not applies)
                        + f": {command.run.strip()}"
                    )
        if argv:
            yield f"run: {shlex.join(argv)}"


def run_here(stored: Stored, argv: Sequence[str], without: list[str], *, dry: bool) -> int:
    base = variables.inherited(stored)
    python = pythons.inspect(pythons.current(argv, base), base)
    facts = survey.facts_here(stored.plan, probe(stored.plan.hardware, base), python)
    decision = rules.decide(stored.plan, None, facts, without)
    shown = ("os", "arch", "python", "ctk", "gpu", "driver-branch", "driver-cuda", "jetpack")
    tell("this host: " + ", ".join(f"{key} {facts.text(key)}" for key in shown if key in facts.keys))
    for line in rules.explain(stored.plan, decision, facts, without):
        tell(line)
    return (
        0 if dry else int(processes.run(argv, base | variables.for_row(stored, None, facts, decision, None, base)) != 0)
    )
