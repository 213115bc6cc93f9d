"""The composite action's side of the runner. Inputs arrive as JSON in a variable, never in a script's text."""

import json
import os
import shlex
import sys
import tempfile
from pathlib import Path

from . import commands
from .plan import store
from .plan.model import MOST_ARTIFACTS
from .plan.selection import matrix, to_start
from .report.errors import BadInput, Diagnostic, Failure, count, suggest
from .report.output import assignments, say, to_github
from .runner.processes import bash

COMMANDS = ("plan", "env", "verify", "run", "gate")


class Step:
    def __init__(self, inputs: dict[str, str]) -> None:
        self.inputs = {name: str(value or "").strip() for name, value in inputs.items()}
        self.command = self.inputs["command"]
        if self.command not in COMMANDS:
            raise BadInput(
                Diagnostic(f"the action has no command '{self.command}'", help=suggest(self.command, COMMANDS))
            )
        self.stored = store.load(None)
        self.without = self.inputs["without"].split()
        try:
            self.where = shlex.split(self.inputs["where"])
        except ValueError as error:
            raise BadInput(Diagnostic(f"the input `where` cannot be split into filters: {error}")) from None

    def need(self, name: str, example: str) -> str:
        if not self.inputs[name]:
            raise BadInput(
                Diagnostic(f"the command {self.command} needs the input `{name}`", help=f"add `{name}: {example}`")
            )
        return self.inputs[name]

    def row(self) -> str:
        return self.need("row", "${{ matrix.id }}")

    def tier(self) -> str:
        return self.stored.plan.tier_named(self.inputs["tier"])

    def prepare(self) -> int:
        """Name what the action's download and upload steps are to move."""
        folder = Path(tempfile.mkdtemp(prefix="cimatrix-", dir=os.environ["RUNNER_TEMP"]))
        outputs = {"folder": str(folder)}
        if self.command in ("run", "gate"):
            # Tiers and `without` runs of one workflow run keep their results apart.
            outputs["results"] = "cimatrix-" + store.digest(
                self.tier(), *self.stored.plan.left_out(self.without), size=8
            )
        if self.command in ("env", "verify", "run"):
            row = self.stored.plan.row(self.row())
            names = self.stored.plan.filled(
                {f"artifact-{n}": name for n, name in enumerate(self.artifacts())}, row.facts(), row
            )
            outputs |= {"row": row.id, **names}
            if names:
                to_github("GITHUB_ENV", assignments({"CIMATRIX_ARTIFACTS": str(folder / "artifacts")}))
        to_github("GITHUB_OUTPUT", assignments(outputs))
        return 0

    def artifacts(self) -> list[str]:
        names = [
            name for line in self.inputs["artifacts"].splitlines() for part in line.split(",") if (name := part.strip())
        ]
        if len(names) > MOST_ARTIFACTS:
            raise BadInput(
                Diagnostic(
                    f"{len(names)} artifacts are named, and a row can download {MOST_ARTIFACTS}",
                    help="merge some in the job that builds them",
                )
            )
        return names

    def perform(self, folder: Path) -> int:
        forks = self.inputs["forks"] or None
        if self.command == "plan":
            return self.plan(forks)
        if self.command == "env":
            return commands.env(self.stored, self.row(), self.without, quiet=True)
        if self.command == "verify":
            return commands.verify(self.stored, self.row(), self.without)
        return self.run(folder) if self.command == "run" else self.gate(folder, forks)

    def plan(self, forks: str | None) -> int:
        """All rows as one matrix, and a matrix for each job of the rendered workflow."""
        plan, tier = self.stored.plan, self.tier()
        plan.left_out(self.without)  # a mistyped input should fail here, on a CPU
        for name in self.artifacts():
            plan.refuse_near_misses(name)
        rows = to_start(plan, tier, self.where, forks)
        jobs = dict.fromkeys(row.job_in(name) for row in plan.rows for name in row.tiers)
        outputs = {
            "matrix": matrix(rows, tier),
            "count": len(rows),
            "jobs": list(dict.fromkeys(row.job_in(tier) for row in rows)),
            "matrices": {job: matrix((row for row in rows if row.job_in(tier) == job), tier) for job in jobs},
        }
        to_github("GITHUB_OUTPUT", assignments({name: json.dumps(value) for name, value in outputs.items()}))
        say("\n".join([f"{tier}: {count(len(rows), 'row')}", *(row.id for row in rows)]))
        return 0

    def run(self, folder: Path) -> int:
        argv, venv = bash(self.inputs["run"]) if self.inputs["run"] else [], folder / "venv"
        if not argv:
            to_github("GITHUB_ENV", assignments({"CIMATRIX_VENV": str(venv)}))
        return commands.run(self.stored, self.row(), argv, self.without, results=folder / "results", venv=venv)

    def gate(self, folder: Path, forks: str | None) -> int:
        jobs = self.need("jobs", "${{ join(needs.*.result, ' ') }}")
        word = commands.gate(self.stored, folder / "results", self.tier(), self.where, self.without, jobs, forks)
        if word == "partial" and self.inputs["partial"] != "true":
            way_out = "judge it in a job of another name, with `partial: true`"
            raise Failure(Diagnostic("a filtered or `without` run cannot pass as the required check", help=way_out))
        return int(word == "failed")


def main() -> int:
    step = Step(json.loads(os.environ.pop("CIMATRIX_INPUTS")))
    return step.prepare() if sys.argv[1] == "prepare" else step.perform(Path(os.environ.pop("CIMATRIX_FOLDER")))
