"""`render`."""

from argparse import Namespace
from pathlib import Path

from ..planning.cover import coverage
from ..planning.planner import Planned
from ..render import disk, files
from ..render.workflows import Step, Workflow
from ..runtime.plan import store
from ..runtime.report.errors import BadInput, Diagnostic, Failure, count
from ..runtime.report.output import say
from . import matrix

_MOST_DIFF_LINES = 40


def rendered(planned: Planned) -> dict[str, str]:
    plan, settings, surveyor = planned.plan, planned.settings.matrix.workflow, coverage.Surveyor(planned)
    planned.tiers.check_sizes()
    steps = [
        Step(step.name, bool(step.choice.when or step.choice.unless), step.body) for step in planned.settings.steps
    ]
    workflow = (
        Workflow(
            settings.action, steps, settings.timeout_minutes, settings.max_parallel, settings.runs_on, planned.triggers
        )
        if settings
        else None
    )
    return files.render(
        plan, workflow, coverage.blocks([surveyor.coverage(tier, plan.tier(tier)) for tier in plan.tiers])
    )


def render(args: Namespace) -> int:
    home = matrix.find(args.file)
    planned = matrix.planned(home)
    plan, changes = planned.plan, disk.changes(home.root, rendered(planned))
    if not (args.file or args.check):
        _refuse_another_source(home.root, plan.inputs[0])
    if args.check and changes:
        say("\n".join(map(_difference, changes)))
        raise Failure(
            Diagnostic(
                f"the rendered files are stale: {count(len(changes), 'file')} would change",
                help=store.mending(plan.inputs[0]),
            )
        )
    if not args.check:
        disk.apply(home.root, changes)
        _list(changes)
    say(", ".join(f"{tier}: {count(len(plan.tier(tier)), 'row')}" for tier in plan.tiers) + "; .github/ is up to date")
    if not args.check and not planned.settings.runners:
        say("There is no `runners` list, so these runner labels are assumed:")
        say("\n".join(f"  [{pool}]" for pool in sorted({row.pool for row in plan.rows})))
    return 0


def _refuse_another_source(root: Path, source: str) -> None:
    """A repository has one CI, and a `render` in a subfolder should not replace it by accident."""
    try:
        earlier = store.read(root).plan.inputs[0]
    except Failure:
        return
    if earlier != source and (root / earlier).exists():
        way_out = "a repository has one matrix; to switch to this one, name it with -f"
        raise BadInput(Diagnostic(f".github/ was rendered from {earlier}, not from {source}", help=way_out))


def _list(changes: list[disk.Change]) -> None:
    lines = (
        f"{'removed' if new is None else 'wrote'} {''.join(path.partition('/runtime/')[:2])}"
        for path, _, new in changes
    )
    for line in dict.fromkeys(lines):
        say(line)


def _difference(change: disk.Change) -> str:
    import difflib

    if change.old is None or change.new is None:
        return f"{change.path} is {'missing' if change.old is None else 'no longer rendered'}"
    lines = list(
        difflib.unified_diff(
            change.old.split("\n"), change.new.split("\n"), change.path, f"{change.path} (rendered)", n=1, lineterm=""
        )
    )
    rest = [f"... and {count(len(lines) - _MOST_DIFF_LINES, 'more line')}"] * (len(lines) > _MOST_DIFF_LINES)
    return "\n".join([line[:300] for line in lines[:_MOST_DIFF_LINES]] + rest)
