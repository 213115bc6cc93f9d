"""`render`."""

import difflib
import re
from argparse import Namespace
from pathlib import Path

from ..render import disk, files
from ..render.workflows import ACTION_FOLDER
from ..runtime.plan import store
from ..runtime.report.errors import BadInput, Diagnostic, Failure, count
from ..runtime.report.output import say
from . import matrix

_MOST_DIFF_LINES = 40


def render(args: Namespace) -> int:
    home = matrix.find(args.file)
    with disk.one_at_a_time(home.root):
        return _render(home, args)


def _render(home: matrix.Home, args: Namespace) -> int:
    planned = matrix.planned(home, fresh=args.fresh)
    planned.tiers.check_sizes()
    plan = planned.plan
    rendered = files.render(planned)
    changes = disk.changes(home.root, rendered, [])
    earlier = store.last_render(home.root) if changes else None
    if earlier and earlier.actions:
        changes = disk.changes(home.root, rendered, earlier.actions)
    if args.check:
        _refuse_stale(changes, plan.inputs[0])
    else:
        if earlier and not args.file:
            _refuse_another_source(home.root, earlier.inputs[0], plan.inputs[0])
        disk.apply(home.root, changes)
        _list(changes)
    sizes = ", ".join(
        f"{tier}: {count(len(planned.tiers.members[tier]), 'row')}" for tier in plan.tiers
    )
    say(f"{sizes}; .github/ is up to date")
    if not args.check and not planned.settings.runners:
        say("There is no `runners` list, so these runner labels are assumed:")
        say("\n".join(f"  [{pool}]" for pool in sorted({row.pool for row in plan.rows})))
    return 0


def _refuse_stale(changes: list[disk.Change], source: str) -> None:
    if changes:
        say("\n".join(map(_difference, changes)))
        message = f"the rendered files are stale: {count(len(changes), 'file')} would change"
        raise Failure(Diagnostic(message, help=store.mending(source)))


def _refuse_another_source(root: Path, earlier: str, source: str) -> None:
    """A repository has one CI, and a `render` in a subfolder should not replace it by accident."""
    if earlier != source and (root / earlier).exists():
        way_out = "a repository has one matrix; to switch to this one, name it with -f"
        raise BadInput(
            Diagnostic(f".github/ was rendered from {earlier}, not from {source}", help=way_out)
        )


def _list(changes: list[disk.Change]) -> None:
    lines = []
    for change in changes:
        # The copied code is dozens of files, which one line stands for.
        path = re.sub(rf"^({re.escape(ACTION_FOLDER)}/\w+/).*", r"\1", change.path)
        lines.append(f"{'removed' if change.new is None else 'wrote'} {path}")
    for line in dict.fromkeys(lines):
        say(line)


def _difference(change: disk.Change) -> str:
    if change.old is None:
        return f"{change.path} is missing"
    if change.new is None:
        return f"{change.path} is no longer rendered"
    names = (change.path, f"{change.path} (rendered)")
    lines = list(
        difflib.unified_diff(
            change.old.split("\n"), change.new.split("\n"), *names, n=1, lineterm=""
        )
    )
    shown = [line[:300] for line in lines[:_MOST_DIFF_LINES]]
    if len(lines) > len(shown):
        shown.append(f"... and {count(len(lines) - len(shown), 'more line')}")
    return "\n".join(shown)
