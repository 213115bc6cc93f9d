"""Weighted local search for few points that hold every goal.

It is bounded by steps and draws only on `Random.random`, so it gives the same rows on every system and Python.
"""

from collections.abc import Callable, Iterable, Sequence
from math import prod
from random import Random

from .goals import Combination, Goals
from .space import UNSET, Conflict, Point, Space

_PATIENCE = 400_000  # units of work to spend on one more saving before giving up
_BUDGET_WORK = 800_000
_WARMTH = 0.1
_TABU = 3
_TRIES_FOR_EACH_CHANGE = 3


class Search:
    def __init__(
        self,
        space: Space,
        goals: Goals,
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
        self.fixed = 0  # this many points at the start may not change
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

    def reset(self, points: list[Point], fixed: int = 0) -> None:
        self.fixed = fixed
        while self.points:
            self.remove(-1)
        self.weights = self.worth.copy()
        for point in points:
            self.add(point)

    def shortfall(self) -> int:
        return sum(map(self.worth.__getitem__, self.missing))

    def is_met_by(self, points: list[Point]) -> bool:
        held = {number for point in points for number in self.goals.held_by(point)}
        return all(number in held for number, worth in enumerate(self.worth) if worth)

    def loss(self, index: int) -> int:
        return sum(self.weights[number] for number in self.held[index] if self.counts[number] == 1)

    def drop_least_useful(self) -> None:
        self.remove(min(range(self.fixed, len(self.points)), key=self.loss))

    def build(self, goal: int, like: Point | None = None) -> Point | Conflict:
        """A possible point with this combination: as near to `like` as it can be, or else the most useful."""
        size = len(self.space.sizes)
        number = self.goals.number
        weights = self.weights
        counts = self.counts

        def choices(point: Point, variable: int, values: list[int]) -> Iterable[int]:
            if like and like[variable] in values:
                yield like[variable]
                values = [value for value in values if value != like[variable]]
            gains = {}
            for value in values:
                point[variable] = value
                held = (number(group, point) for group, _ in self.goals.touching[variable])
                gains[value] = self.random() + sum(
                    weights[one] for one in held if one != UNSET and not counts[one]
                )
            self.work += len(gains) * (1 + len(self.goals.touching[variable]))
            yield from sorted(gains, key=gains.__getitem__, reverse=True)

        way = self.way_to(goal)
        point = [way.get(variable, UNSET) for variable in range(size)]
        before = self.space.work
        conflict = self.space.complete(
            point, choices, sorted(range(size), key=lambda _: self.random())
        )
        self.work += self.space.work - before
        return conflict or point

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
        free = self.points[self.fixed :]
        for index, point in enumerate(free, self.fixed):
            if self.steps - self.touched[index] < min(_TABU, len(free) // 2):
                continue
            changes = [change for change in combination if point[change[0]] != change[1]]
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
        self.work += len(free) + len(found) * len(self.space.sizes)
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

    def any_moves(self, goal: int) -> list[tuple[int, int, Point]]:
        """As `moves`, of the fixed points too."""
        fixed = self.fixed
        self.fixed = 0
        self.steps += _TABU
        found = self.moves(goal)
        self.fixed = fixed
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
        while best[0] > enough and self.work < deadline and len(self.points) > self.fixed:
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
        while self.work < deadline and (change := self.cheaper_point(best)):
            self.reset(best)
            cap = self.total() - 1e-6
            self.remove(change[0])
            self.add(change[1])
            left, points = self.improve(missing, cap, _PATIENCE // 40)
            if left <= missing:
                missing = left
                best = points
                deadline = self.work + _PATIENCE
        return best

    def cheaper_point(self, points: list[Point]) -> tuple[int, Point] | None:
        """The place of one of these, and a point like it that costs less."""
        sizes = self.space.sizes
        for _ in range(len(points) * sum(sizes) * _TRIES_FOR_EACH_CHANGE):
            index = self.pick(range(len(points)))
            variable = self.pick(range(len(sizes)))
            point = [UNSET] * len(sizes)
            point[variable] = self.pick(range(sizes[variable]))
            self.work += len(points) * len(self.goals.layouts) // 4 + 20

            def choices(
                _: Point, one: int, values: list[int], like: Point = points[index]
            ) -> list[int]:
                return sorted(values, key=lambda value: value != like[one])

            if not self.space.complete(point, choices) and self.price(point) < self.price(
                points[index]
            ):
                return index, point
        return None
