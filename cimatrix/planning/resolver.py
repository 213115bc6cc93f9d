"""One combination of values: what its missing fields come to, and whether it can run."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from itertools import repeat
from typing import NamedTuple

from ..catalog.refusals import Refusal
from ..catalog.torch import Offer, Wish, beyond_the_driver, offer, wish_of
from ..catalog.verdict import Verdict, judge
from ..runtime.plan.conditions import DRIVER_FACTS, applies, holds, keys_of, with_patch
from ..runtime.plan.facts import Fact, Facts, facts_of
from ..runtime.plan.fields import (
    ANY,
    FIELDS,
    NONE,
    TORCH,
    EnvironmentKind,
    Fields,
    ToolkitKind,
    read_fields,
)
from ..runtime.plan.placeholders import fill, values_of
from ..runtime.plan.row import Torch, TorchSource
from ..runtime.plan.versions import minor
from ..runtime.report.errors import some
from .conditions import Sieve
from .describe import describe
from .settings import Choice, Settings

VANISHING = {
    "driver": "any",
    "gpus": "1",
}  # on a row that has no such field, these say nothing, so they may be said
_PLAIN = {"os": "linux", "arch": "amd64", "toolkit": "wheels", "gpus": "1", "compat": "false"}
_DICTATED = (
    "os",
    "arch",
    "driver",
    "gpus",
    "compat",
)  # by a Jetson module, whatever `defaults` says


_OF_THE_MACHINE = tuple(field for field in FIELDS if field != "python")


class Label(NamedTuple):
    """What an entry says of its rows besides their fields, and a condition can ask about."""

    name: str = ""
    optional: bool = False


class Obstacle(NamedTuple):
    refusal: Refusal
    rests_on: frozenset[str]  # every field that has a say in it


class Resolved(NamedTuple):
    values: dict[str, str]  # of every field and custom axis that the row has
    facts: Facts
    verdict: Verdict
    runner: int | None = None
    obstacle: Obstacle | None = None
    torch: Torch | None = None


class Undecided(Exception):
    """A render-time choice rests on a fact that only the host can tell."""

    help = "give the row a `gpu` and a `driver`, or keep such rows out of the condition"

    def __init__(self, choice: Choice, facts: Facts) -> None:
        self.choice = choice
        unknown = [
            key for key in keys_of(choice.when, choice.unless) if facts.keys.get(key, "") is None
        ]
        row = ", ".join(
            f"{key} {facts.text(key)}" for key in ("gpu", "driver", "ctk") if key in facts.keys
        )
        self.message = f"this is decided at render time, when `{some(unknown)}` is not known for a row with {row}"


def decided(choice: Choice, facts: Facts) -> bool:
    answer = applies(choice.when, choice.unless, facts)
    if answer is None:  # no patch release is known yet, so the first stands in; `check` says so
        first = with_patch(facts.text("python"), 0)
        answer = applies(choice.when, choice.unless, facts.with_python(first))
    if answer is None:
        raise Undecided(choice, facts)
    return answer


def variables_of(settings: Settings, facts: Facts) -> dict[str, str]:
    """The placeholders that `vars` gives this row."""
    values = values_of(facts, settings.words.other_fields) | dict.fromkeys(settings.var_names, "")
    for item, choice in zip(settings.matrix.vars, settings.vars, strict=True):
        if decided(choice, facts):
            values |= {name: fill(text, values) for name, text in item.set.items()}
    return {name: values[name] for name in settings.var_names}


def pixi_of(settings: Settings, facts: Facts) -> str:
    """The environment of a conda row; empty for one that gets a fresh one."""
    return fill(
        settings.pixi, values_of(facts, settings.words.other_fields) | variables_of(settings, facts)
    )


def remembered[T](keys: list[str], decide: Callable[[Facts], T]) -> Callable[[Facts], T]:
    """For a decision that rests on these keys alone: rows that agree on them share the answer."""
    answers: dict[tuple[Fact, ...], T] = {}

    def answer(facts: Facts) -> T:
        values = tuple(map(facts.keys.get, keys, repeat(())))
        if values not in answers:
            answers[values] = decide(facts)
        return answers[values]

    return answer


class Resolver:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.words = settings.words
        self.catalog = settings.catalog
        self.judge = cache(self._judge)
        self.excluded = {choice.where: self._excluded(choice) for choice in settings.excludes}
        self.sieve = Sieve([choice.when for choice in settings.excludes])
        self.fallbacks = cache(self._fallbacks)
        routing_keys = keys_of(*(runner.when for runner in settings.runners))
        self.routing = self.scope(routing_keys)
        self.runner = remembered(routing_keys, self._runner)
        self.offers: dict[Wish, Offer] = {}

    def _fallbacks(self, gpu: str, jetpack: str) -> dict[str, str]:
        """The value of each field that a row with this GPU leaves out; empty for one that it does not have."""
        board = self.catalog.gpus.get(gpu)
        driver = "latest" if "driver" in self.words.axes else "any"
        values = {**_PLAIN, "driver": driver, **self.words.defaults, "gpu": gpu, "jetpack": jetpack}
        if board and board.jetson:
            values |= {field: _PLAIN.get(field, "") for field in _DICTATED}
            values |= self._of_jetpack(jetpack)
        elif gpu == "none":
            values |= {"driver": "", "gpus": "", "compat": "false"}
        if board and board.arch:
            values["arch"] = board.arch.value
        return values

    def _of_jetpack(self, name: str) -> dict[str, str]:
        jetpack = self.catalog.jetpacks.get(minor(name))
        if jetpack is None:
            return {"ctk": "none", "python": "3.12"}  # any values will do, since the row is refused
        values = {
            "ctk": self.words.ctk(str(jetpack.ctk)),
            "python": self.words.python(str(jetpack.python)),
        }
        if jetpack.tegra:
            values["toolkit"] = "system"
        return values

    def completed(self, given: Mapping[str, str], lenient: bool = False) -> dict[str, str]:
        """With `lenient`, a value that the row cannot have at all is left out, and does not make it impossible."""
        gpu = given.get("gpu") or self.words.defaults.get("gpu", ANY)
        fallbacks = self.fallbacks(gpu, self._jetpack(gpu, given.get("jetpack", ""), lenient))
        values = {**fallbacks, **given, "jetpack": fallbacks["jetpack"]}
        for field in ("ctk", "python"):
            values[field] = values.get(field) or self.words.extreme(field, "newest")
        if self.words.has_torch and TORCH in self.words.axes and TORCH not in values:
            values[TORCH] = self.words.extreme(TORCH, "newest")
        for field, same_as_none in VANISHING.items():
            if not fallbacks[field] and (lenient or values[field] == same_as_none):
                values[field] = ""
        if values["ctk"] == NONE and (lenient or "toolkit" not in given):
            values["toolkit"] = ""
        built_in = {field: values[field] for field in FIELDS if values[field]}
        return built_in | {axis: values[axis] for axis in self.words.other_fields if axis in values}

    def _jetpack(self, gpu: str, given: str, lenient: bool) -> str:
        if self.catalog.is_jetson(gpu):
            return given or self.words.defaults.get("jetpack", "")
        return "" if lenient else given

    def _judge(self, machine: tuple[str | None, ...], installed: str = "") -> Verdict:
        texts = {
            field: value for field, value in zip(_OF_THE_MACHINE, machine, strict=True) if value
        }
        return judge(self.catalog, self.words.fleet, read_fields(texts), installed)

    def _judged(self, values: dict[str, str], label: Label, runner: int | None = None) -> Resolved:
        installed = "" if runner is None else self.settings.runner_drivers[runner]
        verdict = self.judge(tuple(map(values.get, _OF_THE_MACHINE)), installed)
        return Resolved(
            values, facts_of(values, verdict.expected, label.name, label.optional), verdict
        )

    def _refused(
        self, found: Resolved, refusal: Refusal, keys: Iterable[str], also: Collection[str] = ()
    ) -> Resolved:
        obstacle = Obstacle(refusal, self.scope(keys).union(also))
        return Resolved(found.values, found.facts, found.verdict, None, obstacle)

    def resolve(
        self, given: Mapping[str, str], label: Label, *, excluding: bool, lenient: bool = False
    ) -> Resolved:
        found = self._judged(self.completed(given, lenient), label)
        if refusal := found.verdict.refusal:
            return self._refused(found, refusal, (*refusal.fields, "gpu"))
        excludes = self.settings.excludes if excluding else []
        undecided = []
        for number in self.sieve.numbers(found.facts) if excludes else ():
            choice = excludes[number]
            answer = holds(choice.when, found.facts)
            if answer:
                return self._refused(found, self.excluded[choice.where], keys_of(choice.when))
            if answer is None:
                undecided.append(choice)
        runner = self.runner(found.facts)
        if self.settings.runners and runner is None:
            refusal = Refusal("no runner serves this row", (), "add one to `runners`")
            return self._refused(found, refusal, (), self.routing)
        if runner is not None and self.settings.runner_drivers[runner] and "driver" in found.values:
            found = self._judged(found.values, label, runner)
            if refusal := found.verdict.refusal:
                return self._refused(found, refusal, (*refusal.fields, "gpu"), self.routing)
            undecided = excludes  # the runner's driver may have changed any answer
        for choice in undecided:
            if decided(choice, found.facts):
                return self._refused(
                    found, self.excluded[choice.where], keys_of(choice.when), self.routing
                )
        return self.with_torch(Resolved(found.values, found.facts, found.verdict, runner))

    def with_torch(self, found: Resolved, toolkit: ToolkitKind | None = None) -> Resolved:
        """It is chosen as for a row with this `toolkit`; by default, its own."""
        fields = read_fields(found.values) if self.words.has_torch else None
        if fields is None or fields.torch is None:
            return found
        if self._has_its_own_torch(fields, found):
            return found._replace(torch=Torch(TorchSource.HOST))
        wish = wish_of(fields._replace(toolkit=toolkit or fields.toolkit), fields.torch)
        if wish not in self.offers:
            self.offers[wish] = offer(self.catalog, wish)
        torch, refusal, doubt = self.offers[wish]
        if torch and not fields.ctk:
            refusal = beyond_the_driver(torch, found.verdict.expected.known_api)
        if refusal:
            return self._refused(found, refusal, refusal.fields, self._also_deciding_torch())
        notes = [*found.verdict.notes, doubt] if doubt else found.verdict.notes
        return found._replace(torch=torch, verdict=found.verdict._replace(notes=notes))

    def _has_its_own_torch(self, fields: Fields, found: Resolved) -> bool:
        if fields.jetpack:
            return True
        if fields.is_conda:
            return bool(pixi_of(self.settings, found.facts))
        runner = None if found.runner is None else self.settings.matrix.runners[found.runner]
        return runner is not None and runner.environment == EnvironmentKind.SYSTEM_SITE.value

    def _also_deciding_torch(self) -> frozenset[str]:
        """The fields by which a row may come to another driver, or to a torch of its own."""
        if self.settings.pixi:
            return self.scope([*FIELDS, *self.words.other_fields])
        runners = self.settings.matrix.runners
        return (
            self.routing if any(one.environment or one.driver for one in runners) else frozenset()
        )

    def _runner(self, facts: Facts) -> int | None:
        for index, choice in enumerate(self.settings.runners):
            if decided(choice, facts):
                return index
        return None

    def _excluded(self, choice: Choice) -> Refusal:
        line = self.settings.source.place(choice.where).line
        return Refusal(f"excluded on line {line}: {describe(choice.when, [])}", ())

    def scope(self, keys: Iterable[str]) -> frozenset[str]:
        """The fields that these condition keys can depend on."""
        fields = set(keys)
        if fields.difference(self.words.other_fields):
            fields |= {"gpu", "jetpack"}  # they decide what a field that is left out comes to
        if fields & set(DRIVER_FACTS):
            fields |= {"driver", "ctk", "compat", "os", "arch"}
        if "toolkit" in fields:
            fields.add("ctk")
        if "free-threaded" in fields:
            fields.add("python")
        return frozenset(fields)
