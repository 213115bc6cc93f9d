"""The translated rows as a tidy `matrix.yml`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..config.writer import Written, entries, flow, key_order, ordered
from ..runtime.plan.fields import FIELDS
from ..runtime.report.document import one_line
from ..runtime.report.errors import count
from . import runners
from .formats import Job
from .spellings import Translated, Translator

# From a row's fields and variables to its id and its architecture, or else to why it is impossible.
Judge = Callable[[dict[str, str], dict[str, str]], tuple[str, str, str]]
_UNSAID = {"os": "linux", "arch": "amd64", "gpus": "1", "driver": "any"}  # what a row has if nothing is said
_PYTHON = "3.12"
_COMMANDS = """
# The source does not say how to install and test. Mend these.
install:
  - pip install . pytest
test:
  unit: pytest"""


class Imported(NamedTuple):
    text: str
    rows: int
    remarks: list[str]


class _Collection:
    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.tiers: dict[str, list[dict[str, Any]]] = {}
        self.left: dict[str, list[tuple[str, str]]] = {}  # by tier: the reason and the row
        self.runners: list[tuple[dict[str, Any], runners.Runner]] = []
        self.variants: dict[str, list[Translated]] = {}  # by id
        self.twice = 0

    def add(self, job: Job, row: Translated) -> None:
        tier = (
            re.sub(r"[^A-Za-z0-9_.-]+", "-", job.tier).strip("_.-")[:60].lower().replace("pull_request", "pull-request")
            or "rows"
        )
        id, arch, obstacle = ("", "", row.obstacle) if row.obstacle else self.judge(row.fields, row.env)
        if obstacle:
            self.left.setdefault(tier, []).append((obstacle, one_line(flow(job.values))))
            return
        row = row._replace(fields=row.fields | {"arch": arch})
        # Rows that an id cannot tell apart, such as 12.9.0 and 12.9.1, get a name each.
        variants = self.variants.setdefault(id, [])
        variants += [] if row in variants else [row]
        entry = (
            row.fields
            | ({"name": f"variant{variants.index(row) + 1}"} if variants.index(row) else {})
            | ({"env": row.env} if row.env else {})
        )
        entry |= {"optional": "true"} if row.optional else {}
        rows = self.tiers.setdefault(tier, [])
        self.twice += entry in rows
        rows += [] if entry in rows else [entry]
        self.runners.append((entry, row.runner))


def compose(jobs: list[Job], translator: Translator, judge: Judge, origin: str) -> Imported:
    found, translated = _Collection(judge), list(map(translator.translate, jobs))
    for job, row in zip(jobs, _with_runner_axis(translated), strict=True):
        found.add(job, row._replace(fields={"python": _PYTHON} | row.fields))
    rows = [row for tier in found.tiers.values() for row in tier]
    lost = any(
        job.settings.get("container") and "container" not in row.runner
        for job, row in zip(jobs, translated, strict=True)
    )
    remarks = list(_remarks(found, rows, any("python" not in row.fields for row in translated)))
    remarks += ["the job's container could not be carried over: add it under `runners`"] * lost
    return Imported("\n".join(_lines(found, rows, origin)) + "\n" if rows else "", len(rows), remarks)


def _with_runner_axis(rows: list[Translated]) -> list[Translated]:
    """Where only their runners tell rows apart, such as two Ubuntus, the runner is an axis of its own."""
    served = [(row.fields, row.runner) for row in rows if row.runner and not row.obstacle]
    if runners.tells_apart(served, list({key for fields, _ in served for key in fields})):
        return rows
    return [
        row._replace(fields=row.fields | {"runner": " ".join(runners.texts(row.runner))}) if row.runner else row
        for row in rows
    ]


def _remarks(found: _Collection, rows: list[dict[str, Any]], guessed_python: bool) -> Iterator[str]:
    reasons = Counter(reason for left in found.left.values() for reason, _ in left)
    if reasons:
        yield f"{count(reasons.total(), 'row')} could not be carried over" + ", and stay as comments:" * bool(rows)
        yield from (f"  {number}: {reason}" for reason, number in reasons.most_common())
    if found.twice:
        yield f"{count(found.twice, 'row')} repeated an earlier one"
    if cpu := sum(row["gpu"] == "none" for row in rows):
        yield f"the source names no GPU for {count(cpu, 'row')}, so they have `gpu: none`"
    if guessed_python:
        yield f"where the source names no Python, rows have {_PYTHON}"
    if any(row.get("driver") == "earliest" for row in rows):
        yield "the source has `earliest` drivers: say under `drivers` what that is on this fleet"


def _lines(found: _Collection, rows: list[dict[str, Any]], origin: str) -> Iterator[str]:
    keys = key_order(key for row in rows for key in row if key not in ("name", "optional", "env"))
    values = {key: ordered(row[key] for row in rows if key in row) for key in keys}
    axes = {key: values[key] for key in keys if key in ("ctk", "python") or key not in FIELDS or len(values[key]) > 1}
    defaults = _defaults(rows, keys, axes)
    yield from (f"# Imported from {one_line(origin)}.", "version: 1")
    for title, section in (
        ("axes", {key: axes[key] for key in axes if key in FIELDS}),
        ("custom", {key: axes[key] for key in axes if key not in FIELDS}),
        ("defaults", defaults),
    ):
        yield from ["", f"{title}:", *(f"  {key}: {flow(value)}" for key, value in section.items())] if section else []
    if "earliest" in values.get("driver", []):
        yield "\n# `drivers` should say what `earliest` is on this fleet. Until it does, that is the oldest branch"
        yield "# that can run each row, and a row on any other fails. For example:"
        yield "# drivers:\n#   earliest: {12: 535, 13: 580}"
    yield "\ntiers:"
    yield from _tiers(found, axes, {key: value for key, value in _UNSAID.items() if key not in axes} | defaults)
    yield from runners.lines(found.runners)
    yield _COMMANDS


def _defaults(rows: list[dict[str, Any]], keys: list[str], axes: dict[str, list[str]]) -> dict[str, str]:
    """The commonest value of each field, where most rows have it and no row lacks what the default would give it."""
    defaults = {}
    for key in keys:
        value, number = Counter(row[key] for row in rows if key in row).most_common(1)[0]
        everywhere = key in ("driver", "gpus", "toolkit") or all(key in row for row in rows)
        worth_saying = key in axes or value != _UNSAID.get(key)
        if everywhere and worth_saying and number * 2 > len(rows) and key not in ("ctk", "python"):
            defaults[key] = value
    return defaults


def _tiers(found: _Collection, axes: dict[str, list[str]], unsaid: dict[str, str]) -> Iterator[str]:
    done: dict[str, list[dict[str, Any]]] = {}
    for tier, rows in found.tiers.items():
        parent = next((name for name, earlier in done.items() if all(row in rows for row in earlier)), None)
        own = [row for row in rows if parent is None or row not in done[parent]]
        done[tier] = rows
        yield from [
            f"  {flow(tier)}:",
            *[f"    extends: {flow(parent or '')}"] * bool(parent),
            *["    rows:"] * bool(own),
        ]
        yield from (
            f"      - {entry}"
            for entry in entries(
                [Written({k: v for k, v in row.items() if k != "env"}, row.get("env", {})) for row in own], axes, unsaid
            )
        )
        yield from _comments(found.left.get(tier, []))
    for tier in sorted(found.left.keys() - found.tiers.keys()):
        yield from (f"  # {tier}:", *_comments(found.left[tier]))


def _comments(left: list[tuple[str, str]]) -> Iterator[str]:
    for reason, row in left:
        yield f"      # Not carried over, {one_line(reason)}: {row}"
