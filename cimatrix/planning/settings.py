"""All of `matrix.yml` but its tiers, checked and in the runner's types."""

import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..catalog.facts import Catalog
from ..config import model
from ..config.nodes import Where, texts_in
from ..config.reader import Source
from ..config.synonyms import field_called
from ..runtime.plan.conditions import Condition, spelling
from ..runtime.plan.fields import TORCH
from ..runtime.plan.model import Command, Expect, Rule
from ..runtime.plan.placeholders import BUILT_IN, RUN_ID, UNDOTTED, names_in, near_misses
from ..runtime.plan.row import Row
from ..runtime.plan.vocabulary import BadValue, one_of
from ..runtime.records import Json
from ..runtime.runner.toolkits.components import ALWAYS, COMPONENTS
from .conditions import canonical, on_conda_rows, read_condition, specifier
from .values import FieldReader
from .workflow import check_container, check_settings, check_tier_condition, step_body

_PACKAGE_VERSION = (
    r"[0-9]+(\.[0-9]+)*((a|b|rc)[0-9]+)?(\.post[0-9]+)?(\.dev[0-9]+)?(\+[a-z0-9]+(\.[a-z0-9]+)*)?"
)


TORCH_INDEX = "https://download.pytorch.org/whl/{variant}"
FILLED_IN_STEPS = ("with", "env")


class Choice(NamedTuple):
    """Something that is decided at render time."""

    where: Where
    when: Condition
    unless: Condition = []


class Step(NamedTuple):
    """A step of the user's in the workflow."""

    name: str  # setup-1, before-1, after-2
    choice: Choice
    body: dict[str, Json]

    @property
    def conditional(self) -> bool:
        return bool(self.choice.when or self.choice.unless)

    def is_for(self, row: Row) -> bool:
        return not self.conditional or self.name in row.steps


