"""Which skips and hot-fixes apply."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from ..report.errors import BadInput, Diagnostic
from .facts import Facts
from .model import Plan, Rule
from .row import Row


class Decision(NamedTuple):
    skips: list[Rule]
    hotfixes: list[Rule]


class Setting(NamedTuple):
    """A value that the row sets, or adds to a variable."""

    name: str
    value: str
    origin: str


def decide(plan: Plan, row: Row | None, facts: Facts, without: list[str]) -> Decision:
    def applies(rule: Rule) -> bool:
        if rule.name in without:
            return False
        if (
            row and rule.constraints
        ):  # they were written into a file at render time, so the plan decides
            return rule.name in row.hotfixes
        return bool(rule.applies(facts))

    hotfixes = list(filter(applies, plan.hotfixes))
    found = [clash for _, clash in clashes(plan, row, facts, hotfixes)]
    if found:
        raise BadInput(*found)
    return Decision(list(filter(applies, plan.skips)), hotfixes)


def explain(
    plan: Plan, decision: Decision, facts: Facts, without: list[str], *, undecided: bool = True
) -> list[str]:
    lines = []
    for rule in plan.rules:
        name = f"{rule.kind} {rule.name}"
        if rule in decision.skips + decision.hotfixes:
            issue = f" ({rule.issue})" if rule.issue else ""
            lines.append(f"{name}: {rule.reason.strip()}{issue}")
        elif rule.name in without:
            lines.append(f"{name}: left out on request")
        elif undecided and rule.applies(facts) is None:
            lines.append(f"{name}: undecided, as it rests on a fact that was not measured")
    return lines


def clashes(
    plan: Plan, row: Row | None, facts: Facts, hotfixes: list[Rule]
) -> Iterator[tuple[Rule, Diagnostic]]:
    """Each hot-fix that sets a variable which an earlier one set differently."""
    for first, second in combinations([rule for rule in hotfixes if rule.env], 2):
        for name in sorted(first.env.keys() & second.env.keys()):
            if (
                plan.filled(first.env, facts, row)[name]
                != plan.filled(second.env, facts, row)[name]
            ):
                message = f"hot-fixes '{first.name}' and '{second.name}' set {name} differently"
                way_out = "narrow one with `unless`, or use `append`"
                yield second, Diagnostic(message, help=way_out, code="hotfix-conflict")
