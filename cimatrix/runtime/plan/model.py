"""The resolved plan: all that a job knows of `matrix.yml`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..report.errors import BadInput, Diagnostic, count, some, suggest
from .conditions import TIER, Condition, applies, keys_of
from .facts import Facts
from .fields import TORCH, Word
from .hardware import Hardware
from .placeholders import BUILT_IN, UNDOTTED, fill, near_misses, values_of
from .row import Row, mentioning

# Of a row: the action has a download step for each.
MOST_ARTIFACTS = 6
MOST_BUILD_NAMES = 6
FIRST_UV = "0.12.4"  # which the action sets up: the newest whose checksums setup-uv knows


class Expect(Word):
    SKIP = "skip"
    FAIL = "fail"


class Forks(Word):
    DENY = "deny"
    ALLOW = "allow"


class Strictness(Word):
    """What something that the gate finds does to its verdict."""

    REPORT = "report"
    FAIL = "fail"


class Command(NamedTuple):
    run: str
    name: str = ""
    when: Condition = []
    unless: Condition = []
    env: dict[str, str] = {}
    timeout_minutes: float | None = None
    conda: list[str] = []  # packages to install, in place of a script
    paths: list[str] = []  # of a suite: the files whose change needs it

    @property
    def text(self) -> str:
        return f"conda packages {', '.join(self.conda)}" if self.conda else self.run.strip()

    def applies(self, facts: Facts) -> bool | None:
        return applies(self.when, self.unless, facts)


class Rule(NamedTuple):
    """A skip or a hot-fix."""

    name: str
    reason: str
    when: Condition = []
    unless: Condition = []
    issue: str = ""
    until: str = ""
    tests: list[str] = []
    markers: list[str] = []
    expect: Expect = Expect.SKIP
    raises: list[str] = []
    env: dict[str, str] = {}
    append: dict[str, str] = {}
    constraints: list[tuple[str, str]] = []

    @property
    def kind(self) -> str:
        if self.expect is Expect.FAIL:
            return "expected failure"
        return "skip" if self.tests or self.markers else "hot-fix"

    def applies(self, facts: Facts) -> bool | None:
        return applies(self.when, self.unless, facts)


class Plan(NamedTuple):
    version: str  # of the cimatrix that made it
    inputs: list[str]  # paths from the root, the matrix first
    digest: str  # of the inputs
    tiers: list[str]
    custom: dict[str, str]  # torch and each custom axis, to its package or to nothing
    env: dict[str, str]
    install: list[Command]
    verify: list[Command]
    suites: list[Command]
    skips: list[Rule]
    hotfixes: list[Rule]
    never_run: Strictness
    allowed: dict[str, str]  # tests that may run nowhere, with the reason
    forks: Forks
    secrets: list[str]
    actions: list[str]  # as the matrix names them, to tell Dependabot's edits from the user's
    pins: dict[str, dict[str, str]]  # by toolkit minor or major: package to range
    components: list[str]  # the packages that are toolkit wheels
    hardware: Hardware
    gpu_use: Strictness = Strictness.FAIL
    declared: dict[str, list[str]] = {}  # what a filter may name, where the rows do not show it
    extras: list[str] = []  # the components that a toolkit has besides nvcc, cudart and CCCL
    recipes: dict[str, list[Command]] = {}  # the commands of each name under `builds`
    tier_env: dict[str, dict[str, str]] = {}
    in_steps: list[str] = []  # the placeholders that the workflow's steps take
    torch_index: str = ""  # with `{variant}` in it; empty unless torch is the built-in field
    channels: list[str] = []  # of conda rows, in place of conda-forge
    ignored: list[str] = []  # paths whose change needs no row
    covers: dict[str, list[list[str]]] = {}  # by tier and entry, the rows that `cover` chose
    builds: Sequence[Row] = ()  # each after those that it needs
    rows: Sequence[Row] = ()

    @property
    def rules(self) -> list[Rule]:
        return self.skips + self.hotfixes

    @property
    def can_narrow(self) -> bool:
        return bool(self.ignored) or any(suite.paths for suite in self.suites)

    @property
    def differs_by_tier(self) -> bool:
        """Whether what a row does can depend on the tier that it runs in."""
        recipes = (command for commands in self.recipes.values() for command in commands)
        parts: list[Rule | Command] = [
            *self.rules,
            *self.install,
            *self.verify,
            *self.suites,
            *recipes,
        ]
        asked = keys_of(*(condition for one in parts for condition in (one.when, one.unless)))
        return bool(self.tier_env) or TIER in asked

    def env_of(self, row: Row | None, facts: Facts) -> dict[str, str]:
        """With its placeholders still in it."""
        return self.env | self.tier_env.get(facts.text(TIER), {}) | (row.env if row else {})

    def torch_page(self, variant: str, package: str = TORCH) -> str:
        return f"{self.torch_index.replace('{variant}', variant).rstrip('/')}/{package}/"

    def tier(self, name: str | None) -> list[Row]:
        if name is None:
            return list(self.rows)
        self.refuse_unknown_tier(name)
        return [row for row in mentioning(self.rows, f'"{name}"') if name in row.tiers]

    def first_rows(self, tier: str) -> list[Row]:
        return [row for row in self.rows if tier in row.first_in]

    def refuse_unknown_tier(self, name: str | None) -> None:
        if name is not None and name not in self.tiers:
            raise BadInput(Diagnostic(f"no tier is named '{name}'", help=suggest(name, self.tiers)))

    def tier_named(self, name: str | None) -> str:
        """A plan's only tier need not be named."""
        if name:
            self.refuse_unknown_tier(name)
            return name
        if len(self.tiers) > 1:
            raise BadInput(
                Diagnostic("there are several tiers", help=f"name one of: {some(self.tiers, 20)}")
            )
        return self.tiers[0]

    def row(self, part: str) -> Row:
        """The row or build with this id, or the only one whose id holds this text."""
        wanted = part.lower()
        rows = [row for row in mentioning(self.rows, wanted) if wanted in row.id]
        builds = [build for build in mentioning(self.builds, wanted) if wanted in build.id]
        exact = [one for one in rows + builds if one.id == wanted]
        # A build's name may well be part of a row's id, as `wheel` is of `wheels`.
        named = [build for build in builds if f"{wanted}-".startswith(f"{build.build}-")]
        found = exact or named or rows or builds
        if len(found) == 1:
            return found[0]
        if found:
            message = f"'{part}' is part of {count(len(found), found[0].noun)}"
            ids = some((row.id for row in found), 8)
            raise BadInput(Diagnostic(message, None, ids, "give more of the id"))
        way_out = suggest(part, (one.id for one in (*self.rows, *self.builds)))
        raise BadInput(Diagnostic(f"no row's id holds '{part}'", help=way_out))

    def builds_of(self, rows: Iterable[Row]) -> list[Row]:
        """All that these need, also by way of other builds, in the order in which to make them."""
        wanted = {id for row in rows for id in row.builds}
        found = []
        for build in reversed(list(self.builds)) if wanted else ():
            if build.id in wanted:
                wanted.update(build.builds)
                found.append(build)
        return found[::-1]

    def served(self, rows: Iterable[Row]) -> dict[str, list[str]]:
        """For each build, the rows that take it; or, where none does, that need it for another build."""
        beneath: dict[str, set[str]] = {}  # all that each build needs
        for build in self.builds:
            beneath[build.id] = set(build.builds).union(*map(beneath.__getitem__, build.builds))
        taking: dict[str, list[str]] = {}
        needing: dict[str, list[str]] = {}
        for row in rows:
            for id in row.builds:
                taking.setdefault(id, []).append(row.id)
            for id in {other for taken in row.builds for other in beneath[taken]}:
                needing.setdefault(id, []).append(row.id)
        return needing | taking

    def rows_of(self, build: Row) -> list[Row]:
        """Those that take its files."""
        return [row for row in mentioning(self.rows, build.id) if build.id in row.builds]

    def left_out(self, without: Iterable[str]) -> list[str]:
        """The rules that `--without` names."""
        names = [rule.name for rule in self.rules]
        asked = [name for item in without for name in item.replace(",", " ").split()]
        unknown = [name for name in asked if name not in (*names, "all")]
        if unknown:
            raise BadInput(
                Diagnostic(
                    f"no rule is named '{unknown[0]}'", help=suggest(unknown[0], [*names, "all"])
                )
            )
        return [name for name in names if name in asked or "all" in asked]

    def refuse_near_misses(self, text: str) -> None:
        found = near_misses(text, [*BUILT_IN, *UNDOTTED, *self.custom, *self.rows[0].vars])
        if found:
            typo, close = found[0]
            raise BadInput(
                Diagnostic(
                    f"unknown placeholder {{{typo}}} in {text}", help=f"did you mean {{{close}}}?"
                )
            )

    def filled(self, texts: Mapping[str, str], facts: Facts, row: Row | None) -> dict[str, str]:
        if not texts:
            return {}
        variables = row.vars if row else dict.fromkeys(self.rows[0].vars, "")
        values = values_of(facts, self.custom) | variables
        return {name: fill(text, values) for name, text in texts.items()}
