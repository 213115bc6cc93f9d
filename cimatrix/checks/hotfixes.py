"""Findings about hot-fixes that contradict each other."""

from collections.abc import Iterator

from ..runtime.plan import rules
from ..runtime.plan.conditions import clauses, satisfies
from ..runtime.plan.facts import Facts
from ..runtime.plan.model import Rule
from ..runtime.plan.pins import BANNED
from ..runtime.plan.row import Row
from ..runtime.plan.versions import numbers
from ..runtime.report.errors import Diagnostic, Severity, some
from .linter import Linter


def variable_conflicts(lint: Linter) -> Iterator[Diagnostic]:
    found: dict[tuple[str, Diagnostic], list[str]] = {}
    for row, facts in zip(lint.rows + lint.builds, lint.facts + lint.build_facts, strict=True):
        clashes = {
            (rule.name, clash): None
            for one in lint.by_tier(row, facts)
            for rule, clash in rules.clashes(lint.plan, row, one, _hotfixes(lint, row, one))
        }
        for key in clashes:
            found.setdefault(key, []).append(row.id)
    for (name, clash), ids in found.items():
        yield lint.finding(
            clash.code,
            ("hotfixes", name),
            clash.message,
            clash.help,
            Severity.ERROR,
            f"Rows: {some(ids, 3)}",
        )


def _hotfixes(lint: Linter, row: Row, facts: Facts) -> list[Rule]:
    return [
        rule
        for rule in lint.plan.hotfixes
        if rule.name in row.hotfixes or (lint.differs_by_tier and rule.applies(facts))
    ]


def constraint_conflicts(lint: Linter) -> Iterator[Diagnostic]:
    pinning = [rule for rule in lint.plan.hotfixes if rule.constraints]
    alike: dict[tuple[str, ...], list[str]] = {}
    for row in lint.rows + lint.builds if pinning else ():
        names = tuple(rule.name for rule in pinning if rule.name in row.hotfixes)
        alike.setdefault(names, []).append(row.id)
    found: dict[tuple[str, str], list[str]] = {}
    for names, ids in alike.items():
        for clash in _contradictions([rule for rule in pinning if rule.name in names]):
            found.setdefault(clash, []).extend(ids)
    for (name, message), ids in found.items():
        where = ("hotfixes", name, "constraints")
        way_out = "mend a range, or narrow one hot-fix with `unless`"
        yield lint.finding(
            "hotfix-conflict", where, message, way_out, Severity.ERROR, f"Rows: {some(ids, 3)}"
        )


def _contradictions(hotfixes: list[Rule]) -> Iterator[tuple[str, str]]:
    """The last hot-fix that has a part in each, and a message."""
    wanted: dict[str, list[tuple[str, str]]] = {}
    for rule in hotfixes:
        for package, spec in rule.constraints:
            if spec and spec != BANNED:  # that one is meant to allow no version
                wanted.setdefault(package, []).append((rule.name, spec))
    for package, asked in wanted.items():
        if not _allows_a_version(",".join(spec for _, spec in asked)):
            ranges = " and ".join(f"{spec} (hot-fix '{name}')" for name, spec in asked)
            yield asked[-1][0], f"no version of {package} is {ranges}"


def _allows_a_version(spec: str) -> bool:
    """If it allows any, it allows one that it names, or one just after such a version or its series."""
    named = ["0", *(value.removeprefix("~=").removesuffix(".*") for _, value in clauses(spec))]
    candidates = list(named)
    for *series, last in filter(None, map(numbers, named)):
        candidates.append(".".join(map(str, [*series, last, 0, 0, 0, 1])))
        candidates.append(".".join(map(str, [*series, last + 1])))
    return any(satisfies(version, spec) for version in candidates)
