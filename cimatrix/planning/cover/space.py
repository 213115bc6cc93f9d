"""A product of values, some of whose combinations are impossible, searched without ever being listed."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from ...catalog.refusals import Refusal

UNSET = -1
MOST_QUESTIONS = 200_000
_MOST_WORK = 100_000_000
_WORTH_KEEPING = 3  # variables; a longer conflict that the search has derived is seldom met again

Point = list[int]  # for each variable, the number of its value
Choices = Callable[[Point, int, list[int]], Iterable[int]]  # puts a variable's open values in order
_Table = tuple[Callable[[Point], object], dict[object, "Conflict"]]


class Conflict(NamedTuple):
    """Every point that agrees with this one on `scope` is impossible too."""

    scope: frozenset[int]
    why: Refusal


class TooHard(Exception):
    pass


class Space:
    """Asks `judge` only about whole points, and remembers the partial ones that it rules out.

    Each value of each variable has a bit. So what a point's values rule out in pairs is one number, however many
    such conflicts there are.
    """

    def __init__(self, sizes: Sequence[int], judge: Callable[[Point], Conflict | None]) -> None:
        self.sizes = sizes
        self.judge = judge
        self.answers: dict[tuple[int, ...], Conflict | None] = {}
        self.first_bit = [0, *accumulate(sizes)]
        self.bits = [
            (1 << size) - 1 << first for size, first in zip(sizes, self.first_bit, strict=False)
        ]
        self.never = 0  # the values that no point can have
        self.rules_out = [0] * sum(sizes)  # for each value, those that cannot go with it
        self.short: dict[tuple[int, int], Conflict] = {}  # by two bits, or by one twice
        self.long: list[dict[frozenset[int], _Table]] = [{} for _ in self.rules_out]
        self.work = 0  # values tried in vain, and tables looked into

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
        bits = [self.first_bit[variable] + point[variable] for variable in conflict.scope]
        if len(bits) == 1:
            self.never |= 1 << bits[0]
            self.short[bits[0], bits[0]] = conflict
        elif len(bits) == 2:
            for one, other in (bits, bits[::-1]):
                self.rules_out[one] |= 1 << other
                self.short[one, other] = conflict
        elif bits:
            values = itemgetter(*sorted(conflict.scope))
            for bit in bits:
                self.long[bit].setdefault(conflict.scope, (values, {}))[1][values(point)] = conflict

    def known_conflict(self, point: Point, variable: int) -> Conflict | None:
        """One that has this variable in it."""
        bit = self.first_bit[variable] + point[variable]
        held = self._bits_of(point) if self.rules_out[bit] else 0
        return self._short_conflict(bit, held) or self._long_conflict(point, bit)

    def _bits_of(self, point: Point) -> int:
        pairs = zip(self.first_bit, point, strict=False)
        return sum(1 << first + value for first, value in pairs if value != UNSET)

    def _short_conflict(self, bit: int, held: int) -> Conflict | None:
        if self.never >> bit & 1:
            return self.short[bit, bit]
        against = self.rules_out[bit] & held
        return self.short[bit, against.bit_length() - 1] if against else None

    def _long_conflict(self, point: Point, bit: int) -> Conflict | None:
        tables = self.long[bit].values()
        self.work += len(tables) // 4
        for values, table in tables:
            if found := table.get(values(point)):
                return found
        return None

    def complete(
        self, point: Point, choices: Choices | None = None, order: Iterable[int] | None = None
    ) -> Conflict | None:
        """Fill the unset variables so that the point is possible, trying `choices` in turn; or say why none is."""
        closed = self.never
        for variable, value in enumerate(point):
            if value != UNSET:
                if found := self.known_conflict(point, variable):
                    return found
                closed |= self.rules_out[self.first_bit[variable] + value]
        unset = [variable for variable in order or range(len(point)) if point[variable] == UNSET]
        found = self._extend(point, unset, choices, self._bits_of(point), closed)
        if found:
            self.learn(point, found)
        return found

    def _extend(
        self, point: Point, unset: list[int], choices: Choices | None, held: int, closed: int
    ) -> Conflict | None:
        """`held` has the point's values, and `closed` those that they are known to rule out."""
        if not unset:
            return self.conflict(point)
        variable = self._next(unset, closed)
        rest = [other for other in unset if other != variable]
        first = self.first_bit[variable]
        values = [value for value in range(self.sizes[variable]) if not closed >> first + value & 1]
        failures = []
        for value in choices(point, variable, values) if choices and len(values) > 1 else values:
            point[variable] = value
            bit = first + value
            found = (
                self._short_conflict(bit, held)
                or self._long_conflict(point, bit)
                or self._extend(point, rest, choices, held | 1 << bit, closed | self.rules_out[bit])
            )
            if found is None:
                return None
            self.work += len(unset)
            point[variable] = UNSET
            if variable not in found.scope:
                return found  # no other value of this variable can help
            failures.append(found)
        untried = (first + value for value in range(self.sizes[variable]) if value not in values)
        failures += filter(None, (self._short_conflict(bit, held) for bit in untried))
        return self._blamed(point, variable, failures)

    def _next(self, unset: list[int], closed: int) -> int:
        """One that is left with few values goes first, since that is where a dead end shows soonest."""
        narrowed = [
            ((bits & ~closed).bit_count(), at)
            for at, variable in enumerate(unset)
            if (bits := self.bits[variable]) & closed
        ]
        left, at = min(narrowed, default=(0, 0))
        return unset[at if left <= 2 else 0]

    def _blamed(self, point: Point, variable: int, failures: list[Conflict]) -> Conflict:
        scope = frozenset().union(*(found.scope for found in failures)) - {variable}
        blamed = Conflict(scope, failures[0].why)
        if self.work > _MOST_WORK:
            raise TooHard
        if len(scope) <= _WORTH_KEEPING:
            self.learn(point, blamed)
        return blamed
