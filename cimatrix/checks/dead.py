"""Findings about what has no effect, or has had its day."""

from collections.abc import Iterator

from ..catalog.refusals import Refusal
from ..planning.cover.product import Product
from ..planning.cover.space import UNSET, TooHard
from ..planning.entries import Expansion
from ..planning.resolver import Obstacle, Undecided
from ..planning.settings import Choice
from ..runtime.plan.conditions import holds, keys_of
from ..runtime.plan.row import Row
from ..runtime.report.errors import Diagnostic, Severity
from .linter import Linter


def dead_rules(lint: Linter) -> Iterator[Diagnostic]:
    for where, rule in lint.rules:
        if lint.matches_nothing(where, rule.when, rule.unless):
            yield lint.finding(
                "dead-rule",
                where,
                f"the rule '{rule.name}' applies to no row",
                "remove it, or add a row that needs it",
            )
        if rule.until and rule.until < lint.today:
            yield lint.finding(
                "expired-rule",
                (*where, "until"),
                f"the rule '{rule.name}' was meant to last until {rule.until}",
                f"try `cimatrix run ROW --without {rule.name}`, then remove it or move the date",
            )


def dead_commands(lint: Linter) -> Iterator[Diagnostic]:
    settings = lint.settings
    choices = (
        [Choice(where, command.when, command.unless) for where, command in lint.commands]
        + settings.vars
        + [step.choice for step in settings.steps]
    )
    for where, when, unless in choices:
        if lint.matches_nothing(where, when, unless):
            yield lint.finding(
                "dead-condition",
                where,
                f"this item of `{where[0]}` applies to no row",
                "remove it, or mend its condition",
            )


def dead_excludes(lint: Linter) -> Iterator[Diagnostic]:
    entries = [entry for entry in lint.planned.tiers.all_entries() if entry.expands]
    reasons = {one.reason for one in lint.planned.dropped}
    for choice in lint.settings.excludes:
        if lint.planned.resolver.excluded[choice.where].message not in reasons and not any(
            _reaches(lint, choice, entry) for entry in entries
        ):
            yield lint.finding(
                "dead-exclude",
                choice.where,
                "this exclusion matches nothing",
                "remove it; it applies only to entries with lists or `all`",
            )


def _reaches(lint: Linter, choice: Choice, entry: Expansion) -> bool:
    resolver = lint.planned.resolver
    miss = Obstacle(Refusal("", ()), resolver.scope(keys_of(choice.when)) | resolver.routing)

    def judge(given: dict[str, str]) -> Obstacle | None:
        return miss if holds(choice.when, entry.resolve(resolver, given).facts) is False else None

    try:
        return Product(entry.domains, judge).space.complete([UNSET] * len(entry.domains)) is None
    except TooHard, Undecided:
        return True


def dead_runners(lint: Linter) -> Iterator[Diagnostic]:
    used = lint.planned.tiers.maker.router.used()
    for index, choice in enumerate(lint.settings.runners):
        if index not in used:
            yield lint.finding(
                "dead-runner",
                choice.where,
                "this runner serves no row",
                "remove it, or move it before the one that takes its rows",
            )


def ends_of_life(lint: Linter) -> Iterator[Diagnostic]:
    ends = {f"Python {name}": python.end_of_life for name, python in lint.catalog.pythons.items()}
    ends |= {f"driver R{name}": driver.end_of_life for name, driver in lint.catalog.drivers.items()}
    past = {name for name, end in ends.items() if end == "ended" or "" < end < lint.today[:7]}
    ended: dict[str, list[Row]] = {}
    for row in lint.rows:
        for name in (
            f"Python {row.fields.python.with_gil}",
            f"driver R{row.expected.known_branch}",
        ):
            if name in past:
                ended.setdefault(name, []).append(row)
    for name, rows in ended.items():
        message = f"{name} is past its end of life"
        if ends[name] != "ended":
            message += f" ({ends[name]})"
        yield lint.at_row(
            "end-of-life", rows, message, "keep it for as long as your users do", Severity.NOTE
        )
