"""`show`."""

from argparse import Namespace
from collections.abc import Iterator

from ..planning.cover import coverage
from ..planning.describe import describe
from ..render import tables
from ..runtime.changes.git import Since
from ..runtime.plan.facts import Facts
from ..runtime.plan.fields import flag
from ..runtime.plan.model import Plan
from ..runtime.plan.pins import BANNED, pins_of
from ..runtime.plan.row import Row
from ..runtime.plan.selection import filtered, matches
from ..runtime.plan.store import Stored
from ..runtime.report.document import Block, Heading, Table
from ..runtime.report.errors import BadInput, Diagnostic, count
from ..runtime.report.output import tell
from ..runtime.requests import narrowing_of
from . import matrix, terminal

_ORDER = (
    "id",
    "platform",
    "python",
    "ctk",
    "torch",
    "gpu",
    "driver",
    "custom",
    "marks",
    "runner",
    "rules",
)
# A narrow screen keeps the first of these. The id spells out the fields, so they can go.
_BY_IMPORTANCE = (
    ("id",),
    ("driver",),
    ("marks",),
    ("python", "ctk", "torch", "gpu"),
    ("rules",),
    ("custom",),
    ("platform",),
    ("runner",),
)
_DROPPED_BY_COVER = (
    "For an entry with `cover`, this lists only what it should cover and does not."
    " Take `cover` out to see every impossible combination."
)
_UNLIMITED = 7  # of those groups, where nothing limits a line


def show(args: Namespace) -> int:
    home = matrix.find(args.file)
    if sum(map(bool, (args.row, args.builds, args.dropped, args.coverage))) > 1:
        message = "ROW, --builds, --dropped and --coverage are four views"
        raise BadInput(Diagnostic(message, help="ask for one at a time"))
    if args.since and (args.row or args.dropped or args.coverage):
        raise BadInput(
            Diagnostic("--since is for the lists of rows and builds", help="leave it out")
        )
    if args.dropped or args.coverage:
        return (_dropped if args.dropped else _coverage)(home, args)
    plan = matrix.quick_plan(home)
    rows = _chosen(plan, args.tier, args.where)
    if args.since:
        rows = _needed(Stored(plan, home.root, ""), rows, args.tier, args.since)
    if args.builds:
        return _builds(plan, rows, args.format)
    served = plan.served(rows) if args.row else {}
    rows = (
        [plan._replace(builds=plan.builds_of(rows), rows=rows).row(args.row)] if args.row else rows
    )
    if args.tier:
        rows = [
            row._replace(
                optional_in=row.tiers if args.tier in row.optional_in else [],
                first_in=row.tiers if args.tier in row.first_in else [],
            )
            for row in rows
        ]
    if args.format == "json":
        terminal.show_json(
            terminal.build_as_json(plan, row, served[row.id])
            if row.build
            else terminal.as_json(plan, row)
            for row in rows
        )
    elif args.row:
        terminal.show(_detail(plan, rows[0]), args.format)
    else:
        terminal.show(
            _markdown(rows) if args.format == "markdown" else _listing(plan, rows, args.tier),
            args.format,
        )
    return 0


def _builds(plan: Plan, rows: list[Row], format: str) -> int:
    if format == "json":
        served = plan.served(rows)
        builds = plan.builds_of(rows)
        terminal.show_json(terminal.build_as_json(plan, one, served[one.id]) for one in builds)
    else:
        table = tables.builds_table(plan, rows)
        terminal.show([table if table.rows else "No row needs a build."], format)
    return 0


def _chosen(plan: Plan, tier: str | None, where: list[str]) -> list[Row]:
    if not where:
        return plan.tier(tier)
    return filtered(plan, plan.tier(tier), where)


def _needed(stored: Stored, rows: list[Row], tier: str | None, since: str) -> list[Row]:
    narrowing = narrowing_of(stored, Since(stored.root, since))
    tell(
        narrowing.why
        or "Everything runs, since the matrix has neither `changes` nor a suite with `paths`."
    )
    return [
        row
        for row in rows
        if any(narrowing.keeps(stored.plan, row, one) for one in ([tier] if tier else row.tiers))
    ]


def _markdown(rows: list[Row]) -> list[Block]:
    return [
        table for table in (tables.rows_table(rows), tables.notes_table(rows)) if table.rows
    ] or ["No row matches."]


def _listing(plan: Plan, rows: list[Row], only: str | None) -> Iterator[Block]:
    cells = {row.id: tables.cells(row) for row in rows}
    columns = _fitting(list(cells.values()), terminal.width())
    for tier in [only] if only else plan.tiers:
        members = [row for row in rows if tier in row.tiers]
        new = [cells[row.id] for row in members if only or row.tiers[0] == tier]
        title = f"{tier}: {count(len(members), 'row')}"
        if len(new) < len(members):
            title += f", {len(members) - len(new)} of them listed above"
        yield Heading(title)
        if new:
            yield tables.table(new, columns)
    if any(row.notes for row in rows):
        yield "A limited row runs, but lacks something: `cimatrix show ROW` tells what."


