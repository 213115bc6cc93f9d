"""`shrink`."""

from argparse import Namespace
from collections.abc import Iterator

from ..config import writer
from ..planning.builds.derive import derive
from ..planning.cover import shrink as shrinking
from ..planning.planner import Planned
from ..runtime.report.errors import count
from ..runtime.report.output import say
from . import matrix, terminal


def shrink(args: Namespace) -> int:
    planned = matrix.planned(matrix.find(args.file))
    tier = planned.plan.tier_named(args.tier)
    goals = args.cover or ["pairs"]
    groups = [[name.strip() for name in goal.split(",")] for goal in goals]
    shrunk = shrinking.shrink(planned, tier, goals if goals in (["pairs"], ["each"]) else groups)
    if args.format == "json":
        _, rows = derive(planned.resolver, planned.tiers.maker, planned.recipes, shrunk.rows)
        terminal.show_json(terminal.as_json(planned.plan, row) for row in rows)
    else:
        print("\n".join(_as_yaml(planned, tier, shrunk, goals)), flush=True)
    say("\n".join(_account(planned, tier, shrunk, goals)), aside=True)
    return 0


def _kept(goals: list[str]) -> str:
    if goals == ["pairs"]:
        return "every pair of values"
    if goals == ["each"]:
        return "every value"
    return f"every combination of ({') and of ('.join(goals)}), and every other value"


def _as_yaml(
    planned: Planned, tier: str, shrunk: shrinking.Shrunk, goals: list[str]
) -> Iterator[str]:
    yield f"# These rows replace the tier's `rows` and `extends`. They keep {_kept(goals)}."
    yield f"tiers:\n  {writer.flow(tier)}:\n    rows:"
    for entry in writer.entries(
        [shrinking.as_written(planned, row) for row in shrunk.rows], {}, {}
    ):
        yield f"      - {entry}"


def _account(
    planned: Planned, tier: str, shrunk: shrinking.Shrunk, goals: list[str]
) -> Iterator[str]:
    yield f"{tier}: {count(len(shrunk.before), 'job')} before, {len(shrunk.rows)} after."
    yield f"Kept: {_kept(goals)} that the tier has, on its own machines and with no new pair."
    each = "build" if planned.recipes else "Python of each system and architecture"
    yield f"Every {each} keeps a row."
    if any(recipe.archs == ["tested"] for recipe in planned.recipes):
        yield "With `archs: tested`, a build loses the GPUs that none of its rows has any more."
    lost = (
        "Combinations of three or more values"
        if goals == ["pairs"]
        else "Other combinations, pairs too,"
    )
    yield f"{lost} may be lost."
    heirs = [
        other
        for other in planned.plan.tiers
        if other != tier and tier in planned.tiers.lineage(other)
    ]
    if heirs:
        yield f"{', '.join(heirs)} extends this tier, and would lose the same rows."
