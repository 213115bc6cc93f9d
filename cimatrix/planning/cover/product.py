"""A product of field values as a `Space`, judged by the resolver."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

from ...runtime.plan.versions import minor
from ...runtime.plan.vocabulary import BadValue
from ...runtime.report.errors import suggest
from ..resolver import Obstacle
from .goals import Group
from .space import UNSET, Conflict, Point, Space

Domains = Mapping[str, Sequence[str | None]]  # None leaves the field out


class Product:
    def __init__(
        self, domains: Domains, judge: Callable[[dict[str, str]], Obstacle | None]
    ) -> None:
        self.domains = domains
        self.names = list(domains)
        self.judge = judge
        self.space = Space([len(values) for values in domains.values()], self.conflict)
        self.numbers = [
            {claim(name, value): number for number, value in enumerate(values)}
            | {value: number for number, value in enumerate(values)}
            for name, values in domains.items()
        ]

    def given(self, point: Sequence[int] | dict[int, int]) -> dict[str, str]:
        items = point.items() if isinstance(point, dict) else enumerate(point)
        values = (
            (self.names[variable], self.domains[self.names[variable]][number])
            for variable, number in items
        )
        return {name: value for name, value in values if value is not None}

    def point(self, fields: Mapping[str, str]) -> Point:
        """Where a row lies in the product; UNSET for a value that is not in it."""
        point = [
            numbers.get(fields.get(name), UNSET)
            for name, numbers in zip(self.names, self.numbers, strict=True)
        ]
        if "ctk" in self.domains and point[at := self.names.index("ctk")] == UNSET:
            point[at] = self.numbers[at].get(claim("ctk", fields.get("ctk")), UNSET)
        return point

    def conflict(self, point: Point) -> Conflict | None:
        obstacle = self.judge(self.given(point))
        if obstacle is None:
            return None
        return Conflict(
            frozenset(at for at, name in enumerate(self.names) if name in obstacle.rests_on),
            obstacle.refusal,
        )

    def groups(self, cover: Sequence[object]) -> list[Group]:
        """The groups of variables that `cover` asks for; every other variable is a group of its own."""
        variables = range(len(self.names))
        groups: list[Group] = []
        if cover == ["pairs"]:
            groups = list(combinations(variables, 2))
        elif cover != ["each"]:
            listed = cover if isinstance(cover[0], list) else [cover]
            groups = [group for group in dict.fromkeys(map(self.group, listed)) if group]
        alone = [(one,) for one in variables if not any(one in group for group in groups)]
        return groups + alone

    def group(self, names: object) -> Group:
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise BadValue(
                "`cover` is each, pairs, or lists of fields",
                "write it as [[os, arch], [ctk, driver]]",
            )
        for name in names:
            if name not in self.domains:
                raise BadValue(
                    f"`cover` names '{name}', which is not a field here",
                    suggest(name, [*self.names, "each", "pairs"]),
                )
        return tuple(sorted({self.names.index(name) for name in names}))


def claim(field: str, value: str | None) -> str | None:
    """A row claims a toolkit's minor, whatever its third digit."""
    return minor(value) if field == "ctk" and value else value
