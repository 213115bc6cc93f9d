"""Which skips and hot-fixes apply."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from ..report.errors import BadInput, Diagnostic
from .conditions import Facts
from .model import Plan, Row, Rule


class Decision(NamedTuple):
    skips: list[Rule]
    hotfixes: list[Rule]


def decide(plan: Plan, row: Row | None, facts: Facts, without: list[str]) -> Decision:
    def applies(rule: Rule) -> bool:
        # Constraints were written into a file at render time, so such a hot-fix follows the plan.
        return rule.name not in without and bool(
            rule.name in row.hotfixes if row and rule.constraints else rule.applies(facts)
        )

    hotfixes = list(filter(applies, plan.hotfixes))
    if found := [clash for _, clash in clashes(plan, row, facts, hotfixes)]:
        raise BadInput(*found)
    return Decision(list(filter(applies, plan.skips)), hotfixes)


def explain(
    plan: Plan, decision: Decision, facts: Facts, without: list[str], *, undecided: bool = True
) -> Iterator[str]:
    for kind, rules in (("skip", plan.skips), ("hot-fix", plan.hotfixes)):
        for rule in rules:
            if rule in decision.skips + decision.hotfixes:
                label = "expected failure" if rule.expect == "fail" else kind
                yield f"{label} {rule.name}: {rule.reason.strip()}" + (f" ({rule.issue})" if rule.issue else "")
            elif rule.name in without:
                yield f"{kind} {rule.name}: left out on request"
            elif undecided and rule.applies(facts) is None:
                yield f"{kind} {rule.name}: undecided, as it rests on a fact that was not measured"


def clashes(plan: Plan, row: Row | None, facts: Facts, hotfixes: list[Rule]) -> Iterator[tuple[Rule, Diagnostic]]:
    """Each hot-fix that sets a variable which an earlier one set differently."""
    for first, second in combinations([rule for rule in hotfixes if rule.env], 2):
        for name in sorted(first.env.keys() & second.env.keys()):
            if plan.filled(first.env, facts, row)[name] != plan.filled(second.env, facts, row)[name]:
                message = f"hot-fixes '{first.name}' and '{second.name}' set {name} differently"
                yield (
                    second,
                    Diagnostic(message, help="narrow one with `unless`, or use `append`", code="hotfix-conflict"),
                )
