"""The translated rows as a tidy `matrix.yml`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..config.writer import LABELS, Written, entries, flow, key_order, ordered
from ..runtime.plan.fields import BUILT_IN_FIELDS, NONE, TORCH
from ..runtime.report.document import one_line
from ..runtime.report.errors import count, some
from . import runners, wheels
from .expressions import Values
from .formats import SourceRow
from .spellings import OTHER_TORCH, Translated, Translator

# From a row's fields and variables to its id and its architecture, or else to why it is impossible.
Judge = Callable[[dict[str, str], dict[str, str]], tuple[str, str, str]]
_UNSAID = {
    "os": "linux",
    "arch": "amd64",
    "gpus": "1",
    "driver": "any",
}  # what a row has if nothing is said
_RANGED = ("ctk", "python", TORCH)  # left out, these are the newest of their axis
_PYTHON = "3.12"
_TO_MEND = "\n# The source does not say how to install and test. Mend these."


class Imported(NamedTuple):
    text: str
    rows: int
    remarks: list[str]


class _Collection:
    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.tiers: dict[str, list[Written]] = {}
        self.left: dict[str, list[tuple[str, str]]] = {}  # by tier: the reason and the row
        self.runners: runners.Served = []
        self.variants: dict[str, list[Translated]] = {}  # by id
        self.twice = 0
        self.on: dict[str, Values] = {}  # by tier
        self.builder: wheels.Builder | None = None
        self.testing: list[dict[str, str]] = []  # the rows of the other jobs
        self.built: list[dict[str, str]] = []  # the rows of jobs that only build wheels

    def add(self, source: SourceRow, row: Translated) -> None:
        tier = _tier_name(source.tier)
        self.on[tier] = source.start.on
        id, arch, obstacle = (
            ("", "", row.obstacle) if row.obstacle else self.judge(row.fields, row.env)
        )
        if obstacle:
            self.left.setdefault(tier, []).append((obstacle, one_line(flow(source.values))))
            return
        entry = self.entry(id, row._replace(fields=row.fields | {"arch": arch}))
        rows = self.tiers.setdefault(tier, [])
        builds = source.builder and row.fields["gpu"] == NONE
        alike = self.built if builds else self.testing
        if entry not in rows:
            rows.append(entry)
        elif entry.values in alike:
            self.twice += 1
        alike.append(entry.values)
        self.runners.append((entry.values, row.runner))
        if builds:
            self.builder = source.builder

    def drop_builds_that_rows_need(self) -> None:
        """Builds follow from rows. So a build keeps a row of its own only where no other row takes it."""
        keys = ["os", "arch", *wheels.differs_by(self.built)]
        for rows in self.tiers.values():
            others = [row for row in rows if row.values in self.testing]
            taken = {tuple(map(row.values.get, keys)) for row in others}
            rows[:] = [
                row
                for row in rows
                if row in others or tuple(map(row.values.get, keys)) not in taken
            ]

    def entry(self, id: str, row: Translated) -> Written:
        # Rows that an id cannot tell apart, such as 12.9.0 and 12.9.1, get a name each.
        variants = self.variants.setdefault(id, [])
        if row not in variants:
            variants.append(row)
        values = dict(row.fields)
        if row != variants[0]:
            values["name"] = f"variant{variants.index(row) + 1}"
        if row.optional:
            values["optional"] = "true"
        return Written(values, row.env)


def _tier_name(written: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", written).strip("_.-")[:60]
    return name.lower().replace("pull_request", "pull-request") or "rows"


def compose(jobs: list[SourceRow], translator: Translator, judge: Judge, origin: str) -> Imported:
    found = _Collection(judge)
    translated = list(map(translator.translate, jobs))
    unsaid = {"python": _PYTHON}
    if any(TORCH in row.fields for row in translated):
        unsaid[TORCH] = NONE
    for job, row in zip(jobs, _with_runner_axis(translated), strict=True):
        found.add(job, row._replace(fields=unsaid | row.fields))
    if found.builder:
        found.drop_builds_that_rows_need()
    rows = [row.values for tier in found.tiers.values() for row in tier]
    lost = any(
        job.settings.get("container") and "container" not in row.runner
        for job, row in zip(jobs, translated, strict=True)
    )
    remarks = list(_remarks(found, rows, any("python" not in row.fields for row in translated)))
    if lost:
        remarks.append("the job's container could not be carried over: add it under `runners`")
    remarks += dict.fromkeys(remark for job in jobs for remark in job.start.remarks)
    if any("${{" in str(job.settings.get("continue-on-error")) for job in jobs):
        remarks.append(
            "the job's `continue-on-error` could not be worked out: mark those rows `optional`"
        )
    if any("if" in job.settings for job in jobs):
        remarks.append("the job's `if` is not carried over: give it to the tier")
    return Imported(
        "\n".join(_lines(found, rows, origin)) + "\n" if rows else "", len(rows), remarks
    )


def _with_runner_axis(rows: list[Translated]) -> list[Translated]:
    """Where only their runners tell rows apart, such as two Ubuntus, the runner is an axis of its own."""
    served = [(row.fields, row.runner) for row in rows if row.runner and not row.obstacle]
    if runners.tells_apart(served, list({key for fields, _ in served for key in fields})):
        return rows
    return [
        row._replace(fields=row.fields | {"runner": " ".join(runners.texts(row.runner))})
        if row.runner
        else row
        for row in rows
    ]


def _remarks(found: _Collection, rows: list[dict[str, str]], guessed_python: bool) -> Iterator[str]:
    reasons = Counter(reason for left in found.left.values() for reason, _ in left)
    if reasons:
        stay = "stays as a comment" if reasons.total() == 1 else "stay as comments"
        ending = f", and {stay}:" if rows else ""
        yield f"{count(reasons.total(), 'row')} could not be carried over{ending}"
        yield from (f"  {number}: {reason}" for reason, number in reasons.most_common())
    if found.builder:
        yield f"{count(len(found.built), 'job')} only built wheels, and became `builds`: mend its `run`"
    if found.twice:
        yield f"{count(found.twice, 'row')} repeated an earlier one"
    if cpu := sum(row["gpu"] == "none" for row in rows):
        yield f"the source names no GPU for {count(cpu, 'row')}, so they have `gpu: none`"
    if blind := sum(row["gpu"] != "none" and row["ctk"] == "none" for row in rows):
        yield f"the source names no toolkit for {count(blind, 'GPU row')}, so they have `ctk: none`"
    if others := [row[OTHER_TORCH] for row in rows if OTHER_TORCH in row]:
        named = some(dict.fromkeys(others))
        yield f"torch {named} is no release, so it is the custom axis `{OTHER_TORCH}`: install it in `install`"
    if guessed_python:
        yield f"where no Python could be read from the source, rows have {_PYTHON}"
    if any(row.get("driver") == "earliest" for row in rows):
        yield "the source has `earliest` drivers: say under `drivers` what that is on this fleet"


def _lines(found: _Collection, rows: list[dict[str, str]], origin: str) -> Iterator[str]:
    keys = key_order(key for row in rows for key in row if key not in LABELS)
    every = rows + found.built  # a build's runner may ask for a value that no row has
    values = {key: ordered(row[key] for row in every if key in row) for key in keys}
    axes = {
        key: values[key]
        for key in keys
        if key in _RANGED or key not in BUILT_IN_FIELDS or len(values[key]) > 1
    }
    defaults = _defaults(rows, keys, axes)
    yield from (f"# Imported from {one_line(origin)}.", "version: 1")
    for title, section in (
        ("axes", {key: axes[key] for key in axes if key in BUILT_IN_FIELDS}),
        ("custom", {key: axes[key] for key in axes if key not in BUILT_IN_FIELDS}),
        ("defaults", defaults),
    ):
        if section:
            yield f"\n{title}:"
            yield from (f"  {key}: {flow(value)}" for key, value in section.items())
    if "earliest" in values.get("driver", []):
        yield "\n# `drivers` should say what `earliest` is on this fleet. Until it does, that is the oldest branch"
        yield "# that can run each row, and a row on any other fails. For example:"
        yield "# drivers:\n#   earliest: {12: 535, 13: 580}"
    yield "\ntiers:"
    yield from _tiers(
        found, axes, {key: value for key, value in _UNSAID.items() if key not in axes} | defaults
    )
    yield from runners.lines(found.runners, bool(found.builder))
    if found.builder:
        yield from wheels.lines(found.builder, found.built)
    yield _TO_MEND
    project = '"$CIMATRIX_BUILDS"/wheel/*.whl' if found.builder else "."
    yield f"install:\n  - pip install {project} pytest"
    tests_on_cpus = any(row["gpu"] == NONE for row in found.testing)
    only_gpus = found.builder and not tests_on_cpus
    yield "test:\n  unit: " + ("{unless: {gpu: none}, run: pytest}" if only_gpus else "pytest")


def _defaults(
    rows: list[dict[str, str]], keys: list[str], axes: dict[str, list[str]]
) -> dict[str, str]:
    """The commonest value of each field, where most rows have it and no row lacks what the default would give it."""
    defaults = {}
    for key in keys:
        value, number = Counter(row[key] for row in rows if key in row).most_common(1)[0]
        everywhere = key in ("driver", "gpus", "toolkit") or all(key in row for row in rows)
        worth_saying = key in axes or value != _UNSAID.get(key)
        if everywhere and worth_saying and number * 2 > len(rows) and key not in _RANGED:
            defaults[key] = value
    return defaults


def _tiers(found: _Collection, axes: dict[str, list[str]], unsaid: dict[str, str]) -> Iterator[str]:
    done: dict[str, list[Written]] = {}
    for tier, rows in found.tiers.items():
        parent = next(
            (name for name, earlier in done.items() if all(row in rows for row in earlier)), None
        )
        own = [row for row in rows if parent is None or row not in done[parent]]
        done[tier] = rows
        yield f"  {flow(tier)}:"
        if found.on[tier]:
            yield f'    "on": {flow(found.on[tier])}'
        if parent:
            yield f"    extends: {flow(parent)}"
        if own:
            yield "    rows:"
        yield from (f"      - {entry}" for entry in entries(own, axes, unsaid))
        yield from _comments(found.left.get(tier, []))
    for tier in sorted(found.left.keys() - found.tiers.keys()):
        yield f"  # {tier}:"
        yield from _comments(found.left[tier])


def _comments(left: list[tuple[str, str]]) -> Iterator[str]:
    for reason, row in left:
        yield f"      # Not carried over, {one_line(reason)}: {row}"
