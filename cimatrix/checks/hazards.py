"""Findings about rows that will fail, or will not do what was meant."""

import re
from collections.abc import Iterator
from functools import partial

from ..planning.resolver import remembered
from ..runtime.plan.conditions import clauses, keys_of
from ..runtime.plan.facts import Facts
from ..runtime.plan.fields import ANY
from ..runtime.plan.hardware import Hold
from ..runtime.plan.placeholders import names_in
from ..runtime.plan.row import Row
from ..runtime.plan.versions import numbers
from ..runtime.report.errors import Diagnostic, count
from .linter import Linter


def missing_suites(lint: Linter) -> Iterator[Diagnostic]:
    keys = keys_of(*(one for suite in lint.plan.suites for one in (suite.when, suite.unless)))
    has_suite = remembered(keys, partial(_has_suite, lint))
    bare = [
        row
        for row, facts in zip(lint.rows, lint.facts, strict=True)
        if row.fields.has_gpu and not all(map(has_suite, lint.by_tier(row, facts)))
    ]
    if bare and lint.settings.matrix.workflow:
        message = f"{count(len(bare), 'GPU row')} would fail for having no suite"
        yield lint.at_row("no-suite", bare, message, "add one under `test`")


def _has_suite(lint: Linter, facts: Facts) -> bool:
    return any(suite.applies(facts) is not False for suite in lint.plan.suites)


def mixed_drivers(lint: Linter) -> Iterator[Diagnostic]:
    for pool, held in _drivers_by_pool(lint).items():
        rows = list(held.values())
        branches = {row.expected.known_branch for row in rows}
        versions = [row for row in rows if row.driver and row.driver.hold is Hold.VERSION]
        if any(row.driver for row in rows) and (len(branches) > 1 or len(versions) > 1):
            message = f"the runner [{pool}] is expected to have drivers {' and '.join(held)}"
            way_out = "put {driver_branch} in its label, or install the driver in a `before` step"
            yield lint.at_row("mixed-drivers", rows, message, way_out)


def _drivers_by_pool(lint: Linter) -> dict[str, dict[str, Row]]:
    """For each runner, the drivers that its rows expect, each with one such row."""
    # A step that picks rows by their driver is taken to install it.
    installing = {
        step.name
        for step in lint.settings.steps
        if {"driver", "driver-branch"} & set(keys_of(step.choice.when, step.choice.unless))
    }
    pools: dict[str, dict[str, Row]] = {}
    for row in lint.rows:
        branch = row.expected.known_branch
        if (
            branch
            and installing.isdisjoint(row.steps)
            and (row.driver or row.fields.driver == "latest")
        ):
            name = (
                row.driver.value if row.driver and row.driver.hold is Hold.VERSION else f"R{branch}"
            )
            pools.setdefault(row.pool, {}).setdefault(name, row)
    return pools


def shared_runners(lint: Linter) -> Iterator[Diagnostic]:
    """A row on any driver can land on the machine of another row, whose driver may be too old for it."""
    on_a_branch = (row for row in lint.rows if row.driver and row.driver.hold is Hold.BRANCH)
    held = {(row.pool, row.expected.known_api): row for row in on_a_branch}
    free = {
        (row.pool, row.fields.ctk.major): row
        for row in lint.rows
        if row.fields.ctk and row.fields.driver == ANY
    }
    for (_, major), row in free.items():
        for (_, api), other in held.items():
            if (
                other.group == row.group
                and set(other.labels) >= set(row.labels)
                and api
                and api.major < major
            ):
                message = f"a CUDA {major} row can land on [{other.pool}], which has R{other.expected.known_branch}"
                way_out = "give the row a `driver`, or a label of its own"
                yield lint.at_row("mixed-drivers", [row, other], message, way_out)
                break


def literal_text(lint: Linter) -> Iterator[Diagnostic]:
    plan = lint.plan
    known = lint.settings.placeholders
    for where, command in lint.commands:
        if "${{" in command.run or (
            set(names_in(command.run)).intersection(known) and "python -c" not in command.run
        ):
            message = "a command takes no placeholder and no GitHub expression"
            yield lint.finding(
                "stays-text", where, message, "read a variable, such as $CIMATRIX_CTK_MAJOR"
            )
    for section, env in [
        (("env",), plan.env),
        *((("tiers", tier, "env"), env) for tier, env in plan.tier_env.items()),
        *((("hotfixes", rule.name, "env"), rule.env) for rule in plan.hotfixes),
    ]:
        for name, value in env.items():
            if "${{" in value or re.search(rf"\$\{{?{name}\b", value):
                way_out = "a hot-fix's `append` adds to a variable, and `workflow.secrets` passes a secret"
                yield lint.finding(
                    "stays-text",
                    (*section, name),
                    f"nothing is expanded in the value of {name}",
                    way_out,
                )


def lost_plugin(lint: Linter) -> Iterator[Diagnostic]:
    for suite in lint.plan.suites:
        if re.search(r"-p\s*no:cimatrix|PYTEST_PLUGINS=(?!\S*PYTEST_PLUGINS)", suite.run):
            message = f"the suite '{suite.name}' may keep the plugin from pytest, which makes its rows red"
            yield lint.finding(
                "lost-plugin",
                ("test", suite.name),
                message,
                "add to PYTEST_PLUGINS, and do not replace it",
            )


def early_patches(lint: Linter) -> Iterator[Diagnostic]:
    settings = lint.settings
    pinning = [choice for _, choice in lint.planned.tiers.maker.pinning]
    steps = [step.choice for step in settings.steps]
    for choice in (*settings.excludes, *settings.runners, *settings.vars, *steps, *pinning):
        wanted = [
            text for mapping in choice.when + choice.unless for text in mapping.get("python", [])
        ]
        if any(numbers(value)[2:] > (0,) for text in wanted for _, value in clauses(text)):
            message = "this is decided at render time, when every Python counts as its first release, such as 3.12.0"
            yield lint.finding(
                "early-patch", choice.where, message, "compare with a minor, such as 3.12"
            )