def _fitting(lines: list[dict[str, str]], width: int | None) -> list[str]:
    sizes = {column: max([len(line[column]) for line in lines], default=0) for column in _ORDER}
    chosen: list[str] = []
    for group in _BY_IMPORTANCE[: None if width else _UNLIMITED]:
        needed = (
            sum(
                max(sizes[column], len(column)) + 2 for column in (*chosen, *group) if sizes[column]
            )
            - 2
        )
        if width is None or needed <= width or not chosen:
            chosen += group
        elif group == ("marks",) and needed - sizes["driver"] - 2 <= width:
            chosen = ["id", "marks"]
        elif "python" in group:
            break
    return [column for column in _ORDER if column in chosen]


def _detail(plan: Plan, row: Row) -> Iterator[Block]:
    yield Heading(row.id)
    yield Table(("", ""), [line for line in _settings(plan, row) if line[1]])
    rules = list(_rules(plan, row))
    if rules:
        yield Table(("rule", "when", "reason"), rules)
    pins = pins_of(plan, row)
    shown = [(name, spec or "any") for name, spec in pins if spec != BANNED]
    if len(shown) < len(pins):
        shown.append(("the other majors' wheels", "ruled out"))
    if shown:
        yield Table(("package", "pin"), shown)


def _settings(plan: Plan, row: Row) -> Iterator[tuple[str, str]]:
    expected = {**row.expected.texts(), "free-threaded": flag(row.fields.python.free_threaded)}
    yield "source", f"{plan.inputs[0]}:{row.line}"
    yield (
        "tiers",
        ", ".join(f"{tier} (optional)" if tier in row.optional_in else tier for tier in row.tiers),
    )
    yield from row.fields.texts().items()
    yield (
        "expected",
        ", ".join(f"{key} {value or 'known only on the host'}" for key, value in expected.items()),
    )
    yield "runs-on", "its rows' own jobs" if row.inline else row.pool
    if row.torch:
        yield "torch from", str(row.torch)
        yield "torch's page", terminal.torch_page(plan, row.torch)
    yield "archs", " ".join(row.archs)
    for id in row.builds:
        yield "needs", id
    if row.container:
        yield "container", f"{row.container.image} {row.container.options}"
    yield "environment", f"pixi's {row.pixi}" if row.pixi else row.environment
    for name, value in plan.filled(plan.env | row.env, row.facts(), row).items():
        yield "env", f"{name}={value}"
    yield "constraints", row.constraints
    for note in row.notes:
        yield "note", note


def _rules(plan: Plan, row: Row) -> Iterator[tuple[str, str, str]]:
    for rule in plan.rules:
        if row.build and rule in plan.skips:
            continue
        name = f"{'skip' if rule in plan.skips else 'hot-fix'} {rule.name}"
        applies = rule.applies(row.facts())
        if applies is None:
            name += " (if the host says so)"
        if applies is not False:
            yield name, describe(rule.when, rule.unless), rule.reason


def _dropped(home: matrix.Home, args: Namespace) -> int:
    planned = matrix.planned(home)
    planned.plan.refuse_unknown_tier(args.tier)
    tiers = planned.tiers.lineage(args.tier) if args.tier else planned.plan.tiers
    wanted = matches(planned.plan, args.where)
    dropped = [one for one in planned.dropped if one.tier in tiers and wanted(Facts(one.fields))]
    if args.format == "json":
        terminal.show_json(
            {**terminal.typed(one.fields), "tier": one.tier, "line": one.line, "reason": one.reason}
            for one in dropped
        )
        return 0
    varied = {entry.line: entry.domains for entry in planned.tiers.all_entries()}
    lines = [
        (
            one.tier,
            str(one.line),
            " ".join(
                f"{key}={value}" for key, value in one.fields.items() if key in varied[one.line]
            ),
            one.reason,
        )
        for one in dropped
    ]
    blocks: list[Block] = [Table(("tier", "line", "combination", "reason"), lines)] if lines else []
    if any(entry.cover for tier in tiers for entry in planned.tiers.entries[tier]):
        blocks.append(_DROPPED_BY_COVER if lines else f"No value was dropped. {_DROPPED_BY_COVER}")
    terminal.show(blocks or ["Nothing was dropped."], args.format)
    return 0


def _coverage(home: matrix.Home, args: Namespace) -> int:
    planned = matrix.planned(home)
    plan = planned.plan
    surveyor = coverage.Surveyor(planned)
    found = [
        surveyor.coverage(tier, _chosen(plan, tier, args.where))
        for tier in ([args.tier] if args.tier else plan.tiers)
    ]
    if args.format == "json":
        terminal.show_json(map(coverage.as_json, found))
    else:
        terminal.show(coverage.blocks(found), args.format)
    return 0
