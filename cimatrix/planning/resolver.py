"""One combination of values: what its missing fields come to, and whether it can run."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

from ..catalog.refusals import Refusal
from ..catalog.verdict import Verdict, judge
from ..runtime.plan.conditions import DRIVER_FACTS, FIELDS, Facts, applies, describe, flag, holds, keys_of
from ..runtime.plan.fields import read_fields
from ..runtime.plan.versions import minor
from .settings import Choice, Settings

VANISHING = {"driver": "any", "gpus": "1"}  # on a row that has no such field, these say nothing, so they may be said
_PLAIN = {"os": "linux", "arch": "amd64", "toolkit": "wheels", "gpus": "1", "compat": "false"}
_DICTATED = ("os", "arch", "driver", "gpus", "compat")  # by a Jetson module, whatever `defaults` says


class Obstacle(NamedTuple):
    refusal: Refusal
    rests_on: frozenset[str]  # every field that has a say in it


class Resolved(NamedTuple):
    fields: dict[str, str]
    facts: dict[str, Any]
    verdict: Verdict
    runner: int | None
    obstacle: Obstacle | None


class Undecided(Exception):
    """A render-time choice rests on a fact that only the host can tell."""

    def __init__(self, choice: Choice, facts: Facts) -> None:
        self.choice = choice
        self.unknown = [key for key in keys_of(choice.when, choice.unless) if facts.get(key, "") is None]
        self.row = ", ".join(f"{key} {facts[key]}" for key in ("gpu", "driver", "ctk") if key in facts)


def decided(choice: Choice, facts: Facts) -> bool:
    answer = applies(choice.when, choice.unless, facts)
    if answer is None:
        raise Undecided(choice, facts)
    return answer


class Resolver:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.words, self.catalog = settings, settings.words, settings.catalog
        self.judge = cache(partial(judge, self.catalog, self.words.fleet))
        self.excluded = {choice.where: self._excluded(choice) for choice in settings.excludes}
        self.fallbacks = cache(self._fallbacks)
        self.routing = self.scope(keys_of(*(runner.when for runner in settings.runners)))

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
        values = {"ctk": self.words.ctk(str(jetpack.ctk)), "python": self.words.python(str(jetpack.python))}
        if jetpack.tegra:
            values["toolkit"] = "system"
        return values

    def fields(self, given: Mapping[str, str], lenient: bool = False) -> dict[str, str]:
        """With `lenient`, a value that the row cannot have at all is left out, and does not make it impossible."""
        gpu = given.get("gpu") or self.words.defaults.get("gpu", "any")
        jetson = self.catalog.is_jetson(gpu)
        jetpack = given.get("jetpack") or self.words.defaults.get("jetpack", "") * jetson
        fallbacks = self.fallbacks(gpu, jetpack * (jetson or not lenient))
        values = {**fallbacks, **given, "jetpack": fallbacks["jetpack"]}
        for field in ("ctk", "python"):
            values[field] = values.get(field) or self.words.extreme(field, "newest")
        for field, same_as_none in VANISHING.items():
            if not fallbacks[field] and (lenient or values[field] == same_as_none):
                values[field] = ""
        if values["ctk"] == "none" and (lenient or "toolkit" not in given):
            values["toolkit"] = ""
        return {
            field: value
            for field in (*FIELDS, *self.words.custom)
            if (value := values.get(field)) or (value == "" and field not in FIELDS)
        }

    def resolve(self, given: Mapping[str, str], extra: Facts, *, excluding: bool, lenient: bool = False) -> Resolved:
        """`extra` has the entry's `name` and `optional`."""
        fields = self.fields(given, lenient)
        machine = read_fields({field: fields[field] for field in FIELDS if field in fields and field != "python"})
        verdict = self.judge(machine)
        facts = {**fields, **extra, **verdict.expected.texts(), "free-threaded": flag(fields["python"].endswith("t"))}
        excludes = self.settings.excludes if excluding else []

        def refused(refusal: Refusal, keys: Iterable[str], also: Collection[str] = ()) -> Resolved:
            return Resolved(fields, facts, verdict, None, Obstacle(refusal, self.scope(keys).union(also)))

        if verdict.refusal:
            return refused(verdict.refusal, (*verdict.refusal.fields, "gpu"))
        undecided = []
        for choice in excludes:
            if answer := holds(choice.when, facts):
                return refused(self.excluded[choice.where], keys_of(choice.when))
            if answer is None:
                undecided.append(choice)
        runner = next((index for index, choice in enumerate(self.settings.runners) if decided(choice, facts)), None)
        if self.settings.runners and runner is None:
            return refused(Refusal("no runner serves this row", (), "add one to `runners`"), (), self.routing)
        if runner is not None and self.settings.runner_drivers[runner] and "driver" in fields:
            verdict = self.judge(machine, self.settings.runner_drivers[runner])
            facts |= verdict.expected.texts()
            if verdict.refusal:
                return refused(verdict.refusal, (*verdict.refusal.fields, "gpu"), self.routing)
            undecided = excludes  # the runner's driver may have changed any answer
        for choice in undecided:
            if decided(choice, facts):
                return refused(self.excluded[choice.where], keys_of(choice.when), self.routing)
        return Resolved(fields, facts, verdict, runner, None)

    def _excluded(self, choice: Choice) -> Refusal:
        return Refusal(
            f"excluded on line {self.settings.source.place(choice.where).line}: {describe(choice.when, [])}", ()
        )

    def scope(self, keys: Iterable[str]) -> frozenset[str]:
        """The fields that these condition keys can depend on."""
        fields = set(keys)
        if fields - self.words.custom.keys():
            fields |= {"gpu", "jetpack"}  # they decide what a field that is left out comes to
        if fields & set(DRIVER_FACTS):
            fields |= {"driver", "ctk", "compat", "os", "arch"}
        fields |= {"ctk"} if "toolkit" in fields else set()
        return frozenset(fields | ({"python"} if "free-threaded" in fields else set()))
