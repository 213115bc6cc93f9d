"""Keeping the points of an earlier answer, so that a small change to the matrix changes few rows."""

from collections import Counter
from typing import NamedTuple

from .search import Search
from .space import Conflict, Point

_PATIENCE = 8_000  # units of work for mending one attempt
_WORK = 1_500_000  # to spend without keeping one more point
_MOST_WORK = 6_000_000
_GOALS_TO_WEIGH = 8


class Selection(NamedTuple):
    kept: list[Point]
    new: list[Point]


class Steadying:
    """Among the answers of at most `most` points that fall no shorter than `shortfall`."""

    def __init__(self, search: Search, earlier: list[Point], most: int, shortfall: int) -> None:
        self.search = search
        self.earlier = earlier
        self.most = most
        self.shortfall = shortfall

    def nearest(self, fresh: list[Point]) -> list[Point]:
        search = self.search
        end = search.work + _MOST_WORK
        bound = self._most_to_keep()
        answers = [self._sorted(fresh), *filter(None, [self._giving_way(end)])]
        best = max(answers, key=lambda answer: len(answer.kept))
        deadline = search.work + _WORK
        while len(best.kept) < bound and search.work < min(deadline, end):
            found = self._exchanging(best)
            if found and len(found.kept) > len(best.kept):
                deadline = search.work + _WORK
            best = found or best
        return self._fewest(best)

    def _most_to_keep(self) -> int:
        """A point holds one goal of each group, so the goals that no earlier point holds need that many new ones."""
        search = self.search
        search.reset(self.earlier)
        missing = Counter(search.goals.group_of[goal] for goal in search.missing)
        new = 0 if self.shortfall else max(missing.values(), default=0)
        return min(len(self.earlier), self.most - new)

    def _sorted(self, points: list[Point]) -> Selection:
        kept = [point for point in self.earlier if point in points]
        return Selection(kept, [point for point in points if point not in kept])

    def _mended(self, kept: list[Point], new: list[Point], size: int) -> Selection | None:
        """With at most `size` points, and by changing only new ones."""
        search = self.search
        search.reset(kept + new, len(kept))
        search.work += len(search.points) * len(search.goals.layouts)
        while len(search.points) > max(size, len(kept)):
            search.drop_least_useful()
        while search.missing and len(search.points) < size:
            built = search.build(search.pick(list(search.missing)))
            assert not isinstance(
                built, Conflict
            )  # the search's start has met every impossible goal
            search.add(built)
        shortfall, points = search.improve(self.shortfall, None, _PATIENCE)
        return self._sorted(points) if shortfall <= self.shortfall and len(points) <= size else None

    def _giving_way(self, end: int) -> Selection | None:
        """Start with all of them, and let one after another change until the goals are met."""
        search = self.search
        search.reset(self.earlier)
        while len(search.points) > self.most:
            search.drop_least_useful()
        answer = Selection(search.points.copy(), [])
        while not (found := self._mended(*answer, self.most)):
            if not answer.kept or search.work > end:
                return None
            answer = self._releasing_one()
        return found

    def _releasing_one(self) -> Selection:
        """The kept point whose change helps most."""
        search = self.search
        goals = [
            search.pick(list(search.missing)) for _ in range(_GOALS_TO_WEIGH) if search.missing
        ]
        moves = [
            move for goal in goals for move in search.any_moves(goal) if move[1] < search.fixed
        ]
        allowed = (
            move
            for move in sorted(moves, key=lambda move: search.random() - move[0])
            if not search.space.conflict(move[2])
        )
        any_one = search.pick(range(search.fixed))
        _, index, moved = next(allowed, (0, any_one, search.points[any_one]))
        kept = search.points[: search.fixed]
        del kept[index]
        return Selection(kept, [*search.points[search.fixed :], moved])

    def _exchanging(self, answer: Selection) -> Selection | None:
        """Take back one that gave way. Failing that, let another give way in its place."""
        others = [point for point in self.earlier if point not in answer.kept]
        back = others[self.search.pick(range(len(others)))]
        found = self._mended([*answer.kept, back], answer.new, self.most)
        return found or self._mended(*self._releasing_one(), self.most)

    def _fewest(self, answer: Selection) -> list[Point]:
        while answer.new and (
            fewer := self._mended(*answer, len(answer.kept) + len(answer.new) - 1)
        ):
            answer = fewer
        points = answer.kept + answer.new
        if len(self.earlier) <= self.most:
            return points
        # The entry now asks for less than it did, so a point that adds nothing goes too.
        search = self.search
        search.reset(points)
        while search.points and not min(map(search.loss, range(len(search.points)))):
            search.drop_least_useful()
        return search.points.copy()
