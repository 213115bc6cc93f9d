"""`shrink`."""

from argparse import Namespace

from ..config import writer
from ..planning.cover import shrink as shrinking
from ..runtime.report.errors import count
from ..runtime.report.output import say
from . import matrix, terminal


def shrink(args: Namespace) -> int:
    planned = matrix.planned(matrix.find(args.file))
    tier, goals = planned.plan.tier_named(args.tier), args.cover or ["pairs"]
    groups = [[name.strip() for name in goal.split(",")] for goal in goals]
    shrunk = shrinking.shrink(planned, tier, goals if goals in (["pairs"], ["each"]) else groups)
    kept = {"pairs": "every pair of values", "each": "every value"}.get(
        goals[0]
    ) or f"every combination of ({') and of ('.join(goals)}), and every other value"
    lost = "Combinations of three or more values" if goals == ["pairs"] else "Other combinations, pairs too,"
    heirs = [other for other in planned.plan.tiers if other != tier and tier in planned.tiers.lineage(other)]
    lines = [
        f"{tier}: {count(len(shrunk.before), 'job')} before, {len(shrunk.rows)} after.",
        f"Kept: {kept} that the tier has, on its own machines and with no new pair.",
        f"{lost} may be lost.",
        *[f"{', '.join(heirs)} extends this tier, and would lose the same rows."] * bool(heirs),
    ]
    if args.format == "json":
        terminal.show_json(terminal.as_json(planned.plan, row) for row in shrunk.rows)
    else:
        entries = writer.entries([shrinking.as_written(planned, row) for row in shrunk.rows], {}, {})
        head = [
            f"# These rows replace the tier's `rows` and `extends`. They keep {kept}.",
            "tiers:",
            f"  {writer.flow(tier)}:",
            "    rows:",
        ]
        print("\n".join([*head, *(f"      - {entry}" for entry in entries)]), flush=True)
    say("\n".join(lines), aside=True)
    return 0
