"""`show`."""

from argparse import Namespace
from collections.abc import Iterator

from ..render import tables
from ..runtime.plan.conditions import FIELDS, describe
from ..runtime.plan.model import Plan, Row
from ..runtime.plan.pins import BANNED, pins_of
from ..runtime.plan.selection import filtered, matches
from ..runtime.report.document import Block, Heading, Table
from ..runtime.report.errors import BadInput, Diagnostic, count
from . import matrix, terminal

_ORDER = ("id", "platform", "python", "ctk", "gpu", "driver", "custom", "marks", "runner", "rules")
# A narrow screen keeps the first of these. The id spells out the fields, so they can go.
_BY_IMPORTANCE = (
    ("id",),
    ("driver",),
    ("marks",),
    ("python", "ctk", "gpu"),
    ("rules",),
    ("custom",),
    ("platform",),
    ("runner",),
)
_UNLIMITED = 7  # of those groups, where nothing limits a line


def show(args: Namespace) -> int:
    home = matrix.find(args.file)
    if args.dropped or args.coverage:
        if args.row or (args.dropped and args.coverage):
            raise BadInput(Diagnostic("ROW, --dropped and --coverage are three views", help="ask for one at a time"))
        return (_dropped if args.dropped else _coverage)(home, args)
    plan = matrix.quick_plan(home)
    rows = filtered(plan, plan.tier(args.tier), args.where)
    rows = [plan._replace(rows=rows).row(args.row)] if args.row else rows
    if args.tier:
        rows = [row._replace(optional_in=row.tiers if args.tier in row.optional_in else []) for row in rows]
    if args.format == "json":
        terminal.show_json(terminal.as_json(plan, row) for row in rows)
    elif args.row:
        terminal.show(_detail(plan, rows[0]), args.format)
    else:
        terminal.show(_markdown(rows) if args.format == "markdown" else _listing(plan, rows, args.tier), args.format)
    return 0


def _markdown(rows: list[Row]) -> list[Block]:
    return [table for table in (tables.rows_table(rows), tables.notes_table(rows)) if table.rows] or ["No row matches."]


def _listing(plan: Plan, rows: list[Row], only: str | None) -> Iterator[Block]:
    cells = {row.id: tables.cells(row) for row in rows}
    columns = _fitting(list(cells.values()), terminal.width())
    for tier in [only] if only else plan.tiers:
        members = [row for row in rows if tier in row.tiers]
        new = [cells[row.id] for row in members if only or row.tiers[0] == tier]
        yield Heading(
            f"{tier}: {count(len(members), 'row')}"
            + f", {len(members) - len(new)} of them listed above" * (len(new) < len(members))
        )
        if new:
            yield tables.table(new, columns)
    if any(row.notes for row in rows):
        yield "A limited row runs, but lacks something: `cimatrix show ROW` tells what."


def _fitting(lines: list[dict[str, str]], width: int | None) -> list[str]:
    sizes = {column: max([len(line[column]) for line in lines], default=0) for column in _ORDER}
    chosen: list[str] = []
    for group in _BY_IMPORTANCE[: None if width else _UNLIMITED]:
        needed = sum(max(sizes[column], len(column)) + 2 for column in (*chosen, *group) if sizes[column]) - 2
        if width is None or needed <= width or not chosen:
            chosen += group
        elif group == ("marks",) and needed - sizes["driver"] - 2 <= width:
            chosen = ["id", "marks"]
        elif "python" in group:
            break
    return [column for column in _ORDER if column in chosen]


def _detail(plan: Plan, row: Row) -> Iterator[Block]:
    yield Heading(row.id)
    facts = {key: value or "known only on the host" for key, value in row.expected.items()}
    lines = [
        ("source", f"{plan.inputs[0]}:{row.line}"),
        ("tiers", ", ".join(tier + " (optional)" * (tier in row.optional_in) for tier in row.tiers)),
        *((field, row.fields[field]) for field in (*FIELDS, *plan.custom) if field in row.fields),
        ("expected", ", ".join(f"{key} {value}" for key, value in facts.items())),
        ("runs-on", row.pool),
        ("container", " ".join(row.container.get(key, "") for key in ("image", "options")).strip()),
        ("environment", row.environment),
        *(("env", f"{name}={value}") for name, value in plan.filled(plan.env | row.env, row.facts(), row).items()),
        ("constraints", row.constraints),
        *(("note", note) for note in row.notes),
    ]
    yield Table(("", ""), [line for line in lines if line[1]])
    rules = [
        (kind, rule, rule.applies(row.facts()))
        for kind, listed in (("skip", plan.skips), ("hot-fix", plan.hotfixes))
        for rule in listed
    ]
    applying = [
        (
            f"{kind} {rule.name}" + " (if the host says so)" * (not applies),
            describe(rule.when, rule.unless),
            rule.reason,
        )
        for kind, rule, applies in rules
        if applies is not False
    ]
    if applying:
        yield Table(("rule", "when", "reason"), applying)
    if pins := pins_of(plan, row):
        banned = [("the other majors' wheels", "ruled out")] * any(spec == BANNED for _, spec in pins)
        yield Table(("package", "pin"), [(name, spec or "any") for name, spec in pins if spec != BANNED] + banned)


def _dropped(home: matrix.Home, args: Namespace) -> int:
    planned = matrix.planned(home)
    planned.plan.tier(args.tier)
    tiers = planned.tiers.lineage(args.tier) if args.tier else planned.plan.tiers
    wanted = matches(planned.plan, args.where)
    dropped = [one for one in planned.dropped if one.tier in tiers and wanted(one.fields)]
    if args.format == "json":
        terminal.show_json(
            {**terminal.typed(one.fields), "tier": one.tier, "line": one.line, "reason": one.reason} for one in dropped
        )
        return 0
    varied = {entry.line: entry.domains for entry in planned.tiers.all_entries()}
    lines = [
        (
            one.tier,
            str(one.line),
            " ".join(f"{key}={value}" for key, value in one.fields.items() if key in varied[one.line]),
            one.reason,
        )
        for one in dropped
    ]
    terminal.show(
        [Table(("tier", "line", "combination", "reason"), lines) if lines else "Nothing was dropped."], args.format
    )
    return 0


def _coverage(home: matrix.Home, args: Namespace) -> int:
    from ..planning.cover import coverage

    planned = matrix.planned(home)
    plan, surveyor = planned.plan, coverage.Surveyor(planned)
    found = [
        surveyor.coverage(tier, filtered(plan, plan.tier(tier), args.where))
        for tier in ([args.tier] if args.tier else plan.tiers)
    ]
    if args.format == "json":
        terminal.show_json(map(coverage.as_json, found))
    else:
        terminal.show(coverage.blocks(found), args.format)
    return 0