class Settings:
    def __init__(self, source: Source, matrix: model.Matrix, catalog: Catalog) -> None:
        self.source = source
        self.matrix = matrix
        self.catalog = catalog
        self.words = FieldReader(source, matrix, catalog)
        self.var_names = list(dict.fromkeys(name for item in matrix.vars for name in item.set))
        self.placeholders = [*BUILT_IN, *UNDOTTED, *self.words.other_fields, *self.var_names]
        self.packages = {
            name: self.package(name, matrix.custom[name]) for name in self.words.custom
        }
        self.torch_index = self.read_torch(matrix.torch)
        if self.words.has_torch:
            self.packages = {TORCH: TORCH} | self.packages
        self.excludes = [
            Choice(("exclude", index), [one])
            for index, one in enumerate(self.condition(matrix.exclude, ("exclude",), True))
        ]
        self.runners = [
            self.runner(runner, ("runners", index)) for index, runner in enumerate(matrix.runners)
        ]
        self.runner_drivers = [
            self.runner_driver(runner.driver, ("runners", index, "driver"))
            for index, runner in enumerate(matrix.runners)
        ]
        self.vars = [
            self.variables(item, ("vars", index)) for index, item in enumerate(matrix.vars)
        ]
        self.install = [
            self.install_command(command, ("install", index))
            for index, command in enumerate(matrix.install)
        ]
        self.verify = [
            self.command("", command, ("verify", index))
            for index, command in enumerate(matrix.verify)
        ]
        self.suites = [
            self.command(name, suite, ("test", name))._replace(paths=suite.paths)
            for name, suite in matrix.test.items()
        ]
        self.skips = [self.skip(name, skip) for name, skip in matrix.skips.items()]
        self.hotfixes = [self.hotfix(name, hotfix) for name, hotfix in matrix.hotfixes.items()]
        self.steps = list(self.read_steps(matrix.workflow)) if matrix.workflow else []
        self.pixi = self.read_pixi(matrix.conda) if matrix.conda else ""
        self.components = self.read_components(matrix.components)
        self.check_placeholders(matrix.env, ("env",))
        for name, tier in matrix.tiers.items():
            self.check_placeholders(tier.env, ("tiers", name, "env"))
            check_tier_condition(source, name, tier)
        self.check_placeholders(matrix.defaults.env if matrix.defaults else {}, ("defaults", "env"))

    def read_torch(self, written: model.TorchSettings | None) -> str:
        if self.words.has_torch:
            return (written and written.index) or TORCH_INDEX
        if written:
            way_out = (
                "list its releases as in `axes: {torch: [2.12, 2.14]}`, and not under `custom`"
            )
            self.source.error((TORCH,), "no row has the built-in field `torch`", way_out, key=True)
        return ""

    def read_pixi(self, conda: model.CondaSettings) -> str:
        self.check_placeholders(conda.pixi, ("conda", "pixi"))
        return conda.pixi

    def read_components(self, written: list[str]) -> list[str]:
        read = (
            self.words.attempt(("components", index), one_of, "component", name.lower(), COMPONENTS)
            for index, name in enumerate(written)
        )
        return sorted({name for name in read if name and name not in ALWAYS})

    def condition(self, raw: object, where: Where, at_render: bool = False) -> Condition:
        return read_condition(self.words, raw, where, at_render=at_render)

    def both(
        self, item: model.Conditional | model.Vars, where: Where, at_render: bool = False
    ) -> tuple[Condition, Condition]:
        when = self.condition(item.when, (*where, "when"), at_render)
        unless = self.condition(item.unless, (*where, "unless"), at_render)
        return when, unless

    def check_placeholders(self, value: object, where: Where) -> None:
        for text, place in texts_in(value, where):
            # Only labels and steps are filled in where the run is known.
            also = [RUN_ID] if where[0] == "workflow" or "runs-on" in where else []
            known = self.placeholders + also
            mistaken = dict(near_misses(text, known))
            # A variable may well hold `{cuda}` for a program to fill in. A label or an image cannot.
            if "runs-on" in place or place[-1] == "image":
                unknown = (name for name in names_in(text) if name not in known)
                mistaken |= {name: field for name in unknown if (field := field_called(name))}
            for name, close in mistaken.items():
                keeping = f"To keep the text, define {name} under `vars` and write {{{{{name}}}}}"
                self.source.error(
                    place,
                    f"unknown placeholder {{{name}}}",
                    f"did you mean {{{close}}}? {keeping}",
                )

    def placeholders_in_steps(self) -> list[str]:
        parts = [step.body.get(key) for step in self.steps for key in FILLED_IN_STEPS]
        names = {name for text, _ in texts_in(parts) for name in names_in(text)}
        return sorted(names.intersection(self.placeholders))

    def package(self, name: str, axis: model.CustomAxis) -> str:
        for index, value in enumerate(axis.values):
            if axis.package and not re.fullmatch(_PACKAGE_VERSION, value):
                where = ("custom", name, "values", index)
                message = f"'{value}' is not a version of {axis.package}"
                self.source.error(where, message, "write a version, or drop `package`")
        return canonical(axis.package)

    def runner(self, runner: model.Runner, where: Where) -> Choice:
        labels = runner.runs_on.labels
        if not (labels or runner.runs_on.group) or not all(label.strip() for label in labels):
            self.source.error(
                (*where, "runs-on"), "`runs-on` needs a label or a group", "name the runner"
            )
        self.check_placeholders(runner.runs_on.model_dump(), (*where, "runs-on"))
        self.check_placeholders(
            runner.container.model_dump() if runner.container else {}, (*where, "container")
        )
        if runner.container:
            check_container(self.source, runner.container, (*where, "container"))
        return Choice(where, self.condition(runner.when, (*where, "when"), True))

    def runner_driver(self, raw: str, where: Where) -> str:
        if not raw:
            return ""
        value = spelling("driver", raw)
        value = self.words.fleet.get(value, {}).get("*", value)
        return self.words.attempt(where, self.words.driver_number, value) or ""

    def variables(self, item: model.Vars, where: Where) -> Choice:
        for name in item.set:
            if name in (*BUILT_IN, *self.words.other_fields) or "." in name:
                self.source.error(
                    (*where, "set", name),
                    f"'{name}' is a placeholder already, or has a dot",
                    "choose another name",
                    key=True,
                )
        self.check_placeholders(item.set, (*where, "set"))
        return Choice(where, *self.both(item, where, at_render=True))

    def command(self, name: str, command: model.WrittenCommand, where: Where) -> Command:
        self.check_placeholders(command.env, (*where, "env"))
        when, unless = self.both(command, where)
        return Command(command.run, name, when, unless, command.env, command.timeout_minutes)

    def install_command(self, written: model.WrittenInstall, where: Where) -> Command:
        command = self.command("", written, where)
        if written.run and written.conda:
            self.source.error(where, "this has both `run` and `conda`", "make it two commands")
        elif not (written.run or written.conda):
            self.source.lacks(
                where, "`run` is missing here", "add it, or list packages under `conda`"
            )
        if not written.conda:
            return command
        self.check_placeholders(written.conda, (*where, "conda"))
        return command._replace(conda=written.conda, when=on_conda_rows(command.when))

    def rule(
        self, name: str, rule: model.WrittenRule, where: Where, at_render: bool = False
    ) -> Rule:
        if name == "all" or (where[0] == "hotfixes" and name in self.matrix.skips):
            self.source.error(
                where,
                f"the name '{name}' is taken",
                "`--without` needs each rule to have its own",
                key=True,
            )
        try:
            datetime.date.fromisoformat(rule.until or "2000-01-01")
        except ValueError:
            self.source.error(
                (*where, "until"), f"there is no day {rule.until}", "write it as year-month-day"
            )
        return Rule(name, rule.reason, *self.both(rule, where, at_render), rule.issue, rule.until)

    def skip(self, name: str, skip: model.Skip) -> Rule:
        where = ("skips", name)
        if not skip.tests and not skip.markers:
            self.source.lacks(where, f"the skip '{name}' names no test", "add `tests` or `markers`")
        if skip.raises and skip.expect != "fail":
            self.source.lacks(
                where, "`raises` is for a test that is expected to fail", "add `expect: fail`"
            )
        return self.rule(name, skip, where)._replace(
            tests=skip.tests, markers=skip.markers, expect=Expect(skip.expect), raises=skip.raises
        )

    def hotfix(self, name: str, hotfix: model.Hotfix) -> Rule:
        where = ("hotfixes", name)
        if not (hotfix.env or hotfix.append or hotfix.constraints):
            self.source.lacks(
                where,
                f"the hot-fix '{name}' changes nothing",
                "add `env`, `append` or `constraints`",
            )
        self.check_placeholders({"env": hotfix.env, "append": hotfix.append}, where)
        pins = [
            self.words.attempt((*where, "constraints", index), _constraint, text)
            for index, text in enumerate(hotfix.constraints)
        ]
        rule = self.rule(name, hotfix, where, at_render=bool(pins))
        return rule._replace(
            env=hotfix.env, append=hotfix.append, constraints=list(filter(None, pins))
        )

    def read_steps(self, workflow: model.Workflow) -> Iterator[Step]:
        check_settings(self.source, workflow)
        parts = {"setup": workflow.setup, "before": workflow.before, "after": workflow.after}
        for part, steps in parts.items():
            for index, step in enumerate(steps):
                yield self.step(f"{part}-{index + 1}", step, ("workflow", part, index))

    def step(self, name: str, step: dict[str, object], where: Where) -> Step:
        when = self.condition(step.get("when", []), (*where, "when"), True)
        unless = self.condition(step.get("unless", []), (*where, "unless"), True)
        for key in FILLED_IN_STEPS:
            self.check_placeholders(step.get(key), (*where, key))
        return Step(name, Choice(where, when, unless), step_body(self.source, step, where))


def _constraint(text: str) -> tuple[str, str]:
    found = re.fullmatch(
        r"\s*([A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?) *([<>=!~][^;@\n\r]*)?\s*", text
    )
    if not found:
        raise BadValue(
            f"'{text}' is not a package with a range",
            'write it as "numpy<2"; extras, URLs and markers do not fit here, and `when` picks the rows',
        )
    return canonical(found[1]), specifier(found[2] or "")
