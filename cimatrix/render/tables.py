"""Rows and rules as tables, for `show` and for the rendered README."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from ..planning.describe import describe
from ..runtime.plan.fields import NONE, TORCH, Fields
from ..runtime.plan.model import Plan
from ..runtime.plan.row import Row
from ..runtime.report.document import Table
from ..runtime.report.errors import some


def marks(row: Row) -> list[str]:
    """What sets a row apart."""
    found = {
        _in_tiers("first", row.first_in, row): bool(row.first_in),
        "earliest": row.fields.driver == "earliest",
        "jetson": bool(row.fields.jetpack),
        "limited": bool(row.notes),
        _in_tiers("optional", row.optional_in, row): bool(row.optional_in),
    }
    return [mark for mark, has in found.items() if has]


def _in_tiers(mark: str, tiers: list[str], row: Row) -> str:
    """A mark that holds in only some of the row's tiers names them."""
    return mark if len(tiers) in (0, len(row.tiers)) else f"{mark}({','.join(tiers)})"


def cells(row: Row) -> dict[str, str]:
    return {
        "id": row.id,
        **_machine_cells(row.fields, row.expected.known_branch, row.torch is not None),
        "marks": " ".join(marks(row)),
        "tiers": ", ".join(row.tiers),
        "runner": row.pool,
        "rules": ", ".join(row.skips + row.hotfixes),
    }


@cache
def _machine_cells(fields: Fields, branch: str | None, has_torch: bool) -> dict[str, str]:
    others = dict(fields.custom)
    torch = others.pop(TORCH) if has_torch else ""
    driver = fields.driver
    if fields.jetpack:
        driver = f"JP {fields.jetpack}"
    elif branch:
        driver = f"R{branch}"
    return {
        "platform": fields.platform,
        "python": fields.python,
        "ctk": f"{fields.ctk} {fields.toolkit}" if fields.ctk else NONE,
        "gpu": f"{fields.gpu} x{fields.gpus}" if fields.gpus > 1 else fields.gpu,
        "driver": driver,
        "torch": torch,
        "custom": " ".join(f"{axis}={value}" for axis, value in others.items()),
    }


def table(lines: list[dict[str, str]], columns: Iterable[str]) -> Table:
    """Without the columns that no row fills."""
    header = [column for column in columns if any(line[column] for line in lines)]
    return Table(header, [[line[column] for column in header] for line in lines])


def rows_table(rows: Iterable[Row]) -> Table:
    return table(
        list(map(cells, rows)), ("id", "driver", "custom", "marks", "tiers", "runner", "rules")
    )


def builds_table(plan: Plan, rows: Sequence[Row]) -> Table:
    served = plan.served(rows)
    lines = [
        {
            "build": build.id,
            "python": build.fields.python,
            "ctk": build.fields.ctk or "",
            "archs": " ".join(build.archs),
            "rows": str(len(served[build.id])),
            "runner": "its rows' own jobs" if build.inline else build.pool,
            "needs": some(build.builds, 3),
        }
        for build in plan.builds_of(rows)
    ]
    return table(lines, lines[0] if lines else [])


def rules_table(plan: Plan) -> Table:
    lines = [
        {
            "rule": rule.name,
            "kind": rule.kind,
            "when": describe(rule.when, rule.unless),
            "rows": str(
                sum(rule.name in row.skips or rule.name in row.hotfixes for row in plan.rows)
            ),
            "reason": rule.reason,
            "until": rule.until,
            "issue": rule.issue,
        }
        for rule in plan.rules
    ]
    return table(lines, lines[0] if lines else [])


def notes_table(rows: Iterable[Row]) -> Table:
    counts = Counter(note for row in rows for note in row.notes)
    return Table(("rows", "limit"), [(str(number), note) for note, number in counts.items()])
