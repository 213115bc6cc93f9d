"""The rows that `cover` chose at the last render."""

from ...runtime.plan.model import Plan
from ...runtime.plan.row import Row


def earlier_rows(plan: Plan | None, tier: str, position: int, entries: int) -> list[Row]:
    """For the entry at this position among a tier's `entries` with `cover`."""
    if plan is None or tier not in plan.tiers:
        return []
    rows = plan.tier(tier)
    chosen = plan.covers.get(tier, [])
    if len(chosen) != entries:  # which entry chose which row cannot be told
        return rows
    ids = set(chosen[position])
    return [row for row in rows if row.id in ids]
