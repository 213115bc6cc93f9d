"""The composite action: its inputs to requests. They arrive as JSON in a variable, never in a script's text."""

import json
import os
import shlex
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from . import commands, transfers, workspace
from .changes.narrowing import Narrowing
from .plan import store
from .plan.model import MOST_ARTIFACTS, Forks
from .plan.row import Row
from .plan.selection import matrix
from .plan.store import Stored
from .records import decode, encode
from .report import github
from .report.errors import BadInput, Diagnostic, Failure, count, suggest
from .report.output import say
from .requests import RowRequest, TierRequest
from .runner.processes import bash


class Inputs(NamedTuple):
    """As action.yml describes them."""

    command: str
    tier: str
    row: str
    run: str
    where: str
    without: str
    artifacts: str
    jobs: str
    forks: str
    partial: str
    call: str
    changes: str

    def needed(self, name: str, example: str) -> str:
        value: str = getattr(self, name)
        if not value:
            message = f"the command {self.command} needs the input `{name}`"
            raise BadInput(Diagnostic(message, help=f"add `{name}: {example}`"))
        return value

    def tier_request(self) -> TierRequest:
        try:
            where = shlex.split(self.where)
        except ValueError as error:
            raise BadInput(
                Diagnostic(f"the input `where` cannot be split into filters: {error}")
            ) from None
        if self.forks and self.forks not in list(Forks):
            raise BadInput(
                Diagnostic(
                    f"the input `forks` cannot be '{self.forks}'", help=suggest(self.forks, Forks)
                )
            )
        forks = Forks(self.forks) if self.forks else None
        return TierRequest(
            self.tier, where, self.without.split(), forks, narrowing=self.narrowing()
        )

    def narrowing(self) -> Narrowing | None:
        try:
            return decode(Narrowing, json.loads(json.loads(self.changes))) if self.changes else None
        except (ValueError, TypeError):
            way_out = "give it the plan's output `changes`, as it is"
            raise BadInput(
                Diagnostic("the input `changes` is no decision of a plan", help=way_out)
            ) from None

    def row_request(self) -> RowRequest:
        row = self.needed("row", "${{ matrix.id }}")
        left_out = (self.narrowing() or Narrowing()).left_out
        return RowRequest(row, self.without.split(), self.tier, left_out=left_out)

    def artifact_names(self) -> list[str]:
        parts = (part.strip() for line in self.artifacts.splitlines() for part in line.split(","))
        names = list(filter(None, parts))
        if len(names) > MOST_ARTIFACTS:
            message = f"{len(names)} artifacts are named, and a row can download {MOST_ARTIFACTS}"
            raise BadInput(Diagnostic(message, help="merge some in the job that builds them"))
        return names


def main() -> int:
    given = json.loads(os.environ.pop("CIMATRIX_INPUTS"))
    inputs = decode(Inputs, {name: str(given.get(name) or "").strip() for name in Inputs._fields})
    if inputs.command not in _COMMANDS:
        message = f"the action has no command '{inputs.command}'"
        raise BadInput(Diagnostic(message, help=suggest(inputs.command, _COMMANDS)))
    stored = store.load(None)
    if sys.argv[1] == "prepare":
        _prepare(stored, inputs)
    else:
        folder = Path(os.environ.pop("CIMATRIX_FOLDER"))
        transfers.name_by_id(folder / "builds", inputs.call)
        _COMMANDS[inputs.command](stored, inputs, folder)
    return 0


def _prepare(stored: Stored, inputs: Inputs) -> None:
    """Name what the action's download and upload steps are to move."""
    workspace.settle()
    plan = stored.plan
    folder = Path(tempfile.mkdtemp(prefix="cimatrix-", dir=os.environ["RUNNER_TEMP"]))
    outputs = {"folder": str(folder)}
    if inputs.command in ("run", "gate"):
        # Tiers, calls and `without` runs of one workflow run keep their results apart.
        request = inputs.tier_request().checked(plan)
        kept_apart = (request.tier, inputs.call, *request.without)
        outputs["results"] = "cimatrix-" + store.digest(*kept_apart, size=8)
    if inputs.command in ("env", "verify", "run"):
        row = plan.row(inputs.row_request().row)
        workspace.renew_uv(row, stored.root, folder)
        slots = {f"artifact-{slot}": name for slot, name in enumerate(inputs.artifact_names())}
        # Each command of a row has its own artifact, so that a later one cannot replace its result.
        command = f"+{store.digest(inputs.run, size=8)}" if inputs.run else ""
        outputs |= {"row": row.id + command, **plan.filled(slots, row.facts(), row)}
        if slots:
            github.set_variables({"CIMATRIX_ARTIFACTS": str(folder / "artifacts")})
        if inputs.command != "verify" and not transfers.earlier_shelf(row):
            outputs |= transfers.builds_to_download(plan, row, folder / "builds", inputs.call)
        if inputs.command == "run" and row.build:
            outputs |= {
                "built": transfers.artifact_of(row.id, inputs.call),
                "built-path": str(transfers.shelf_of(row, folder) / row.id),
            }
        if inputs.command == "run" and not inputs.run:
            outputs |= transfers.toolkit_cache(plan, row)
    github.set_outputs(outputs)


