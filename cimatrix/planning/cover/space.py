"""A product of values, some of whose combinations are impossible, searched without ever being listed."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from ...catalog.refusals import Refusal

UNSET = -1
MOST_QUESTIONS = 200_000

Point = list[int]  # for each variable, the number of its value


class Conflict(NamedTuple):
    """Every point that agrees with this one on `scope` is impossible too."""

    scope: frozenset[int]
    why: Refusal


class TooHard(Exception):
    pass


class Space:
    """Asks `judge` only about whole points, and remembers the partial ones that it rules out."""

    def __init__(self, sizes: Sequence[int], judge: Callable[[Point], Conflict | None]) -> None:
        self.sizes = sizes
        self.judge = judge
        self.answers: dict[tuple[int, ...], Conflict | None] = {}
        self.tables: dict[frozenset[int], dict[object, Conflict]] = {}
        self.watched: list[list[tuple[Callable[[Point], object], dict[object, Conflict]]]] = [
            [] for _ in sizes
        ]

    def conflict(self, point: Point) -> Conflict | None:
        key = tuple(point)
        if key not in self.answers:
            if len(self.answers) > MOST_QUESTIONS:
                raise TooHard
            found = self.judge(point)
            self.answers[key] = found
            if found:
                self.learn(point, found)
        return self.answers[key]

    def learn(self, point: Point, conflict: Conflict) -> None:
        if not conflict.scope:
            return
        values = itemgetter(*sorted(conflict.scope))
        if conflict.scope not in self.tables:
            table = self.tables.setdefault(conflict.scope, {})
            for variable in conflict.scope:
                self.watched[variable].append((values, table))
        self.tables[conflict.scope][values(point)] = conflict

    def known_conflict(self, point: Point, variable: int) -> Conflict | None:
        for values, table in self.watched[variable]:
            if found := table.get(values(point)):
                return found
        return None

    def complete(
        self,
        point: Point,
        choices: Callable[[Point, int], Iterable[int]] | None = None,
        order: Iterable[int] | None = None,
    ) -> Conflict | None:
        """Fill the unset variables so that the point is possible, trying `choices` in turn; or say why none is."""
        for variable, value in enumerate(point):
            if value != UNSET and (found := self.known_conflict(point, variable)):
                return found
        unset = [variable for variable in order or range(len(point)) if point[variable] == UNSET]
        found = self._extend(
            point, unset, choices or (lambda _, variable: range(self.sizes[variable]))
        )
        if found:
            self.learn(point, found)
        return found

    def _extend(
        self, point: Point, unset: list[int], choices: Callable[[Point, int], Iterable[int]]
    ) -> Conflict | None:
        if not unset:
            return self.conflict(point)
        variable = unset[0]
        failures = []
        for value in choices(point, variable):
            point[variable] = value
            found = self.known_conflict(point, variable) or self._extend(point, unset[1:], choices)
            if found is None:
                return None
            point[variable] = UNSET
            if variable not in found.scope:
                return found  # no other value of this variable can help
            failures.append(found)
        blamed = Conflict(
            frozenset().union(*(found.scope for found in failures)) - {variable}, failures[0].why
        )
        self.learn(point, blamed)
        return blamed
