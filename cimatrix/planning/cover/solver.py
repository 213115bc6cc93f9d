"""The fewest points that hold every wanted combination: a greedy start, then local search."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from .goals import Combination, Goals, Group
from .search import Search
from .space import Conflict, Point, Space
from .steady import Steadying

_SPARE = 1  # points above a fresh answer that keeping earlier ones may cost


class Kinds(NamedTuple):
    """Some combinations of a group, sorted into kinds. One combination of a kind will do for it."""

    group: Group
    kinds: list[list[Combination]]


class Solution(NamedTuple):
    points: list[Point]
    missed: list[dict[int, int]]  # possible combinations that a budget left out
    impossible: list[tuple[dict[int, int], Conflict]]


def priced(
    costs: Iterable[float], price: Callable[[Point], float]
) -> Callable[[Point], float] | None:
    """`price`, remembered; or None where all points cost the same, which spares the search for a cheaper answer."""
    remembered = cache(lambda values: price(list(values)))
    return (lambda point: remembered(tuple(point))) if len(set(costs)) > 1 else None


def _best(search: Search, earlier: list[Point], budget: int | None) -> list[Point]:
    def most(fewest: int) -> int:
        return min(fewest + _SPARE, budget or fewest + _SPARE)

    still_whole = bool(earlier) and search.is_met_by(earlier)
    if still_whole and len(earlier) <= most(search.least):
        return earlier  # no search could save enough
    shortfall, points = search.fewest(budget)
    if still_whole and len(earlier) <= most(len(points)):
        return earlier
    if search.cost:
        points = search.cheapest(shortfall, points)
    if not earlier:
        return points
    return Steadying(search, earlier, most(len(points)), shortfall).nearest(points)


def solve(
    space: Space,
    groups: list[Group],
    also: list[Kinds],
    *,
    have: Iterable[Point] = (),
    start: list[Point] | None = None,
    earlier: Sequence[Point] = (),
    budget: int | None = None,
    cost: Callable[[Point], float] | None = None,
) -> Solution:
    """Cover every possible combination of each group that `have` lacks, or, with `start`, those that it holds.

    Each kind of `also` is covered too. As many `earlier` points as can be are kept, for at most one point more.
    """
    also = [one for one in also if not any(set(one.group) <= set(group) for group in groups)]
    asked = groups + [one.group for one in also]
    # Under a budget, of two answers that hold as many combinations, the one with more values wins.
    values = [(one,) for one in range(len(space.sizes)) if budget and (one,) not in groups]
    goals = Goals(space.sizes, asked + values)
    wanted = set(range(len(goals.group_of)))
    for group, one in enumerate(also, len(groups)):
        wanted -= goals.sort_into(group, one.kinds)
    if start:
        wanted &= {number for point in start for number in goals.held_by(point)}
    wanted -= {number for point in have for number in goals.held_by(point)}
    worth = {
        number: 1 + len(values) if goals.group_of[number] < len(asked) else 1 for number in wanted
    }
    search = Search(space, goals, worth, cost)
    search.start()
    search.reset(_best(search, list(earlier) if search.points else [], budget))
    missed = [
        goals.combinations[number]
        for number in sorted(search.missing)
        if goals.group_of[number] < len(asked)
    ]
    return Solution(sorted(search.points), missed, search.impossible)
