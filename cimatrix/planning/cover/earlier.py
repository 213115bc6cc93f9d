"""The rows that `cover` chose at the last render."""

from ...runtime.plan.model import Plan
from ...runtime.plan.row import Row


class Earlier:
    def __init__(self, plan: Plan | None) -> None:
        self.covers = plan.covers if plan else {}
        self.tiers: dict[str, dict[str, Row]] = {}
        for row in plan.rows if plan else ():
            for tier in row.tiers:
                self.tiers.setdefault(tier, {})[row.id] = row

    def rows(self, tier: str, position: int, entries: int) -> list[Row]:
        """For the entry at this position among a tier's `entries` with `cover`."""
        rows = self.tiers.get(tier, {})
        chosen = self.covers.get(tier, [])
        if len(chosen) != entries:  # which entry chose which row cannot be told
            return list(rows.values())
        return [rows[id] for id in chosen[position]]
