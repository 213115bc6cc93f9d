"""The commands of a CI job. They read only the rendered plan."""

import json
from argparse import Namespace
from pathlib import Path

from ..runtime import commands
from ..runtime.plan import selection, store
from ..runtime.report.errors import BadInput, Diagnostic


def plan(args: Namespace) -> int:
    plan = store.load(args.file).plan
    tier = plan.tier_named(args.tier)
    print(json.dumps(selection.matrix(selection.to_start(plan, tier, args.where, args.forks), tier)))
    return 0


def env(args: Namespace) -> int:
    return commands.env(store.load(args.file), args.row, args.without)


def run(args: Namespace) -> int:
    if args.here:
        return _here(args)
    if not args.row:
        raise BadInput(Diagnostic("`run` needs a row", help="give ROW, or `--here -- COMMAND`"))
    results, venv = (Path(path) if path else None for path in (args.results, args.venv))
    return commands.run(
        store.load(args.file),
        args.row,
        args.command,
        args.without,
        verify=not args.no_verify,
        dry=args.dry_run,
        results=results,
        venv=venv,
    )


def _here(args: Namespace) -> int:
    from ..runtime.runner.execute import run_here

    if args.row or args.results or args.venv or args.no_verify or not (args.command or args.dry_run):
        raise BadInput(
            Diagnostic(
                "`--here` takes a command, and no row, results or environment",
                help="write `cimatrix run --here -- pytest`",
            )
        )
    stored = store.load(args.file)
    return run_here(stored, args.command, stored.plan.left_out(args.without), dry=args.dry_run)


def verify(args: Namespace) -> int:
    return commands.verify(store.load(args.file), args.row, args.without)


def probe(args: Namespace) -> int:
    plan = store.current(args.file)  # it has the project's own GPUs too
    if plan:
        return commands.probe(plan.hardware, args.format)
    from ..catalog.facts import Catalog, built_in

    return commands.probe(Catalog(built_in()).hardware, args.format)


def gate(args: Namespace) -> int:
    stored = store.load(args.file)
    return int(
        commands.gate(
            stored,
            Path(args.folder),
            stored.plan.tier_named(args.tier),
            args.where,
            args.without,
            args.jobs,
            args.forks,
        )
        == "failed"
    )
