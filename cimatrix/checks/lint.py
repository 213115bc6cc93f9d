"""What `check` finds in a file that renders."""

from collections.abc import Callable, Iterator

from ..planning.planner import Planned
from ..runtime.report.errors import Diagnostic
from . import builds, dead, gaps, hazards, hotfixes, triggers
from .linter import Linter

CHECKS: list[Callable[[Linter], Iterator[Diagnostic]]] = [
    gaps.untested_values,
    gaps.lost_values,
    gaps.untested_earliest,
    gaps.short_budgets,
    gaps.unknown_pythons,
    dead.dead_rules,
    dead.dead_commands,
    dead.dead_excludes,
    dead.dead_runners,
    dead.ends_of_life,
    builds.dead_builds,
    builds.missing_needs,
    builds.missing_archs,
    builds.unfetchable_toolkits,
    hazards.missing_suites,
    hazards.mixed_drivers,
    hazards.shared_runners,
    hazards.literal_text,
    hotfixes.variable_conflicts,
    hotfixes.constraint_conflicts,
    hazards.lost_plugin,
    hazards.early_patches,
    triggers.filtered_triggers,
    triggers.missing_triggers,
]


def findings(planned: Planned, today: str) -> list[Diagnostic]:
    lint = Linter(planned, today)
    return [finding for check in CHECKS for finding in check(lint)]
