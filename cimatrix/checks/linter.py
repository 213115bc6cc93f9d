"""What every finding looks at, and how it names its place."""

from functools import cache

from ..config.nodes import Where
from ..planning.planner import Planned
from ..runtime.plan.conditions import TIER, Condition, applies, keys_of
from ..runtime.plan.facts import Facts
from ..runtime.plan.fields import ANY
from ..runtime.plan.model import Command
from ..runtime.plan.row import Row
from ..runtime.report.errors import Diagnostic, Place, Severity, some


class Linter:
    def __init__(self, planned: Planned, today: str) -> None:
        self.planned = planned
        self.plan = planned.plan
        self.settings = planned.settings
        self.catalog = planned.settings.catalog
        self.today = today
        self.differs_by_tier = planned.plan.differs_by_tier
        self.rows = list(planned.plan.rows)
        self.facts = [row.facts() for row in self.rows]
        self.builds = list(planned.plan.builds)
        self.build_facts = [build.facts() for build in self.builds]
        self.reached_by = cache(self._reached_by)
        sections = {"skips": self.plan.skips, "hotfixes": self.plan.hotfixes}
        self.rules = [
            ((key, rule.name), rule) for key, listed in sections.items() for rule in listed
        ]
        phases = {
            "install": self.plan.install,
            "verify": self.plan.verify,
            "test": self.plan.suites,
        }
        self.commands: list[tuple[Where, Command]] = [
            ((key, one.name or index), one)
            for key, listed in phases.items()
            for index, one in enumerate(listed)
        ]
        self.commands += [
            (("builds", name, "run", index), one)
            for name, listed in self.plan.recipes.items()
            for index, one in enumerate(listed)
        ]

    def finding(
        self,
        code: str,
        where: Where,
        message: str,
        help: str,
        severity: Severity = Severity.WARNING,
        detail: str = "",
    ) -> Diagnostic:
        place = self.settings.source.place(where, key=isinstance(where[-1], str))
        return Diagnostic(message, place, detail, help, severity, code)

    def by_tier(self, row: Row, facts: Facts) -> list[Facts]:
        """Its facts in each of its tiers, where that makes a difference."""
        if not self.differs_by_tier:
            return [facts]
        return [facts.with_key(TIER, tier) for tier in row.tiers]

    def _reached_by(self, part: Where, keys: tuple[str, ...]) -> list[Facts]:
        """The facts of the rows and builds that this part of the file is for; of those that agree on the keys, one."""
        if part[0] == "builds":
            reached = [facts for facts in self.build_facts if facts.text("build") == part[1]]
        elif part[0] in ("install", "verify", "test", "skips"):
            reached = self.facts
        else:
            reached = self.facts + self.build_facts
        return list(
            {tuple(facts.keys.get(key, ()) for key in keys): facts for facts in reached}.values()
        )

    def matches_nothing(self, where: Where, when: Condition, unless: Condition) -> bool:
        part = where[:2] if where[0] == "builds" else where[:1]
        reached = self.reached_by(part, tuple(keys_of(when, unless)))
        # A row on any GPU may turn out to be on the one that is asked for.
        possible = (
            facts.with_key("gpu", None) if facts.text("gpu") == ANY else facts for facts in reached
        )
        # A build that nothing needs has a finding of its own.
        return bool(reached) and all(applies(when, unless, facts) is False for facts in possible)

    def at_row(
        self,
        code: str,
        rows: list[Row],
        message: str,
        help: str,
        severity: Severity = Severity.WARNING,
    ) -> Diagnostic:
        return Diagnostic(
            message,
            place_of(self.planned, rows[0]),
            f"Rows: {some((row.id for row in rows), 3)}",
            help,
            severity,
            code,
        )


def place_of(planned: Planned, row: Row) -> Place:
    if row.build:
        return planned.settings.source.place(("builds", row.build), key=True)
    entries = (entry for entry in planned.tiers.all_entries() if entry.line == row.line)
    return planned.settings.source.place(next(entries).where, key=True)
