"""The commands of a CI job: their arguments to requests. They read only the rendered plan."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from ...runtime import commands
from ...runtime.changes.git import Since
from ...runtime.plan import selection, store
from ...runtime.plan.model import Forks
from ...runtime.report.errors import BadInput, Diagnostic
from ...runtime.report.output import tell
from ...runtime.requests import RowRequest, TierRequest, narrowing_of
from .dry_run import dry_run
from .here import run_here


def _tier_request(args: Namespace, without: list[str]) -> TierRequest:
    """It starts git, so make it before loading the plan."""
    matrix = Path(args.file or store.DEFAULT_MATRIX)
    since = Since(store.root_of(matrix), args.since) if args.since else None
    forks = Forks(args.forks) if args.forks else None
    return TierRequest(args.tier or "", args.where, without, forks, since)


def plan(args: Namespace) -> int:
    request = _tier_request(args, [])
    stored = store.load(args.file)
    tier, builds, rows, narrowing = commands.plan(stored, request)
    listed = builds if args.builds else rows
    print(json.dumps(selection.matrix(stored.plan, listed, tier, narrowing.left_out)))
    return 0


def env(args: Namespace) -> int:
    request = RowRequest(args.row, args.without, args.tier, builds=_folder(args.builds))
    sys.stdout.write(_exports(commands.env(store.load(args.file), request)))
    return 0


def _folder(given: str | None) -> Path | None:
    return Path(given).absolute() if given else None


def _exports(values: Mapping[str, str]) -> str:
    """Values as POSIX shell. The empty quotes keep GitHub from reading a command in the printed text."""

    def quote(value: str) -> str:
        return re.sub(r"[\r\n]|##(?=\[)", r"\g<0>''", value.replace("'", "'\\''"))

    return "".join(f"export {name}='{quote(value)}'\n" for name, value in values.items())


def verify(args: Namespace) -> int:
    commands.verify(store.load(args.file), RowRequest(args.row, args.without, args.tier))
    return 0


def run(args: Namespace) -> int:
    if args.here:
        return run_here(args)
    if not args.row:
        raise BadInput(Diagnostic("`run` needs a row", help="give ROW, or `--here -- COMMAND`"))
    stored = store.load(args.file)
    request = RowRequest(
        row=args.row,
        without=args.without,
        tier=args.tier,
        command=args.command,
        verify=not args.no_verify,
        results=Path(args.results) if args.results else None,
        venv=_folder(args.venv),
        builds=_folder(args.builds),
    )
    if args.since:
        request = _narrowed(stored, request.checked(stored.plan), args.since)
    if args.dry_run:
        dry_run(stored, request)
    else:
        commands.run(stored, request)
    return 0


def _narrowed(stored: store.Stored, request: RowRequest, since: str) -> RowRequest:
    narrowing = narrowing_of(stored, Since(stored.root, since))
    row = stored.plan.row(request.row)
    if row.build or narrowing.keeps(stored.plan, row, request.tier):
        return request._replace(left_out=narrowing.left_out)
    tell("the change does not need this row, so none of its suites is left out")
    return request


def gate(args: Namespace) -> int:
    request = _tier_request(args, args.without)
    passed = commands.gate(store.load(args.file), request, Path(args.folder), args.jobs)
    if not (passed or Path(args.folder).is_dir()):
        tell(f"no result was read, since there is no folder {args.folder}")
    return 0 if passed else 1