def _plan(stored: Stored, inputs: Inputs, _: Path) -> None:
    """All rows as one matrix, all builds as another, and a matrix for each job of the rendered workflow."""
    plan = stored.plan
    for name in inputs.artifact_names():  # a mistyped input should fail here, on a CPU
        plan.refuse_near_misses(name)
    if failed := [job for job in inputs.jobs.split() if job.rpartition("=")[2] != "success"]:
        raise Failure(Diagnostic(f"no row is started, since an earlier job ended as '{failed[0]}'"))
    tier, builds, rows, narrowing = commands.plan(stored, inputs.tier_request())
    every = (*plan.builds, *plan.rows)
    members: dict[str, list[Row]] = {row.job_in(name): [] for row in every for name in row.tiers}
    for row in builds + rows:
        members[row.job_in(tier)].append(row)
    jobs = [job for job in members if members[job]]
    matrices = {
        job: matrix(plan, listed, tier, narrowing.left_out) for job, listed in members.items()
    }
    whole = github.unmaskable({"jobs": jobs, "matrices": matrices})
    changes = github.unmaskable(encode(narrowing))
    github.set_outputs({"plan": whole, "call": transfers.new_call(tier), "changes": changes})
    for name in plan.recipes:
        named = [build for build in builds if build.build == name]
        matrices.setdefault(f"build-{name}", matrix(plan, named, tier))
    outputs = {
        "matrix": matrix(plan, rows, tier, narrowing.left_out),
        "count": len(rows),
        "builds": matrix(plan, builds, tier),
        "build-count": len(builds),
        "jobs": jobs,
        "matrices": matrices,
    }
    github.set_outputs({name: json.dumps(value) for name, value in outputs.items()})
    sizes = count(len(rows), "row")
    if builds:
        sizes += f" and {count(len(builds), 'build')}"
    say("\n".join([f"{tier}: {sizes}", *(row.id for row in builds + rows)]))


def _env(stored: Stored, inputs: Inputs, folder: Path) -> None:
    request = inputs.row_request()
    row = stored.plan.row(request.row)
    commands.env(stored, request._replace(builds=transfers.shelf_of(row, folder)))
    transfers.remember_shelf(row, folder)


def _verify(stored: Stored, inputs: Inputs, _: Path) -> None:
    commands.verify(stored, inputs.row_request())


def _run(stored: Stored, inputs: Inputs, folder: Path) -> None:
    request = inputs.row_request()
    row = stored.plan.row(request.row)
    request = request._replace(results=folder / "results", builds=transfers.shelf_of(row, folder))
    transfers.remember_shelf(row, folder)
    if inputs.run:
        request = request._replace(command=bash(inputs.run))
    else:
        request = request._replace(venv=folder / "venv")
        github.set_variables({"CIMATRIX_VENV": str(request.venv)})
    commands.run(stored, request)


def _gate(stored: Stored, inputs: Inputs, folder: Path) -> None:
    request = inputs.tier_request().checked(stored.plan)
    jobs = inputs.needed("jobs", "${{ join(needs.*.result, ' ') }}")
    if not commands.gate(stored, request, folder / "results", jobs):
        raise Failure  # the summary has said why
    if request.partial and inputs.partial != "true":
        way_out = "judge it in a job of another name, with `partial: true`"
        raise Failure(
            Diagnostic(
                "a filtered or `without` run cannot pass as the required check", help=way_out
            )
        )


_COMMANDS = {"plan": _plan, "env": _env, "verify": _verify, "run": _run, "gate": _gate}
