"""A possible combination to a `Row`: its runner, pins and rules."""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from ..catalog import pins as catalog_pins
from ..config import model
from ..config.reader import Where
from ..runtime.plan import pins
from ..runtime.plan.model import Row, job_shape
from ..runtime.plan.placeholders import fill, names_in, values_of
from ..runtime.plan.store import FOLDER, digest
from ..runtime.plan.versions import major, minor
from .entries import Entry
from .ids import row_id
from .resolver import Resolved, decided
from .settings import Choice, Settings

_HOSTED = {
    ("linux", "amd64"): "ubuntu-24.04",
    ("linux", "arm64"): "ubuntu-24.04-arm",
    ("windows", "amd64"): "windows-2025",
    ("windows", "arm64"): "windows-11-arm",
}


class RowMaker:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.source, self.catalog = settings, settings.source, settings.catalog
        self.custom = list(settings.words.custom)
        self.pins: dict[str, dict[str, str]] = {}
        self.constraints = cache(self._constraints)
        self.used: set[int] = set()  # the runners that serve a row
        self.files: dict[tuple[str, ...], str] = {}
        self.pinning = [
            (rule, Choice(("hotfixes", rule.name, "when"), rule.when, rule.unless))
            for rule in settings.hotfixes
            if rule.constraints
        ]
        self.steps = [step for step in settings.steps if step.choice.when or step.choice.unless]
        self.containers = [
            runner.container.model_dump(exclude_defaults=True) if runner.container else {}
            for runner in settings.matrix.runners
        ]
        self.placeholders = [
            ["os", *re.findall(r"\{([\w-]+)\}", repr((runner.runs_on, runner.container)))]
            for runner in settings.matrix.runners
        ]
        self.routes: dict[tuple[Any, ...], dict[str, Any]] = {}

    def make(self, entry: Entry, resolved: Resolved) -> Row:
        settings, fields, facts = self.settings, resolved.fields, resolved.facts
        runner = None if resolved.runner is None else settings.matrix.runners[resolved.runner]
        values = values_of(facts, self.custom, dict.fromkeys(settings.var_names, ""))
        for item, choice in zip(settings.matrix.vars, settings.vars, strict=True):
            if decided(choice, facts):
                values |= {name: fill(text, values) for name, text in item.set.items()}
        facts = facts | {"packages": None}
        key = (
            ""
            if "toolkit" not in fields
            else f"{major(fields['ctk'])}.x"
            if fields["toolkit"] == "unpinned"
            else minor(fields["ctk"])
        )
        pinning = tuple(rule.name for rule, choice in self.pinning if decided(choice, facts))
        own_python = "jetpack" in fields and self.catalog.jetpacks[minor(fields["jetpack"])].python == fields["python"]
        return Row(
            id=row_id(fields, entry.name, entry.env),
            tiers=[],
            line=entry.line,
            fields=fields,
            expected={**resolved.verdict.expected.texts()} | {"free-threaded": facts["free-threaded"]},
            name=entry.name,
            env=entry.env,
            driver={demand.hold: demand.value} if (demand := resolved.verdict.demand) else {},
            environment=(runner and runner.environment) or ("system-site" if own_python else "fresh"),
            vars={name: values[name] for name in settings.var_names},
            pins=key,
            constraints=self.constraints(key, tuple(pins.custom_packages(settings.packages, fields).items()), pinning),
            skips=[rule.name for rule in settings.skips if rule.applies(facts)],
            hotfixes=[rule.name for rule in settings.hotfixes if rule.applies(facts)],
            steps=[step.name for step in self.steps if decided(step.choice, facts)],
            notes=resolved.verdict.notes,
            **(self.route(resolved.runner or 0, values) if runner else {"runs_on": _assumed_labels(fields, facts)}),
        )

    def _constraints(self, key: str, packages: tuple[tuple[str, str], ...], hotfixes: tuple[str, ...]) -> str:
        """The path of the file with these pins. Its name says what is in it, and rows with equal pins share it."""
        if key and key not in self.pins:
            if key.endswith("x"):
                self.pins[key] = catalog_pins.for_major(self.catalog, minor(key).major)
            else:
                self.pins[key] = catalog_pins.for_minor(self.catalog, minor(key))
        rules = [rule for rule, _ in self.pinning if rule.name in hotfixes]
        for rule in rules:
            for package, spec in pins.broken(rule.constraints, dict(packages)):
                message = f"{package}{spec} contradicts the rows that have {package} {dict(packages)[package]}"
                self.source.error(("hotfixes", rule.name, "constraints"), message, "leave those rows out with `unless`")
        lines = tuple(pins.as_lines(pins.combine(self.pins.get(key, {}), dict(packages), rules)))
        name = "-".join(filter(None, [key and f"ctk{key}", digest(*lines, size=8) if packages or hotfixes else ""]))
        return self.files.setdefault(lines, f"{FOLDER}/constraints/{name}.txt") if lines else ""

    def route(self, index: int, values: Mapping[str, str]) -> dict[str, Any]:
        """Rows that agree on the placeholders which their runner uses share the answer."""
        key = (index, *map(values.get, self.placeholders[index]))
        if key not in self.routes:
            self.routes[key] = self.routed(self.settings.matrix.runners[index], index, values)
        return self.routes[key]

    def routed(self, runner: model.Runner, index: int, values: Mapping[str, str]) -> dict[str, Any]:
        self.used.add(index)
        where = ("runners", index, "runs-on")
        labels = [self.filled(label, values, where) for label in runner.runs_on.labels]
        group = self.filled(runner.runs_on.group, values, where)
        container = self.filled(self.containers[index], values, ("runners", index, "container"))
        if container and values["os"] == "windows":
            self.source.error(
                ("runners", index, "container"),
                "GitHub runs no container on Windows, and this runner serves Windows rows",
                "put a runner with `when: {os: windows}` before it",
            )
        shape = job_shape(group, bool(labels), container)
        job = (
            "rows" if shape == job_shape("", True, {}) else f"rows-{digest(json.dumps(shape, sort_keys=True), size=6)}"
        )
        return {
            "runs_on": labels[0] if len(labels) == 1 else labels,
            "group": group,
            "container": container,
            "cost": runner.cost,
            "job": job,
        }

    def filled(self, value: Any, values: Mapping[str, str], where: Where) -> Any:
        if isinstance(value, dict):
            return {key: self.filled(item, values, (*where, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.filled(item, values, where) for item in value]
        # A label with a hole in it would wait a day for a runner that does not exist.
        row = f"a row with gpu {values['gpu']} and driver {values['driver'] or 'none'}"
        for name in names_in(value):
            if values.get(name) == "" and "env" not in where and name not in self.settings.var_names:
                way_out = "put a runner for such rows before this one, or give the row that value"
                self.source.error(where, f"{{{name}}} has no value on {row}", way_out)
        return fill(value, values)


def _assumed_labels(fields: Mapping[str, str], facts: Mapping[str, Any]) -> str | list[str]:
    os, gpu, driver = fields["os"], fields["gpu"], fields.get("driver", "any")
    if gpu == "none" and (os, fields["arch"]) in _HOSTED:
        return _HOSTED[os, fields["arch"]]
    labels = [
        "self-hosted",
        "windows" if os == "windows" else "linux",
        "x64" if fields["arch"] == "amd64" else "arm64",
        "wsl" * (os == "wsl"),
        f"gpu-{gpu}" * (gpu not in ("any", "none")),
        f"gpus-{fields.get('gpus')}" * (fields.get("gpus", "1") != "1"),
        f"driver-{driver if driver[0].isdigit() else facts.get('driver-branch')}" * (driver != "any"),
        f"jetpack-{fields.get('jetpack')}" * ("jetpack" in fields),
        "cuda-compat" * (fields["compat"] == "true"),
    ]
    return list(filter(None, labels))
