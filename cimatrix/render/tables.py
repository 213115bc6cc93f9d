"""Rows and rules as tables, for `show` and for the rendered README."""

from collections import Counter
from collections.abc import Iterable

from ..runtime.plan.conditions import FIELDS, describe
from ..runtime.plan.model import Plan, Row
from ..runtime.report.document import Table


def marks(row: Row) -> list[str]:
    """What sets a row apart."""
    found = {
        "earliest": row.fields.get("driver") == "earliest",
        "jetson": "jetpack" in row.fields,
        "limited": bool(row.notes),
        "optional": bool(row.optional_in),
    }
    return [mark for mark, has in found.items() if has]


def cells(row: Row) -> dict[str, str]:
    fields, branch = row.fields, row.expected.get("driver-branch")
    driver = f"JP {fields['jetpack']}" if "jetpack" in fields else f"R{branch}" if branch else fields.get("driver", "")
    return {
        "id": row.id,
        "platform": f"{fields['os']}-{fields['arch']}",
        "python": fields["python"],
        "ctk": f"{fields['ctk']} {fields.get('toolkit', '')}".strip(),
        "gpu": fields["gpu"] + f" x{fields.get('gpus')}" * (fields.get("gpus", "1") != "1"),
        "driver": driver,
        "custom": " ".join(f"{axis}={value}" for axis, value in fields.items() if axis not in FIELDS),
        "marks": " ".join(marks(row)),
        "tiers": ", ".join(row.tiers),
        "runner": row.pool,
        "rules": ", ".join(row.skips + row.hotfixes),
    }


def table(lines: list[dict[str, str]], columns: Iterable[str]) -> Table:
    """Without the columns that no row fills."""
    header = [column for column in columns if any(line[column] for line in lines)]
    return Table(header, [[line[column] for column in header] for line in lines])


def rows_table(rows: list[Row]) -> Table:
    return table(list(map(cells, rows)), ("id", "driver", "custom", "marks", "tiers", "runner", "rules"))


def rules_table(plan: Plan) -> Table:
    lines = [
        {
            "rule": rule.name,
            "kind": "expected failure" if rule.expect == "fail" else kind,
            "when": describe(rule.when, rule.unless),
            "rows": str(sum(rule.name in row.skips or rule.name in row.hotfixes for row in plan.rows)),
            "reason": rule.reason,
            "until": rule.until,
            "issue": rule.issue,
        }
        for kind, rules in (("skip", plan.skips), ("hot-fix", plan.hotfixes))
        for rule in rules
    ]
    return table(lines, lines[0] if lines else [])


def notes_table(rows: list[Row]) -> Table:
    counts = Counter(note for row in rows for note in row.notes)
    return Table(("rows", "limit"), [(str(number), note) for note, number in counts.items()])
