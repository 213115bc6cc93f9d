"""Whether `uv.lock` can give each row its pins. `uv sync` installs what is locked, whatever the constraints say."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..planning.planner import Planned
from ..project.pyproject import listed, table, toml
from ..runtime.plan.conditions import satisfies
from ..runtime.plan.model import Plan
from ..runtime.plan.pins import BANNED, Pins, pins_of
from ..runtime.plan.row import Row
from ..runtime.report.errors import Diagnostic, Severity, count, some
from .linter import place_of


def findings(planned: Planned, file: Path) -> Iterator[Diagnostic]:
    plan = planned.plan
    locked = _versions(file)
    examples = {row.constraints: row for row in plan.rows}
    against = {
        path: _contradictions(pins_of(plan, row), locked, plan.components)
        for path, row in examples.items()
    }
    groups: dict[tuple[str, bool], list[Row]] = {}
    for row in plan.rows:
        if against[row.constraints]:
            groups.setdefault((row.constraints, _uses_lock(plan, row)), []).append(row)
    for (path, used), rows in groups.items():
        yield _conflict(rows, against[path], used)._replace(place=place_of(planned, rows[0]))


def _conflict(rows: list[Row], contradictions: list[str], used: bool) -> Diagnostic:
    detail = contradictions[:3]
    if len(contradictions) > 3:
        detail.append(f"... and {len(contradictions) - 3} more")
    detail.append(f"Rows: {some((row.id for row in rows), 3)}")
    message = f"uv.lock contradicts the pins of {count(len(rows), 'row')}"
    if used:
        way_out = "lock each toolkit in a conflicting group, or install with `uv pip install`"
    else:
        way_out = "these rows do not install from it, so this matters only to `uv sync`"
    severity = Severity.WARNING if used else Severity.NOTE
    return Diagnostic(message, None, "\n".join(detail), way_out, severity, "lock-conflict")


def _versions(file: Path) -> dict[str, list[str]]:
    locked: dict[str, list[str]] = {}
    for package in map(table, listed(toml(file).get("package"))):
        if "version" in package:
            locked.setdefault(str(package.get("name")), []).append(str(package["version"]))
    return locked


def _contradictions(pins: Pins, locked: dict[str, list[str]], components: list[str]) -> list[str]:
    # A lock may hold several majors, in extras or groups that a row chooses from.
    has_own_major = any(
        name in locked and name in components and spec != BANNED for name, spec in pins
    )
    return [
        f"It has {name} {', '.join(locked[name])}; the pins "
        + ("rule it out." if spec == BANNED else f"want {spec}.")
        for name, spec in pins
        if name in locked
        and not (spec == BANNED and has_own_major)
        and not any(satisfies(one, spec) for one in locked[name])
    ]


def _uses_lock(plan: Plan, row: Row) -> bool:
    commands = [
        command.run for command in plan.install if command.applies(row.facts()) is not False
    ]
    return not commands or any(
        re.search(r"\buv\b[^;&|\n]*\b(sync|run|export)\b", command) for command in commands
    )
