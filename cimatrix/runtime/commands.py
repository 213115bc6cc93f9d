"""The commands that need only the rendered plan. Each imports what it uses, so that the others start quickly."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .plan import store
from .plan.hardware import Hardware
from .report.errors import BadInput, Diagnostic
from .report.output import assignments, exports, say, to_github


def env(stored: store.Stored, part: str, without: list[str], *, quiet: bool = False) -> int:
    from .runner.variables import planned

    values = planned(stored, stored.plan.row(part), stored.plan.left_out(without))
    to_github("GITHUB_ENV", assignments(values))
    if not quiet:
        sys.stdout.write(exports(values))
    return 0


def run(
    stored: store.Stored,
    part: str,
    argv: Sequence[str],
    without: list[str],
    *,
    verify: bool = True,
    dry: bool = False,
    results: Path | None = None,
    venv: Path | None = None,
) -> int:
    from .runner import execute
    from .runner.job import Options

    if venv and os.path.lexists(venv):
        raise BadInput(
            Diagnostic(f"{venv} exists, and the row needs a fresh environment", help="remove it, or name another")
        )
    row, options = (
        stored.plan.row(part),
        Options(stored.plan.left_out(without), verify, results, venv and venv.absolute()),
    )
    if dry:
        say("\n".join(execute.dry_run(stored, row, argv, options)))
    else:
        execute.run(stored, row, argv, options)
    return 0


def verify(stored: store.Stored, part: str, without: list[str]) -> int:
    from .runner import execute
    from .runner.job import Options

    say(execute.verify(stored, stored.plan.row(part), Options(stored.plan.left_out(without))))
    return 0


def probe(hardware: Hardware, format: str) -> int:
    from .host.probe import probe
    from .report.document import as_text
    from .runner import pythons, survey

    host, python = (
        probe(hardware, os.environ),
        pythons.inspect(pythons.current([], os.environ) or sys.executable, os.environ),
    )
    say(
        json.dumps(survey.as_json(host, python), indent=2)
        if format == "json"
        else as_text([survey.as_table(host, python)])
    )
    return 0


def gate(
    stored: store.Stored, folder: Path, tier: str, where: list[str], without: list[str], jobs: str, forks: str | None
) -> str:
    """Judge and sum up; the answer is `passed`, `partial` or `failed`."""
    from .gate import summary
    from .gate.judge import Request, judge
    from .report.document import as_text

    request = Request(tier, where, stored.plan.left_out(without), jobs.split(), forks)
    verdict = judge(stored, request, folder)
    say(as_text(summary.blocks(stored.plan, request, verdict)))
    to_github("GITHUB_STEP_SUMMARY", summary.markdown(stored.plan, request, verdict))
    red = json.dumps([judged.row.id for judged in verdict.red])
    to_github("GITHUB_OUTPUT", assignments({"verdict": verdict.word, "failed-rows": red}))
    return verdict.word
