"""Whether `uv.lock` can give each row its pins. `uv sync` installs what is locked, whatever the constraints say."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ..planning.planner import Planned
from ..project.pyproject import listed, table, toml
from ..runtime.plan.conditions import satisfies
from ..runtime.plan.model import Plan, Row
from ..runtime.plan.pins import BANNED, Pins, pins_of
from ..runtime.report.errors import Diagnostic, count, some
from .linter import place_of


def findings(planned: Planned, file: Path) -> Iterator[Diagnostic]:
    plan, locked = planned.plan, _versions(file)
    example = {row.constraints: row for row in plan.rows}
    against = cache(lambda path: _contradictions(pins_of(plan, example[path]), locked, plan.components))
    groups: dict[tuple[str, bool], list[Row]] = {}
    for row in plan.rows:
        if against(row.constraints):
            groups.setdefault((row.constraints, _uses_lock(plan, row)), []).append(row)
    for (path, used), rows in groups.items():
        detail = [
            *against(path)[:3],
            *[f"... and {len(against(path)) - 3} more"] * (len(against(path)) > 3),
            f"Rows: {some((row.id for row in rows), 3)}",
        ]
        way_out = (
            "lock each toolkit in a conflicting group, or install with `uv pip install`"
            if used
            else "these rows do not install from it, so this matters only to `uv sync`"
        )
        message = f"uv.lock contradicts the pins of {count(len(rows), 'row')}"
        yield Diagnostic(
            message,
            place_of(planned, rows[0]),
            "\n".join(detail),
            way_out,
            "warning" if used else "note",
            "lock-conflict",
        )


def _versions(file: Path) -> dict[str, list[str]]:
    locked: dict[str, list[str]] = {}
    for package in map(table, listed(toml(file).get("package"))):
        if "version" in package:
            locked.setdefault(str(package.get("name")), []).append(str(package["version"]))
    return locked


def _contradictions(pins: Pins, locked: dict[str, list[str]], components: list[str]) -> list[str]:
    # A lock may hold several majors, in extras or groups that a row chooses from.
    has_own_major = any(name in locked and name in components and spec != BANNED for name, spec in pins)
    return [
        f"It has {name} {', '.join(locked[name])}; the pins " + ("rule it out." if spec == BANNED else f"want {spec}.")
        for name, spec in pins
        if name in locked
        and not (spec == BANNED and has_own_major)
        and not any(satisfies(one, spec) for one in locked[name])
    ]


def _uses_lock(plan: Plan, row: Row) -> bool:
    commands = [command.run for command in plan.install if command.applies(row.facts()) is not False]
    return not commands or any(re.search(r"\buv\b[^;&|\n]*\b(sync|run|export)\b", command) for command in commands)
