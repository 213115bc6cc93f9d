"""The resolved plan: all that the runner knows of `matrix.yml`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..report.errors import BadInput, Diagnostic, some, suggest
from .conditions import Condition, Facts, applies, flag
from .hardware import Hardware
from .placeholders import BUILT_IN, fill, near_misses, values_of

MOST_ARTIFACTS = 6  # of a row: the action has a download step for each

# Defaults are shared and never changed. They keep rows.json short, and let a later release add fields.
_NO_LIST: Any = []
_NO_MAP: Any = {}


class Command(NamedTuple):
    run: str
    name: str = ""
    when: Condition = _NO_LIST
    unless: Condition = _NO_LIST
    env: dict[str, str] = _NO_MAP

    def applies(self, facts: Facts) -> bool | None:
        return applies(self.when, self.unless, facts)


class Rule(NamedTuple):
    """A skip or a hot-fix."""

    name: str
    reason: str
    when: Condition = _NO_LIST
    unless: Condition = _NO_LIST
    issue: str = ""
    until: str = ""
    tests: list[str] = _NO_LIST
    markers: list[str] = _NO_LIST
    expect: str = "skip"
    raises: list[str] = _NO_LIST
    env: dict[str, str] = _NO_MAP
    append: dict[str, str] = _NO_MAP
    constraints: list[tuple[str, str]] = _NO_LIST

    def applies(self, facts: Facts) -> bool | None:
        return applies(self.when, self.unless, facts)


class Row(NamedTuple):
    id: str
    tiers: list[str]
    line: int
    fields: dict[str, str]  # built-in and custom, without those that the row does not have
    expected: dict[str, str | None]  # the facts, as the catalog expects them
    runs_on: str | list[str]
    name: str = ""
    env: dict[str, str] = _NO_MAP
    optional_in: list[str] = _NO_LIST  # tiers
    driver: dict[str, str] = _NO_MAP  # what the host must have: a `version`, a `branch`, or a `least` branch
    group: str = ""
    container: dict[str, Any] = _NO_MAP
    job: str = "rows"
    cost: float = 1
    environment: str = "fresh"
    vars: dict[str, str] = _NO_MAP
    pins: str = ""  # a key of Plan.pins
    constraints: str = ""
    skips: list[str] = _NO_LIST
    hotfixes: list[str] = _NO_LIST
    steps: list[str] = _NO_LIST  # the conditional workflow steps that run
    notes: list[str] = _NO_LIST

    @property
    def optional(self) -> bool:
        return len(self.optional_in) == len(self.tiers)

    @property
    def has_gpu(self) -> bool:
        return self.fields["gpu"] != "none"

    @property
    def labels(self) -> list[str]:
        return [self.runs_on] if isinstance(self.runs_on, str) else self.runs_on

    @property
    def pool(self) -> str:
        return ", ".join(([f"group {self.group}"] if self.group else []) + self.labels)

    def facts(self) -> dict[str, Any]:
        name = {"name": self.name} if self.name else {}
        return {**self.fields, **self.expected, **name, "optional": flag(self.optional), "packages": None}

    def job_in(self, tier: str) -> str:
        return f"optional-{self.job}" if tier in self.optional_in else self.job


def job_shape(group: str, labelled: bool, container: Mapping[str, Any]) -> dict[str, Any]:
    """What must be literal in a job. An image with no expression in it can come from the job's matrix."""
    image = {"image": "${{ matrix.image }}"} if container and "${{" not in container["image"] else {}
    labels = "${{ matrix.runs-on }}"
    runs_on = {"group": group, **({"labels": labels} if labelled else {})} if group else labels
    return {"runs-on": runs_on, **({"container": {**container, **image}} if container else {})}


class Plan(NamedTuple):
    version: str  # of the cimatrix that made it
    inputs: list[str]  # paths from the root, the matrix first
    digest: str  # of the inputs
    tiers: list[str]
    custom: dict[str, str]  # axis to its package, or to nothing
    env: dict[str, str]
    install: list[Command]
    verify: list[Command]
    suites: list[Command]
    skips: list[Rule]
    hotfixes: list[Rule]
    never_run: str
    allowed: dict[str, str]  # tests that may run nowhere, with the reason
    forks: str
    secrets: list[str]
    actions: list[str]  # as the matrix names them, to tell Dependabot's edits from the user's
    pins: dict[str, dict[str, str]]  # by toolkit minor or major: package to range
    components: list[str]  # the packages that are toolkit wheels
    hardware: Hardware
    rows: list[Row]

    def tier(self, name: str | None) -> list[Row]:
        if name is not None and name not in self.tiers:
            raise BadInput(Diagnostic(f"no tier is named '{name}'", help=suggest(name, self.tiers)))
        return [row for row in self.rows if name is None or name in row.tiers]

    def tier_named(self, name: str | None) -> str:
        """A plan's only tier need not be named."""
        if not name and len(self.tiers) > 1:
            raise BadInput(Diagnostic("there are several tiers", help=f"name one of: {some(self.tiers, 20)}"))
        self.tier(name or None)
        return name or self.tiers[0]

    def row(self, part: str) -> Row:
        """The row with this id, or the only one whose id holds this text."""
        ids = {row.id: row for row in self.rows}
        found = [part.lower()] if part.lower() in ids else [id for id in ids if part.lower() in id]
        if len(found) == 1:
            return ids[found[0]]
        if found:
            raise BadInput(
                Diagnostic(f"'{part}' is part of {len(found)} rows", None, some(found, 8), "give more of the id")
            )
        raise BadInput(Diagnostic(f"no row's id holds '{part}'", help=suggest(part, ids)))

    def left_out(self, without: Iterable[str]) -> list[str]:
        """The rules that `--without` names."""
        names = [rule.name for rule in self.skips + self.hotfixes]
        asked = [name for item in without for name in item.replace(",", " ").split()]
        for name in asked:
            if name not in (*names, "all"):
                raise BadInput(Diagnostic(f"no rule is named '{name}'", help=suggest(name, [*names, "all"])))
        return [name for name in names if name in asked or "all" in asked]

    def refuse_near_misses(self, text: str) -> None:
        for typo, close in near_misses(text, [*BUILT_IN, *self.custom, *self.rows[0].vars]):
            raise BadInput(Diagnostic(f"unknown placeholder {{{typo}}} in {text}", help=f"did you mean {{{close}}}?"))

    def filled(self, texts: dict[str, str], facts: Facts, row: Row | None) -> dict[str, str]:
        if not texts:
            return {}
        variables = row.vars if row else dict.fromkeys(self.rows[0].vars, "")
        values = values_of(facts, list(self.custom), variables)
        return {name: fill(text, values) for name, text in texts.items()}
