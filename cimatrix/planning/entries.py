"""An entry of a tier to the combinations that it stands for."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple

from ..catalog.refusals import Refusal
from ..config import model
from ..config.nodes import Where
from ..runtime.plan.fields import FIELDS, read_fields
from ..runtime.plan.row import Row
from ..runtime.plan.vocabulary import BadValue
from .cover.keeping import Keeper, possible_points
from .cover.product import Domains, Product
from .cover.solver import priced, solve
from .cover.space import UNSET, Point
from .ids import row_id
from .resolver import VANISHING, Label, Obstacle, Resolved, Resolver
from .settings import Settings
from .values import FIRST, stated

MOST_ROWS_IN_A_PRODUCT = 20_000
_VANISHED = Refusal("the row does not have that field", ())


class Dropped(NamedTuple):
    tier: str
    line: int
    fields: dict[str, str]
    reason: str
    possible: bool = False  # a budget left it out


class Expansion:
    """One entry, read and checked."""

    def __init__(
        self, settings: Settings, tier: str, where: Where, written: model.Entry | None
    ) -> None:
        """With nothing written, it is every combination of the axes."""
        self.source = settings.source
        self.tier = tier
        self.where = where
        self.line = self.source.place(where, key=True).line
        self.lenient = written is None
        raws = stated(written, settings.words.custom)
        self.domains = settings.words.read_fields(raws, where) if written else settings.words.axes
        self.budget = written.budget if written else None
        self.timeout_minutes = written.timeout_minutes if written else None
        self.cover = written.cover if written else []
        if self.budget and not self.cover:
            self.cover = ["pairs"]
        layers = [layer for layer in (settings.matrix.defaults, written) if layer]
        self.env = {name: value for layer in layers for name, value in layer.env.items()}
        self.optional = next(
            (layer.optional for layer in reversed(layers) if layer.optional is not None), False
        )
        self.first = self.is_first(written) if written and FIRST not in raws else False
        self.label = Label(written.name if written else "", self.optional)
        self.expands = (
            not written
            or bool(self.cover)
            or any(len(raw) > 1 or raw == ["all"] for raw in raws.values())
        )
        self.dropped: list[Dropped] = []
        if written and written.env:
            settings.check_placeholders(written.env, (*where, "env"))

    def is_first(self, written: model.Entry) -> bool:
        if FIRST not in written.model_fields_set:
            return False
        said = ", ".join(written.first).lower()
        where = (*self.where, FIRST)
        if said not in ("true", "false"):
            self.source.error(
                where, f"`first` takes true or false, not '{said}'", "write `first: true`"
            )
        elif said == "true" and self.optional:
            message = "an optional row cannot be `first`, since its failure must hold nothing back"
            self.source.error(where, message, "leave one of the two out", key=True)
        return said == "true"

    def resolve(self, resolver: Resolver, given: Mapping[str, str]) -> Resolved:
        return resolver.resolve(given, self.label, excluding=self.expands, lenient=self.lenient)

    def drop(self, fields: dict[str, str], reason: str, possible: bool = False) -> None:
        self.dropped.append(Dropped(self.tier, self.line, fields, reason, possible))

    def every(self, resolver: Resolver) -> list[Resolved]:
        if (size := prod(map(len, self.domains.values()))) > MOST_ROWS_IN_A_PRODUCT:
            raise BadValue(
                f"this entry has {size:,} combinations, and the limit is {MOST_ROWS_IN_A_PRODUCT:,}",
                "add `cover: pairs` to a tier's entry",
            )
        found = [
            self.resolve(resolver, dict(zip(self.domains, values, strict=True)))
            for values in product(*self.domains.values())
        ]
        for one in found:
            if one.obstacle:
                self.drop(one.values, one.obstacle.refusal.message)
        possible = [one for one in found if not one.obstacle]
        if not possible and found[0].obstacle:
            self.refuse(found[0].obstacle.refusal, len(found))
        return possible

    def refuse(self, refusal: Refusal, size: int) -> None:
        if self.expands:
            which = f"The first of {size} combinations" if size > 1 else "The only combination"
            detail = f"{which}: {refusal.message}."
            message = "the axes yield no row" if self.lenient else "this entry yields no row"
            way_out = refusal.help or "remove it, or narrow `exclude`"
            self.source.error(self.where, message, way_out, detail, key=True)
            return
        blamed = (*refusal.fields, "gpu") if refusal.fields else ()
        written = [field for field in blamed if field in self.domains]
        self.source.error(
            (*self.where, *written[:1]), refusal.message, refusal.help, refusal.detail
        )

    def widened(self, resolver: Resolver) -> Domains:
        """The entry's values, with None where a row may go without the field."""
        named = [
            name for group in self.cover for name in (group if isinstance(group, list) else [group])
        ]
        # A group may name a field that the entry leaves out. It has one value, so it adds nothing to the group.
        unsaid = {
            name: [None]
            for name in (*FIELDS, *resolver.words.other_fields)
            if name in named and name not in self.domains
        }
        gpus = self.domains.get("gpu") or [resolver.words.defaults.get("gpu", "any")]
        vanishing = {
            field: [*self.domains[field], None]
            for field, value in VANISHING.items()
            if value in self.domains.get(field, ())
            and not all(resolver.fallbacks(gpu, "")[field] for gpu in gpus)
        }
        return {**self.domains, **unsaid, **vanishing}

    def obstacle(self, resolver: Resolver, given: dict[str, str]) -> Obstacle | None:
        """As the resolver's, but a row counts for a value only if it really has it."""
        resolved = self.resolve(resolver, given)
        differs = (
            field
            for field in VANISHING
            if field in self.domains and given.get(field) != resolved.values.get(field)
        )
        return resolved.obstacle or next(
            (Obstacle(_VANISHED, resolver.scope([field])) for field in differs), None
        )

    def points_of(self, resolver: Resolver, whole: Product, rows: list[Row]) -> list[Point]:
        """Of those that are still rows of this entry."""
        points = []
        for row in rows:
            texts = row.fields.texts()
            point = whole.point({name: texts[name] for name in self.domains if name in texts})
            if UNSET in point or whole.space.conflict(point):
                continue
            fields = read_fields(self.resolve(resolver, whole.given(point)).values)
            if row_id(fields, self.label.name, self.env) == row.id:
                points.append(point)
        return points

    def fewest(
        self, resolver: Resolver, keeper: Keeper, have: list[Row], earlier: list[Row]
    ) -> list[Resolved]:
        """The rows that `cover` keeps, given those that the tier has already and those that it kept last time."""
        whole = Product(self.widened(resolver), partial(self.obstacle, resolver))
        groups = resolver.words.attempt((*self.where, "cover"), whole.groups, self.cover)
        if not groups:
            return [] if groups is None else self.every(resolver)
        if conflict := whole.space.complete([UNSET] * len(whole.names)):
            self.refuse(conflict.why, prod(whole.space.sizes))
            return []
        costs = [runner.cost for runner in resolver.settings.matrix.runners]
        cost = priced(
            costs, lambda point: costs[self.resolve(resolver, whole.given(point)).runner or 0]
        )
        texts = (row.fields.texts() for row in have)
        points = [
            whole.point({name: one[name] for name in self.domains if name in one}) for one in texts
        ]
        builds = keeper.kinds(
            whole,
            partial(possible_points, whole),
            lambda point: self.resolve(resolver, whole.given(point)),
            have,
        )
        kept = self.points_of(resolver, whole, earlier)
        solution = solve(
            whole.space, groups, builds, have=points, earlier=kept, budget=self.budget, cost=cost
        )
        for combination, conflict in solution.impossible:
            if conflict.why is not _VANISHED:
                self.drop(whole.given(combination), conflict.why.message)
        for combination in solution.missed:
            self.drop(whole.given(combination), f"left out by budget {self.budget}", possible=True)
        return [self.resolve(resolver, whole.given(point)) for point in solution.points]
