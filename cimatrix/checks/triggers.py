"""Findings about when a tier runs."""

import re
from collections.abc import Iterator

from ..planning.triggers import NATURAL
from ..runtime.report.errors import Diagnostic, near_miss
from .linter import Linter

_SUGGESTS_A_TRIGGER = re.compile(
    r"(^|[-_])(prs?|pulls?|pull_?requests?|(pre|post)-?(merge|submit)|merge|push|main|ci"
    r"|hourly|daily|nightly|nightlies|weekly|monthly|scheduled?|cron|release)($|[-_])"
)


def filtered_triggers(lint: Linter) -> Iterator[Diagnostic]:
    for tier, events in lint.planned.triggers.items():
        for event, settings in events.items():
            for key in ("paths", "paths-ignore"):
                if isinstance(settings, dict) and key in settings:
                    yield lint.finding(
                        "pending-check",
                        ("tiers", tier, "on", event, key),
                        f"where `{key}` leaves a change out, the gate of '{tier}' never reports",
                        "use `changes.ignore` or a suite's `paths`, with which the gate always reports",
                    )


def missing_triggers(lint: Linter) -> Iterator[Diagnostic]:
    matrix = lint.settings.matrix
    if not matrix.workflow:
        return
    for tier, written in matrix.tiers.items():
        by_hand = list(lint.planned.triggers.get(tier, {})) == ["workflow_dispatch"]
        name = tier.lower()
        meant = _SUGGESTS_A_TRIGGER.search(name) or near_miss(name, NATURAL, 0.8)
        if by_hand and written.on is None and meant:
            yield lint.finding(
                "no-trigger",
                ("tiers", tier),
                f"the tier '{tier}' starts only by hand",
                "give it `on`, such as `on: pull_request`; `on: workflow_dispatch` says that it is meant",
            )
