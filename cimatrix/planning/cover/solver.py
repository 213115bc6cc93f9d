"""The fewest points that hold every wanted combination: a greedy start, then weighted local search.

It is bounded by steps and draws only on `Random.random`, so it gives the same rows on every system and Python.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import product
from math import prod
from random import Random
from typing import NamedTuple

from .space import UNSET, Conflict, Point, Space, TooHard

MOST_COMBINATIONS = 100_000
_PATIENCE = 400_000  # units of work to spend on one more saving before giving up
_BUDGET_WORK = 800_000
_WARMTH = 0.1
_TABU = 3

Group = tuple[int, ...]
Combination = dict[int, int]  # some variables, each with the number of its value


class Kinds(NamedTuple):
    """Some combinations of a group, sorted into kinds. One combination of a kind will do for it."""

    group: Group
    kinds: list[list[Combination]]


class Solution(NamedTuple):
    points: list[Point]
    missed: list[dict[int, int]]  # possible combinations that a budget left out
    impossible: list[tuple[dict[int, int], Conflict]]


class _Goals:
    """Numbers every combination of every group, so that counts and weights are plain lists."""

    def __init__(self, sizes: Sequence[int], groups: list[Group]) -> None:
        if sum(prod(sizes[variable] for variable in group) for group in groups) > MOST_COMBINATIONS:
            raise TooHard
        self.combinations: list[dict[int, int]] = []
        self.group_of: list[int] = []
        self.layouts: list[tuple[int, list[tuple[int, int]]]] = []
        # For a variable: group and stride.
        self.touching: list[list[tuple[int, int]]] = [[] for _ in sizes]
        self.merged: set[int] = set()  # the groups in which several combinations count as one
        self.counted_as: dict[int, int] = {}
        self.ways: dict[int, list[Combination]] = {}
        for number, group in enumerate(groups):
            strides = [
                (variable, prod(sizes[later] for later in group[at + 1 :]))
                for at, variable in enumerate(group)
            ]
            self.layouts.append((len(self.combinations), strides))
            for variable, stride in strides:
                self.touching[variable].append((number, stride))
            self.combinations += [
                dict(zip(group, values, strict=True))
                for values in product(*(range(sizes[one]) for one in group))
            ]
            self.group_of += [number] * (len(self.combinations) - len(self.group_of))

    def number(self, group: int, point: Point) -> int:
        """UNSET where the point leaves a variable of the group unset."""
        number, strides = self.layouts[group]
        for variable, stride in strides:
            if point[variable] == UNSET:
                return UNSET
            number += point[variable] * stride
        return self.counted_as.get(number, number)

    def sort_into(self, group: int, kinds: list[list[Combination]]) -> set[int]:
        """Let each kind count as its first combination. It gives the numbers of all the group's others."""
        others = {number for number, its in enumerate(self.group_of) if its == group}
        for kind in kinds:
            points = ([one.get(at, UNSET) for at in range(len(self.touching))] for one in kind)
            first, *rest = [self.number(group, point) for point in points]
            others.remove(first)
            if rest:
                self.merged.add(group)
                self.counted_as |= dict.fromkeys(rest, first)
                self.ways[first] = kind
        return others

    def held_by(self, point: Point) -> list[int]:
        return [self.number(group, point) for group in range(len(self.layouts))]


