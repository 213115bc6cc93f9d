"""Findings about rows that will fail, or will not do what was meant."""

import re
from collections.abc import Iterator

from ..runtime.plan import rules
from ..runtime.plan.conditions import keys_of
from ..runtime.plan.model import Row
from ..runtime.plan.placeholders import names_in
from ..runtime.plan.versions import major, numbers
from ..runtime.report.errors import Diagnostic, count, some
from .linter import Linter


def missing_suites(lint: Linter) -> Iterator[Diagnostic]:
    rows = (row for row in lint.rows if row.has_gpu and lint.settings.matrix.workflow)
    if bare := [row for row in rows if all(suite.applies(row.facts()) is False for suite in lint.plan.suites)]:
        message = f"{count(len(bare), 'GPU row')} would fail for having no suite"
        yield lint.at_row("no-suite", bare, message, "add one under `test`")


def mixed_drivers(lint: Linter) -> Iterator[Diagnostic]:
    pools: dict[str, dict[str, Row]] = {}
    for row in lint.rows:
        # A step that picks rows by their driver is taken to install it.
        installs = any(
            step.name in row.steps and {"driver", "driver-branch"} & set(keys_of(step.choice.when, step.choice.unless))
            for step in lint.settings.steps
        )
        if row.expected.get("driver-branch") and not installs and (row.driver or row.fields["driver"] == "latest"):
            pools.setdefault(row.pool, {}).setdefault(
                row.driver.get("version") or f"R{row.expected['driver-branch']}", row
            )
    for pool, held in pools.items():
        branches = {row.expected["driver-branch"] for row in held.values()}
        if any(row.driver for row in held.values()) and (len(branches) > 1 or sum(name[0] != "R" for name in held) > 1):
            message = f"the runner [{pool}] is expected to have drivers {' and '.join(held)}"
            yield lint.at_row(
                "mixed-drivers",
                list(held.values()),
                message,
                "put {driver_branch} in its label, or install the driver in a `before` step",
            )


def shared_runners(lint: Linter) -> Iterator[Diagnostic]:
    """A row on any driver can land on the machine of another row, whose driver may be too old for it."""
    held = {
        (row.group, frozenset(row.labels), row.expected["driver-cuda"]): row
        for row in lint.rows
        if "branch" in row.driver
    }
    free = {
        (row.pool, major(row.fields["ctk"])): row
        for row in lint.rows
        if row.fields.get("driver") == "any" and "toolkit" in row.fields
    }
    for (_, needed), row in free.items():
        for (group, labels, api), other in held.items():
            if group == row.group and labels.issuperset(row.labels) and numbers(api or needed) < (int(needed),):
                message = f"a CUDA {needed} row can land on [{other.pool}], which has R{other.driver['branch']}"
                yield lint.at_row(
                    "mixed-drivers", [row, other], message, "give the row a `driver`, or a label of its own"
                )
                break


def literal_text(lint: Linter) -> Iterator[Diagnostic]:
    plan, known = lint.plan, lint.settings.placeholders
    for where, command in lint.commands:
        if "${{" in command.run or (set(names_in(command.run)).intersection(known) and "python -c" not in command.run):
            message = "a command takes no placeholder and no GitHub expression"
            yield lint.finding("stays-text", where, message, "read a variable, such as $CIMATRIX_CTK_MAJOR")
    for section, env in [(("env",), plan.env), *((("hotfixes", rule.name, "env"), rule.env) for rule in plan.hotfixes)]:
        for name, value in env.items():
            if "${{" in value or re.search(rf"\$\{{?{name}\b", value):
                way_out = "a hot-fix's `append` adds to a variable, and `workflow.secrets` passes a secret"
                yield lint.finding(
                    "stays-text", (*section, name), f"nothing is expanded in the value of {name}", way_out
                )


def hotfix_conflicts(lint: Linter) -> Iterator[Diagnostic]:
    found: dict[tuple[str, Diagnostic], list[str]] = {}
    for row, facts in zip(lint.rows, lint.facts, strict=True):
        for rule, clash in rules.clashes(
            lint.plan, row, facts, [rule for rule in lint.plan.hotfixes if rule.name in row.hotfixes]
        ):
            found.setdefault((rule.name, clash), []).append(row.id)
    for (name, clash), ids in found.items():
        yield lint.finding(clash.code, ("hotfixes", name), clash.message, clash.help, "error", f"Rows: {some(ids, 3)}")


def lost_plugin(lint: Linter) -> Iterator[Diagnostic]:
    for suite in lint.plan.suites:
        if re.search(r"(^|[\s;&|])(tox|-p\s*no:cimatrix\S*)(\s|$)|PYTEST_PLUGINS=", suite.run):
            message = (
                f"the suite '{suite.name}' may keep the row's variables from pytest, and with them its skips and checks"
            )
            yield lint.finding("lost-plugin", ("test", suite.name), message, "call pytest directly")
