"""A possible combination to a `Row`: its runner, pins and rules."""

import re
from functools import cache
from typing import NamedTuple

from ..catalog import pins as catalog_pins
from ..config.model import Runner
from ..runtime.plan import pins
from ..runtime.plan.conditions import keys_of
from ..runtime.plan.facts import Facts
from ..runtime.plan.fields import EnvironmentKind, Fields, ToolkitKind, read_fields
from ..runtime.plan.model import Forks, Rule
from ..runtime.plan.row import Row, Torch
from ..runtime.plan.store import FOLDER, digest
from ..runtime.plan.versions import Version
from .ids import row_id
from .resolver import Resolved, decided, pixi_of, remembered, variables_of
from .routes import Router, assumed_route
from .settings import Choice, Settings


class _Applying(NamedTuple):
    """The names of what is expected to apply to a row."""

    skips: list[str]
    hotfixes: list[str]
    pinning: tuple[str, ...]  # the hot-fixes with constraints
    steps: list[str]


class Stamp(NamedTuple):
    """What a row has from its entry, besides its fields."""

    name: str
    env: dict[str, str]
    line: int
    timeout_minutes: int | None = None


class RowMaker:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.router = Router(settings)
        self.pins: dict[str, dict[str, str]] = {}
        self.files: dict[tuple[str, ...], str] = {}  # the lines of a constraints file, and its path
        self.constraints = cache(self._constraints)
        self.pinning = [
            (rule, Choice(("hotfixes", rule.name, "when"), rule.when, rule.unless))
            for rule in settings.hotfixes
            if rule.constraints
        ]
        self.steps = [step for step in settings.steps if step.conditional]
        conditional: list[Rule | Choice] = [
            *settings.skips,
            *settings.hotfixes,
            *(step.choice for step in self.steps),
        ]
        keys = keys_of(*(condition for one in conditional for condition in (one.when, one.unless)))
        self.applying = remembered(keys, self._applying)

    def make(self, stamp: Stamp, resolved: Resolved, *, pins_major: bool = False) -> Row:
        settings = self.settings
        fields = read_fields(resolved.values)
        facts = resolved.facts
        variables = variables_of(settings, facts) if settings.vars else {}
        if resolved.runner is None:
            follows_catalog = "latest" not in settings.words.fleet
            route = assumed_route(fields, resolved.verdict.expected, follows_catalog)
        else:
            route = self.router.route(resolved.runner, facts, variables)
        ctk, holds_minor = self._pinned_toolkit(fields, resolved.torch)
        key = self._toolkit_pins(ctk, holds_minor and not pins_major)
        packages = tuple(pins.custom_packages(settings.packages, fields).items())
        applying = self.applying(facts)
        runner = None if resolved.runner is None else settings.matrix.runners[resolved.runner]
        return Row(
            id=row_id(fields, stamp.name, stamp.env),
            tiers=[],
            line=stamp.line,
            fields=fields,
            expected=resolved.verdict.expected,
            runs_on=route.runs_on,
            name=stamp.name,
            env=stamp.env,
            optional_in=[],
            driver=resolved.verdict.demand,
            group=route.group,
            container=route.container,
            job=route.job,
            cost=route.cost,
            environment=self._environment(fields, runner),
            vars=variables,
            pins=key,
            constraints=self.constraints(key, packages, applying.pinning),
            skips=applying.skips,
            hotfixes=applying.hotfixes,
            steps=applying.steps,
            notes=resolved.verdict.notes,
            fetch=runner is None or runner.fetch,
            timeout_minutes=stamp.timeout_minutes,
            for_forks=runner is not None and Forks(runner.forks) is Forks.ALLOW,
            torch=resolved.torch,
            pixi=self._pixi(facts) if fields.is_conda else "",
        )

    def _applying(self, facts: Facts) -> _Applying:
        pinning = tuple(rule.name for rule, choice in self.pinning if decided(choice, facts))
        return _Applying(
            skips=[rule.name for rule in self.settings.skips if rule.applies(facts)],
            hotfixes=[
                rule.name
                for rule in self.settings.hotfixes
                if rule.name in pinning or rule.applies(facts)
            ],
            pinning=pinning,
            steps=[step.name for step in self.steps if decided(step.choice, facts)],
        )

    def _pixi(self, facts: Facts) -> str:
        settings = self.settings
        name = pixi_of(settings, facts)
        if not re.fullmatch("([a-z0-9][a-z0-9-]*)?", name):
            message = f"pixi cannot have an environment named '{name}'"
            way_out = "it allows small letters, digits and '-'; {ctk_nodot} and {python_nodot} have no dot"
            settings.source.error(("conda", "pixi"), message, way_out)
        for index, command in enumerate(settings.install):
            if name and command.conda and command.applies(facts) is not False:
                message = "a pixi workspace's lock decides its conda packages"
                way_out = "add these to the workspace, or keep its rows out with `unless`"
                settings.source.error(("install", index, "conda"), message, way_out, key=True)
        return name

    def _environment(self, fields: Fields, runner: Runner | None) -> EnvironmentKind:
        if fields.is_conda:
            return EnvironmentKind.FRESH
        if runner and runner.environment:
            return EnvironmentKind(runner.environment)
        if (
            fields.jetpack
            and self.settings.catalog.jetpacks[fields.jetpack.minor].python == fields.python
        ):
            return EnvironmentKind.SYSTEM_SITE
        return EnvironmentKind.FRESH

    def _pinned_toolkit(self, fields: Fields, torch: Torch | None) -> tuple[Version | None, bool]:
        """The toolkit of the row's wheels, and whether they are held to its minor. torch brings its variant's."""
        if not (torch and fields.ctk) or fields.toolkit is ToolkitKind.WHEELS:
            return fields.ctk, fields.holds_minor
        if len(torch.variants) == 1:
            return torch.variants[0].ctk, fields.holds_minor
        return fields.ctk, False

    def _toolkit_pins(self, ctk: Version | None, of_minor: bool) -> str:
        """The key under which the plan holds the pins of this toolkit."""
        if ctk is None:
            return ""
        key = ctk.minor if of_minor else f"{ctk.major}.x"
        if key in self.pins:
            return key
        if of_minor:
            self.pins[key] = catalog_pins.for_minor(self.settings.catalog, ctk.minor)
        else:
            self.pins[key] = catalog_pins.for_major(self.settings.catalog, ctk.major)
        return key

    def _constraints(
        self, key: str, packages: tuple[tuple[str, str], ...], hotfixes: tuple[str, ...]
    ) -> str:
        """The path of the file with these pins. Its name says what is in it, and rows with equal pins share it."""
        versions = dict(packages)
        rules = [rule for rule, _ in self.pinning if rule.name in hotfixes]
        for rule in rules:
            for package, spec in pins.broken(rule.constraints, versions):
                message = (
                    f"{package}{spec} contradicts the rows that have {package} {versions[package]}"
                )
                where = ("hotfixes", rule.name, "constraints")
                self.settings.source.error(where, message, "leave those rows out with `unless`")
        lines = tuple(pins.as_lines(pins.combine(self.pins.get(key, {}), versions, rules)))
        if not lines:
            return ""
        parts = [f"ctk{key}"] if key else []
        if packages or hotfixes:
            parts.append(digest(*lines, size=8))
        return self.files.setdefault(lines, f"{FOLDER}/constraints/{'-'.join(parts)}.txt")
