"""Choosing the rows of a run, and handing them to GitHub."""

import os
import re
from collections.abc import Callable, Container, Iterable

from ..records import Json
from ..report.errors import BadInput, Diagnostic, count, suggest
from ..report.github import of_the_event
from ..report.output import tell
from . import conditions
from .conditions import TIER
from .facts import Facts
from .fields import ANY, NONE, TORCH
from .model import Forks, Plan
from .placeholders import RUN_ID, fill
from .row import Row
from .rules import decide
from .vocabulary import DRIVER_NAMES, BadValue, Vocabulary, extremes

HOSTED = re.compile(r"(ubuntu-(latest|slim|\d\d\.\d\d)|windows-(latest|20\d\d|11))(-arm)?")


def select(plan: Plan, tier: str | None, where: list[str]) -> list[Row]:
    rows = filtered(plan, plan.tier(tier), where)
    if not rows:
        raise BadInput(
            Diagnostic(f"no row matches {' '.join(where)}", help="`cimatrix show` lists the rows")
        )
    return rows


def to_start(plan: Plan, tier: str, rows: list[Row], forks: Forks | None) -> list[Row]:
    if sum(bool(rule.env) for rule in plan.hotfixes) > 1:
        for row in rows:
            decide(
                plan, row, row.facts(), []
            )  # hot-fixes that clash should stop the run here, on a CPU
    if held := held_back(plan, tier, rows, forks):
        tell(f"a fork's pull request does not start {count(len(held), 'self-hosted row')}")
    return [row for row in rows if row.id not in held]


def with_own_jobs(builds: Iterable[Row]) -> list[Row]:
    return [build for build in builds if not build.inline]


def filtered(plan: Plan, rows: list[Row], where: list[str]) -> list[Row]:
    if not where:
        return rows
    keeps = matches(plan, where)
    return [row for row in rows if keeps(row.facts().with_key("id", row.id))]


def matches(plan: Plan, where: Iterable[str]) -> Callable[[Facts], bool]:
    """Every filter must hold, but plain values of one key are alternatives."""
    known = shown_by_rows(plan) | plan.declared
    has_torch = bool(plan.torch_index)
    custom = {axis: known[axis] for axis in plan.custom if axis != TORCH or not has_torch}
    words = Vocabulary(plan.hardware, known, custom, known["driver"], has_torch)
    groups: dict[tuple[str, str], list[str]] = {}
    for item in where:
        key, wanted = _read_filter(words, item)
        on_its_own = wanted if wanted.startswith(("<", ">", "!")) else ""
        groups.setdefault((key, on_its_own), []).append(wanted)
    return lambda facts: all(_holds(key, values, facts) for (key, _), values in groups.items())


def shown_by_rows(plan: Plan) -> dict[str, list[str]]:
    """The oldest and newest toolkit and Python, the fleet's names for drivers, and each custom axis's values."""
    held = {row.fields for row in plan.rows}
    chosen = [
        fields.texts() for fields in held if not fields.jetpack
    ]  # a Jetson's come with its JetPack
    shown = {
        field: extremes(sorted(texts[field] for texts in chosen)) for field in ("ctk", "python")
    }
    shown["driver"] = sorted(
        {fields.driver for fields in held if fields.driver[:1].isalpha()} - set(DRIVER_NAMES)
    )
    for axis in plan.custom:
        shown[axis] = sorted(
            {value for fields in held for name, value in fields.custom if name == axis}
        )
    return shown


def _holds(key: str, values: list[str], facts: Facts) -> bool:
    if key == "id":
        return any(part in facts.text("id") for part in values)
    return bool(conditions.holds([{key: values}], facts))


def _read_filter(words: Vocabulary, item: str) -> tuple[str, str]:
    found = re.fullmatch(r"([\w-]+)(?:=|(?=[<>!]))(.+)", item, re.DOTALL)
    if not found:
        raise BadInput(
            Diagnostic(
                f"'{item}' is not a filter", help="write KEY=VALUE, such as gpu=l4 or 'ctk=>=13'"
            )
        )
    key, raw = found.groups()
    keys = [name for name in ("id", *conditions.KEYS, *words.other_fields) if name != "packages"]
    if key not in keys:
        raise BadInput(Diagnostic(f"rows have no key '{key}'", help=suggest(key, keys)))
    if key == "id" and raw.startswith(("<", ">", "!", "=")):
        raise BadInput(Diagnostic(f"'{item}' compares an id", help="write id=PART"))
    try:
        return key, raw.lower() if key == "id" else words.wanted(key, raw)
    except BadValue as error:
        raise BadInput(
            Diagnostic(f"in the filter '{item}': {error.message}", help=error.help)
        ) from None


