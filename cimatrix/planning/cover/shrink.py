"""The fewest rows that keep a tier's coverage, using only the machines and the pairs that it has."""

import json
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from ...catalog.refusals import Refusal
from ...config.writer import Written, key_order
from ...runtime.plan.fields import FIELDS, flag
from ...runtime.plan.row import Row
from ...runtime.plan.vocabulary import BadValue
from ...runtime.report.errors import BadInput, Diagnostic
from ..planner import Planned
from ..resolver import Label, Obstacle, Resolved, Undecided
from ..rows import Stamp
from .goals import Group
from .product import Product
from .solver import priced, solve
from .space import Point, TooHard

MACHINE = ("os", "arch", "gpu", "gpus", "driver", "jetpack", "compat")
_NEW = Refusal("the tier does not have this", ())


class Shrunk(NamedTuple):
    before: list[Row]
    rows: list[Row]


def _values(row: Row) -> dict[str, str]:
    """A row's variables count as one value, along with the name that labels them."""
    values = dict(row.fields.texts())
    if row.env or row.name:
        values["env"] = json.dumps([row.name, sorted(row.env.items())])
    return values


class _Known:
    def __init__(self, planned: Planned, tier: str, rows: list[Row]) -> None:
        self.planned = planned
        self.tier = tier
        self.original = {tuple(sorted(_values(row).items())): row for row in rows}
        self.labels = {_values(row).get("env"): row for row in rows}
        # A new row stands in for several, so it may be as slow as any.
        limits = [row.timeout_minutes for row in rows if row.timeout_minutes]
        self.longest_limit = max(limits, default=None)
        found = [_values(row) for row in rows]
        names = key_order([*FIELDS, *planned.plan.custom, "env"])
        self.product = Product(
            {name: list(dict.fromkeys(values.get(name) for values in found)) for name in names},
            self.judge,
        )
        varied = [name for name in names if len(self.product.domains[name]) > 1]
        self.scopes = [*combinations(varied, 2), MACHINE]
        self.seen = [{tuple(map(values.get, scope)) for values in found} for scope in self.scopes]
        self.points = [self.product.point(values) for values in found]

    def resolve(self, given: dict[str, str]) -> Resolved:
        label = Label(self.labels[given.get("env")].name)
        values = {name: value for name, value in given.items() if name != "env"}
        return self.planned.resolver.resolve(values, label, excluding=True)

    def judge(self, given: dict[str, str]) -> Obstacle | None:
        if tuple(sorted(given.items())) in self.original:
            return None
        for scope, seen in zip(self.scopes, self.seen, strict=True):
            if tuple(map(given.get, scope)) not in seen:
                return Obstacle(_NEW, frozenset(scope))
        try:
            refused = self.resolve(given).obstacle
        except Undecided:
            refused = Obstacle(_NEW, frozenset())
        # A row written out by itself is not subject to `exclude`, so a refusal must not reach past this one row.
        return refused and Obstacle(refused.refusal, frozenset(self.product.names))

    def row(self, point: Point) -> Row:
        given = self.product.given(point)
        if original := self.original.get(tuple(sorted(given.items()))):
            return original._replace(tiers=[self.tier], optional_in=[], first_in=[])
        label = self.labels[given.get("env")]
        stamp = Stamp(label.name, label.env, label.line, self.longest_limit)
        return self.planned.tiers.maker.make(stamp, self.resolve(given))._replace(tiers=[self.tier])


def shrink(planned: Planned, tier: str, cover: Sequence[object]) -> Shrunk:
    """Optional rows stay as they are: they prove nothing, so nothing may be moved onto them. First rows stay too."""
    before = planned.plan.tier(tier)
    optional = [
        row._replace(tiers=[tier], optional_in=[tier], first_in=[])
        for row in before
        if tier in row.optional_in
    ]
    required = [row for row in before if tier not in row.optional_in]
    if not required:
        return Shrunk(before, optional)
    first = [row._replace(tiers=[tier], optional_in=[]) for row in planned.plan.first_rows(tier)]
    known = _Known(planned, tier, required)
    product = known.product
    try:
        # A field with one value adds nothing to a group, and `pairs` would count each value many times for it.
        groups = [
            tuple(one for one in group if product.space.sizes[one] > 1)
            for group in product.groups(cover)
        ]
        groups = _largest(groups) or [(0,)]
        cost = priced((row.cost for row in required), lambda point: known.row(point).cost)
        builds = planned.tiers.keeper.kinds(
            product, lambda _: known.points, lambda point: known.resolve(product.given(point))
        )
        have = [product.point(_values(row)) for row in first]
        solution = solve(product.space, groups, builds, have=have, start=known.points, cost=cost)
    except BadValue as error:
        raise BadInput(Diagnostic(error.message, help=error.help)) from None
    except TooHard:
        raise BadInput(
            Diagnostic("the tier has too many combinations to search", help="use smaller groups")
        ) from None
    return Shrunk(before, [*first, *map(known.row, solution.points), *optional])


def _largest(groups: list[Group]) -> list[Group]:
    """Without those that are part of another."""
    return [
        group
        for group in dict.fromkeys(groups)
        if group and not any(set(group) < set(other) for other in groups)
    ]


def as_written(planned: Planned, row: Row) -> Written:
    """An entry for the row, without the fields that come out the same when left out."""
    whole = row.fields.texts()
    given = dict(whole)
    for field in whole:
        shorter = {name: value for name, value in given.items() if name != field}
        if field not in ("ctk", "python") and planned.resolver.completed(shorter) == whole:
            given = shorter
    defaults = planned.settings.matrix.defaults
    if row.name:
        given["name"] = row.name
    if row.first_in:
        given["first"] = flag(True)
    if row.timeout_minutes:
        given["timeout-minutes"] = str(row.timeout_minutes)
    if row.optional != bool(defaults and defaults.optional):
        given["optional"] = flag(row.optional)
    env = {
        name: value
        for name, value in row.env.items()
        if not defaults or defaults.env.get(name) != value
    }
    return Written(given, env)
