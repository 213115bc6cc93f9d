"""Which pairs of values a tier holds, which it misses, and which no row could hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from operator import itemgetter
from typing import NamedTuple

from ...config.writer import key_order, ordered
from ...runtime.plan.row import Row
from ...runtime.plan.vocabulary import BadValue
from ...runtime.report.document import Block, Heading, Table
from ...runtime.report.errors import count
from ..planner import Planned
from ..resolver import Label, Obstacle, Undecided
from .product import Product, claim
from .space import UNSET, TooHard

COVERED = "covered"
MISSING = "missing"
IMPOSSIBLE = "impossible"
_MOST_CELLS = 20_000
_SIGNS: dict[int | str, str] = {MISSING: "MISSING", IMPOSSIBLE: "-"}


class Grid(NamedTuple):
    axes: tuple[str, str]
    values: tuple[list[str], list[str]]
    cells: list[list[int | str]]  # a number of rows, MISSING or IMPOSSIBLE


class Coverage(NamedTuple):
    tier: str
    grids: list[Grid] | None  # None if there are too many values to draw
    pools: list[tuple[str, int, float]]  # runner, jobs, cost
    left_out: list[dict[str, str]]  # by a budget

    def totals(self) -> dict[str, int]:
        found = Counter(
            COVERED if isinstance(cell, int) else cell
            for grid in self.grids or []
            for line in grid.cells
            for cell in line
        )
        return {state: found[state] for state in (COVERED, MISSING, IMPOSSIBLE)}


class Surveyor:
    """One search serves all tiers, so that what is learned to be possible is learned once."""

    def __init__(self, planned: Planned) -> None:
        self.planned = planned
        self.declared = planned.settings.words.axes
        # Rows that differ only in their names lie at one point.
        distinct = {
            fields: fields.texts()
            for fields in dict.fromkeys(row.fields for row in planned.plan.rows)
        }
        entries = planned.tiers.all_entries()
        domains: dict[str, list[str | None]] = {}
        for field in key_order(
            [*self.declared, *(field for texts in distinct.values() for field in texts)]
        ):
            listed = [value for entry in entries for value in entry.domains.get(field, [])]
            values = [
                *self.declared.get(field, []),
                *listed,
                *(texts.get(field) for texts in distinct.values()),
            ]
            domains[field] = list({claim(field, value): value for value in values}.values())
        self.product = Product(domains, self.judge)
        self.points = {fields: self.product.point(texts) for fields, texts in distinct.items()}
        self.possible: dict[tuple[int, int, int, int], bool] = {}
        self.surveyed: set[tuple[int, int]] = set()
        self.pairs = list(combinations(range(len(domains)), 2))

    def judge(self, given: dict[str, str]) -> Obstacle | None:
        try:
            return self.planned.resolver.resolve(given, Label(), excluding=True).obstacle
        except Undecided, BadValue:
            return None  # what cannot be ruled out counts as possible

    def axes(self, tier: str, rows: list[Row]) -> dict[str, list[str]]:
        """The declared axes, and the fields that an entry of the tier lists several values of."""
        axes = dict(self.declared)
        for entry in self.planned.tiers.entries[tier]:
            for field, values in entry.domains.items():
                if len(values) > 1 and field not in self.declared:
                    held = {row.fields.texts().get(field) for row in rows}
                    axes[field] = ordered(
                        [*axes.get(field, []), *values, *(one for one in held if one is not None)]
                    )
        distinct = {
            field: list({claim(field, value): value for value in axes[field]}.values())
            for field in key_order(axes)
        }
        return {field: values for field, values in distinct.items() if len(values) > 1}

    def can_hold(self, one: int, value: int, other: int, other_value: int) -> bool:
        key = (one, value, other, other_value)
        if (one, other) not in self.surveyed:  # a row of any tier is proof enough
            self.surveyed.add((one, other))
            held = set(map(itemgetter(one, other), self.points.values()))
            self.possible.update(((one, a, other, b), True) for a, b in held)
        if key not in self.possible:
            point = [UNSET] * len(self.product.names)
            point[one] = value
            point[other] = other_value
            if self.product.space.complete(point):
                self.possible[key] = False
            else:
                self.possible.update(((a, point[a], b, point[b]), True) for a, b in self.pairs)
        return self.possible[key]

    def grid(
        self, points: list[list[int]], axes: tuple[str, str], values: tuple[list[str], list[str]]
    ) -> Grid:
        one, other = map(self.product.names.index, axes)
        held = Counter(map(itemgetter(one, other), points))
        numbers = [
            [self.product.numbers[at][claim(axis, value)] for value in listed]
            for at, axis, listed in zip((one, other), axes, values, strict=True)
        ]
        cells = [
            [
                held.get((a, b)) or (MISSING if self.can_hold(one, a, other, b) else IMPOSSIBLE)
                for b in numbers[1]
            ]
            for a in numbers[0]
        ]
        return Grid(axes, values, cells)

    def coverage(self, tier: str, rows: list[Row]) -> Coverage:
        axes = self.axes(tier, rows)
        points = [self.points[row.fields] for row in rows]
        pairs = list(combinations(axes, 2))
        try:
            if sum(len(axes[one]) * len(axes[other]) for one, other in pairs) > _MOST_CELLS:
                raise TooHard
            grids = [
                self.grid(points, (one, other), (axes[one], axes[other])) for one, other in pairs
            ]
        except TooHard:
            grids = None
        pools: dict[str, list[float]] = {}
        for row in rows:
            pools.setdefault(row.pool, []).append(row.cost)
        left_out = [
            one.fields
            for entry in self.planned.tiers.entries[tier]
            for one in entry.dropped
            if one.possible
        ]
        return Coverage(
            tier,
            grids,
            [(pool, len(costs), round(sum(costs), 3)) for pool, costs in sorted(pools.items())],
            left_out,
        )


def blocks(coverages: Sequence[Coverage]) -> Iterator[Block]:
    for coverage in coverages:
        totals = coverage.totals()
        jobs = sum(jobs for _, jobs, _ in coverage.pools)
        yield Heading(f"Coverage of {coverage.tier}")
        if coverage.grids is None:
            yield "There are too many pairs of values to draw."
        elif coverage.grids:
            yield (
                f"{totals[COVERED]} of {totals[COVERED] + totals[MISSING]} possible pairs covered, "
                f"{totals[MISSING]} missing, {totals[IMPOSSIBLE]} impossible (-). "
                "A number counts the rows that hold the pair."
            )
        for (one, other), (down, across), cells in coverage.grids or []:
            lines = [
                [value, *(_SIGNS.get(cell, str(cell)) for cell in line)]
                for value, line in zip(down, cells, strict=True)
            ]
            yield Table([f"{one} / {other}", *across], lines)
        if coverage.left_out:
            yield Table(
                ["left out by a budget"],
                [
                    [", ".join(f"{key} {value}" for key, value in one.items())]
                    for one in coverage.left_out
                ],
            )
        total = [
            f"total: {count(len(coverage.pools), 'pool')}",
            str(jobs),
            f"{sum(cost for _, _, cost in coverage.pools):g}",
        ]
        yield Table(
            ["runner pool", "jobs", "cost"],
            [*([pool, str(jobs), f"{cost:g}"] for pool, jobs, cost in coverage.pools), total],
        )


def as_json(coverage: Coverage) -> dict[str, object]:
    pairs = [
        {
            "values": {one: value, other: other_value},
            "state": COVERED if isinstance(cell, int) else cell,
            "rows": cell if isinstance(cell, int) else 0,
        }
        for (one, other), (down, across), cells in coverage.grids or []
        for value, line in zip(down, cells, strict=True)
        for other_value, cell in zip(across, line, strict=True)
    ]
    pools = [{"runs-on": pool, "jobs": jobs, "cost": cost} for pool, jobs, cost in coverage.pools]
    return {
        "tier": coverage.tier,
        **coverage.totals(),
        "pairs": pairs,
        "pools": pools,
        "left-out": coverage.left_out,
    }