class _Search:
    def __init__(
        self,
        space: Space,
        goals: _Goals,
        wanted: dict[int, int],
        cost: Callable[[Point], float] | None,
    ) -> None:
        self.space = space
        self.goals = goals
        self.cost = cost
        self.random = Random(1).random
        self.worth = [wanted.get(number, 0) for number in range(len(goals.combinations))]
        self.weights = self.worth.copy()
        self.counts = [0] * len(self.weights)
        self.missing = dict.fromkeys(sorted(wanted))  # a set that keeps its order
        self.points: list[Point] = []
        self.held: list[list[int]] = []
        self.touched: list[int] = []  # the step at which each point last changed
        self.impossible: list[tuple[dict[int, int], Conflict]] = []
        self.steps = 0
        self.work = 0

    def pick(self, items: Sequence[int]) -> int:
        return items[int(self.random() * len(items))]

    def way_to(self, goal: int) -> Combination:
        ways = self.goals.ways.get(goal)
        return ways[self.pick(range(len(ways)))] if ways else self.goals.combinations[goal]

    def add(self, point: Point) -> None:
        self.points.append(point)
        self.held.append(self.goals.held_by(point))
        self.touched.append(self.steps)
        for number in self.held[-1]:
            self.counts[number] += 1
            self.missing.pop(number, None)

    def remove(self, index: int) -> None:
        del self.points[index], self.touched[index]
        for number in self.held.pop(index):
            self.counts[number] -= 1
            if not self.counts[number] and self.weights[number]:
                self.missing[number] = None

    def reset(self, points: list[Point]) -> None:
        while self.points:
            self.remove(-1)
        self.weights = self.worth.copy()
        for point in points:
            self.add(point)

    def shortfall(self) -> int:
        return sum(map(self.worth.__getitem__, self.missing))

    def loss(self, index: int) -> int:
        return sum(self.weights[number] for number in self.held[index] if self.counts[number] == 1)

    def drop_least_useful(self) -> None:
        self.remove(min(range(len(self.points)), key=self.loss))

    def build(self, goal: int, like: Point | None = None) -> Point | Conflict:
        """A possible point with this combination: as near to `like` as it can be, or else the most useful."""
        size = len(self.space.sizes)
        number = self.goals.number
        weights = self.weights
        counts = self.counts

        def choices(point: Point, variable: int) -> Iterable[int]:
            if like:
                yield like[variable]
            gains = []
            for value in range(self.space.sizes[variable]):
                point[variable] = value
                held = (number(group, point) for group, _ in self.goals.touching[variable])
                gains.append(
                    self.random()
                    + sum(weights[one] for one in held if one != UNSET and not counts[one])
                )
            self.work += len(gains) * (1 + len(self.goals.touching[variable]))
            yield from sorted(range(len(gains)), key=gains.__getitem__, reverse=True)

        way = self.way_to(goal)
        point = [way.get(variable, UNSET) for variable in range(size)]
        return (
            self.space.complete(point, choices, sorted(range(size), key=lambda _: self.random()))
            or point
        )

    def start(self) -> None:
        """The largest group goes first, since it alone decides the least number of points."""
        group_of = self.goals.group_of
        for goal in sorted(
            self.missing,
            key=lambda number: (
                -prod(self.space.sizes[one] for one in self.goals.combinations[number])
            ),
        ):
            if goal in self.missing:
                built = self.build(goal)
                if isinstance(built, Conflict):
                    self.impossible.append((self.goals.combinations[goal], built))
                    self.weights[goal] = 0
                    self.worth[goal] = 0
                    del self.missing[goal]
                else:
                    self.add(built)
        wanted = [group_of[number] for number, weight in enumerate(self.weights) if weight]
        self.least = max(map(wanted.count, set(wanted)), default=0)

    def moves(self, goal: int) -> list[tuple[int, int, Point]]:
        """Each way to change a point so that it holds the goal, with its gain in weight."""
        combination = self.way_to(goal).items()
        merged = self.goals.merged
        weights = self.weights
        counts = self.counts
        found = []
        repairs = []
        for index, point in enumerate(self.points):
            changes = [change for change in combination if point[change[0]] != change[1]]
            if self.steps - self.touched[index] < min(_TABU, len(self.points) // 2):
                continue
            moved = point.copy()
            variable, moved[variable] = changes[0]
            if len(changes) > 1 or self.space.known_conflict(moved, variable):
                repairs.append(index)
                continue
            gain = 0
            held = self.held[index]
            shift = moved[variable] - point[variable]
            for group, stride in self.goals.touching[variable]:
                old = held[group]
                new = old + shift * stride
                if group in merged:
                    new = self.goals.number(group, moved)
                    if new == old:
                        continue
                gain += (0 if counts[new] else weights[new]) - (
                    weights[old] if counts[old] == 1 else 0
                )
            found.append((gain, index, moved))
        self.work += len(self.points) + len(found) * len(self.space.sizes)
        # Changing several values at once is dearer, and is what gets past tight constraints.
        for _ in range(min(len(repairs), 1 if len(found) > 3 else 4)):
            index = self.pick(repairs)
            if not isinstance(built := self.build(goal, self.points[index]), Conflict):
                pairs = zip(self.held[index], self.goals.held_by(built), strict=True)
                gain = sum(
                    (0 if counts[new] else weights[new]) - (weights[old] if counts[old] == 1 else 0)
                    for old, new in pairs
                    if old != new
                )
                found.append((gain, index, built))
                self.work += len(self.goals.layouts)
        return found

    def step(self, cap: float | None) -> None:
        self.steps += 1
        goal = self.pick(list(self.missing))
        spare = cap - self.total() if cap is not None else 0
        for _, index, moved in sorted(
            self.moves(goal), key=lambda move: (-move[0], self.touched[move[1]])
        ):
            if not self.space.conflict(moved) and (
                cap is None or self.price(moved) - self.price(self.points[index]) < spare
            ):
                self.remove(index)
                self.add(moved)
                break
        for number in self.missing:
            self.weights[number] += 1
        self.work += len(self.goals.layouts) + len(self.missing)

    def improve(
        self, enough: int = 0, cap: float | None = None, patience: int = _PATIENCE
    ) -> tuple[int, list[Point]]:
        """Search until the shortfall is at most `enough`. It gives the least shortfall seen, and its points."""
        best = (self.shortfall(), self.points.copy())
        deadline = self.work + patience
        while best[0] > enough and self.work < deadline and self.points:
            self.step(cap)
            if len(self.missing) < best[0] and self.shortfall() < best[0]:
                best = self.shortfall(), self.points.copy()
        return best

    def price(self, point: Point) -> float:
        return self.cost(point) if self.cost else 0

    def total(self) -> float:
        return round(sum(round(self.price(point) * 1000) for point in self.points)) / 1000

    def fewest(self, budget: int | None) -> tuple[int, list[Point]]:
        best = self.points.copy()
        while len(self.points) > self.least:
            self.drop_least_useful()
            missing, points = self.improve()
            if missing:
                break
            best = points
        if budget is None or len(best) <= budget:
            return 0, best
        self.reset(best)
        while len(self.points) > budget:
            self.drop_least_useful()
        return self.most_covered()

    def most_covered(self) -> tuple[int, list[Point]]:
        """Not all can be covered, so weights would only grow. Annealing takes their place."""
        best = (self.shortfall(), self.points.copy())
        deadline = self.work + _BUDGET_WORK
        unit = max(self.worth)
        self.reset(best[1])
        while self.missing and self.work < deadline:
            self.steps += _TABU
            moves = self.moves(self.pick(list(self.missing)))
            gain, index, moved = max(
                moves, key=lambda move: move[0] + self.random(), default=(0, 0, self.points[0])
            )
            chance = (
                _WARMTH * ((deadline - self.work) % (_BUDGET_WORK // 4)) / (_BUDGET_WORK // 4)
            )  # of losing one
            if all(
                self.random() < chance for _ in range(0, -gain, unit)
            ) and not self.space.conflict(moved):
                self.remove(index)
                self.add(moved)
                best = min(best, (self.shortfall(), self.points.copy()), key=lambda found: found[0])
        return best

    def cheapest(self, missing: int, best: list[Point]) -> list[Point]:
        """As many points and as much coverage, for less: make one point cheaper, then mend what that broke."""
        deadline = self.work + _PATIENCE
        while self.work < deadline and best:
            self.reset(best)
            cap = self.total() - 1e-6
            index = self.pick(range(len(best)))
            variable = self.pick(range(len(self.space.sizes)))
            point = [
                self.pick(range(size)) if one == variable else UNSET
                for one, size in enumerate(self.space.sizes)
            ]
            self.work += len(best) * len(self.goals.layouts) // 4 + 20

            def choices(_: Point, one: int, like: Point = best[index]) -> list[int]:
                return [like[one], *range(self.space.sizes[one])]

            if not self.space.complete(point, choices) and self.price(point) < self.price(
                best[index]
            ):
                self.remove(index)
                self.add(point)
                left, points = self.improve(missing, cap, _PATIENCE // 40)
                if left <= missing:
                    missing = left
                    best = points
                    deadline = self.work + _PATIENCE
        return best


def priced(
    costs: Iterable[float], price: Callable[[Point], float]
) -> Callable[[Point], float] | None:
    """`price`, remembered; or None where all points cost the same, which spares the search for a cheaper answer."""
    remembered = cache(lambda values: price(list(values)))
    return (lambda point: remembered(tuple(point))) if len(set(costs)) > 1 else None


def solve(
    space: Space,
    groups: list[Group],
    also: list[Kinds],
    *,
    have: Iterable[Point] = (),
    start: list[Point] | None = None,
    budget: int | None = None,
    cost: Callable[[Point], float] | None = None,
) -> Solution:
    """Cover every possible combination of each group that `have` lacks, or, with `start`, those that it holds.

    Each kind of `also` is covered too.
    """
    also = [one for one in also if not any(set(one.group) <= set(group) for group in groups)]
    asked = groups + [one.group for one in also]
    # Under a budget, of two answers that hold as many combinations, the one with more values wins.
    values = [(one,) for one in range(len(space.sizes)) if budget and (one,) not in groups]
    goals = _Goals(space.sizes, asked + values)
    wanted = set(range(len(goals.group_of)))
    for group, one in enumerate(also, len(groups)):
        wanted -= goals.sort_into(group, one.kinds)
    if start:
        wanted &= {number for point in start for number in goals.held_by(point)}
    wanted -= {number for point in have for number in goals.held_by(point)}
    worth = {
        number: 1 + len(values) if goals.group_of[number] < len(asked) else 1 for number in wanted
    }
    search = _Search(space, goals, worth, cost)
    search.start()
    missing, points = search.fewest(budget)
    if cost:
        points = search.cheapest(missing, points)
    search.reset(points)
    missed = [
        goals.combinations[number]
        for number in sorted(search.missing)
        if goals.group_of[number] < len(asked)
    ]
    return Solution(sorted(search.points), missed, search.impossible)
