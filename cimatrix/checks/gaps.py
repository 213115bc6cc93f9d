"""Findings about what no row tests."""

from collections.abc import Iterator

from ..catalog import drivers
from ..planning.cover.product import claim
from ..runtime.plan.row import Row
from ..runtime.report.errors import Diagnostic, Severity, count
from .linter import Linter


def _claims(rows: list[Row]) -> set[tuple[str, str | None]]:
    held = {item for fields in {row.fields for row in rows} for item in fields.texts().items()}
    return {(field, claim(field, value)) for field, value in held}


def untested_values(lint: Linter) -> Iterator[Diagnostic]:
    tested = _claims(lint.rows)
    for field, values in lint.settings.words.axes.items():
        is_custom = field in lint.settings.matrix.custom
        where = ("custom", field, "values") if is_custom else ("axes", field)
        for index, value in enumerate(values):
            if (field, claim(field, value)) not in tested:
                yield lint.finding(
                    "untested-value",
                    (*where, index),
                    f"no row tests {field} {value}",
                    "add a row with it, or take it off the axis",
                )


def lost_values(lint: Linter) -> Iterator[Diagnostic]:
    """A product drops what is impossible, and that can be every row with one of the values that it lists."""
    meant = {refusal.message for refusal in lint.planned.resolver.excluded.values()}
    for tier, entries in lint.planned.tiers.entries.items():
        known = _claims(lint.plan.tier(tier))
        # An axis's own values have their finding already.
        known |= {
            (field, claim(field, value))
            for field, values in lint.settings.words.axes.items()
            for value in values
        }
        for entry in (entry for entry in entries if not entry.budget):
            dropped = (one for one in reversed(entry.dropped) if one.reason not in meant)
            reasons = {
                (field, value): one.reason for one in dropped for field, value in one.fields.items()
            }
            for (field, value), reason in reasons.items():
                if (
                    value in entry.domains.get(field, ())
                    and (field, claim(field, value)) not in known
                ):
                    message = (
                        f"{tier} has no row with {field} {value}, which this entry lists: {reason}"
                    )
                    yield lint.finding(
                        "untested-value",
                        (*entry.where, field),
                        message,
                        "give it an entry with values that go with it, or take it out of this one",
                    )


def untested_earliest(lint: Linter) -> Iterator[Diagnostic]:
    # Only a row that is held to the branch proves it: `latest` on an old GPU may well run on something else.
    held = [row for row in lint.rows if row.holds_driver and not row.fields.compat]
    for major, value in lint.settings.words.fleet.get("earliest", {}).items():
        branch = drivers.exact(lint.catalog, value).branch
        rows = [row for row in held if row.expected.known_branch == branch]
        driver = "the earliest driver"
        if major != "*":
            rows = [row for row in rows if row.fields.ctk and row.fields.ctk.major == int(major)]
            driver += f" of CUDA {major}"
        if not rows:
            where = ("drivers", "earliest", major)
            message = f"no row tests {driver}, R{branch}"
            yield lint.finding(
                "untested-earliest", where, message, "add a row with `driver: earliest`"
            )


def short_budgets(lint: Linter) -> Iterator[Diagnostic]:
    for entry in lint.planned.tiers.all_entries():
        if left := sum(one.possible for one in entry.dropped):
            yield lint.finding(
                "short-budget",
                (*entry.where, "budget"),
                f"this budget leaves {count(left, 'combination')} out",
                "`cimatrix show --coverage` lists them",
                Severity.NOTE,
            )


def unknown_pythons(lint: Linter) -> Iterator[Diagnostic]:
    unknown: dict[str, list[Row]] = {}
    for row in lint.rows:
        if row.fields.python.with_gil not in lint.catalog.pythons:
            unknown.setdefault(row.fields.python, []).append(row)
    for python, rows in unknown.items():
        message = f"Python {python} is newer than any release that this cimatrix knows"
        yield lint.at_row("unknown-python", rows, message, "check the number", Severity.NOTE)