def held_back(plan: Plan, tier: str, rows: list[Row], forks: Forks | None) -> set[str]:
    """The rows that need a self-hosted machine, where this run is a fork's pull request and may not start them."""
    if (forks or plan.forks) is Forks.ALLOW or not _from_fork():
        return set()
    held: set[str] = set()
    for row in (*plan.builds_of(rows), *rows):  # each after the builds that it needs
        if not _takes_forks(row) or not held.isdisjoint(row.builds):
            held.add(row.id)
    if any(row.id in held and tier in row.first_in for row in rows):
        held.update(row.id for row in rows if tier in row.later_in)
    return {row.id for row in rows} & held


def _takes_forks(row: Row) -> bool:
    return row.for_forks or is_hosted(row)


def is_hosted(row: Row) -> bool:
    return not row.group and all(map(HOSTED.fullmatch, row.labels))


def _from_fork() -> bool:
    if not of_the_event("pull_request"):
        return False
    head = of_the_event("pull_request", "head", "repo", "full_name")  # none, once it is deleted
    base = of_the_event("pull_request", "base", "repo", "full_name")
    return head != (
        base or of_the_event("repository", "full_name") or os.environ.get("GITHUB_REPOSITORY")
    )


def suites_of(plan: Plan, row: Row, tier: str) -> list[str]:
    """Those that may apply to it, by the planned facts."""
    if not any(suite.when or suite.unless for suite in plan.suites):
        return [suite.name for suite in plan.suites]
    cases = [row.facts().with_key(TIER, tier)]
    if row.fields.gpu == ANY:  # it may turn out to be any model that a suite names
        cases += [cases[0].with_key("gpu", (ANY, model)) for model in _named_gpus(plan)]
    return [
        suite.name
        for suite in plan.suites
        if any(suite.applies(facts) is not False for facts in cases)
    ]


def _named_gpus(plan: Plan) -> set[str]:
    mappings = (mapping for suite in plan.suites for mapping in suite.when + suite.unless)
    wanted = (one for mapping in mappings for one in mapping.get("gpu", ()))
    return {value for one in wanted for _, value in conditions.clauses(one)} - {NONE}


def matrix(plan: Plan, rows: Iterable[Row], tier: str, left_out: Container[str] = ()) -> Json:
    """The rows as a `strategy.matrix`. `left_out` has suites."""
    items = []
    for row in rows:
        item = _matrix_item(row, tier) | _for_steps(plan, row)
        suites = [] if row.build else suites_of(plan, row, tier)
        item.setdefault("suites", [name for name in suites if name not in left_out])
        items.append(item)
    return {"include": items}


def _for_steps(plan: Plan, row: Row) -> dict[str, Json]:
    if not plan.in_steps:
        return {}
    wanted = {name: f"{{{name}}}" for name in plan.in_steps}
    return {"_placeholders": plan.filled(wanted, row.facts(), row)}


def _labels(row: Row) -> str | list[str]:
    run = {RUN_ID: os.environ.get("GITHUB_RUN_ID", "0")}
    labels = [fill(label, run) for label in row.labels]
    return labels[0] if isinstance(row.runs_on, str) else labels


def _matrix_item(row: Row, tier: str) -> dict[str, Json]:
    return {
        "id": row.id,
        **({"build": row.build} if row.build else {}),
        **({"first": True} if tier in row.first_in else {}),
        **row.fields.texts(),
        "driver-branch": row.expected.known_branch or "",
        "optional": tier in row.optional_in,
        "runs-on": _labels(row),
        "group": row.group,
        "image": row.container.image if row.container else "",
        "options": row.container.options if row.container else "",
        "steps": row.steps,
        **({"timeout-minutes": row.timeout_minutes} if row.timeout_minutes else {}),
    }
