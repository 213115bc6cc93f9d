"""What fewer rows must not lose: a row for every build, or with no builds for each system, architecture and Python."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import prod
from operator import itemgetter

from ...runtime.plan.conditions import keys_of
from ...runtime.plan.facts import Facts
from ...runtime.plan.fields import Fields, read_fields
from ...runtime.plan.row import Row
from ..builds.recipes import Key, Recipe
from ..resolver import Resolved, Resolver, decided
from ..settings import Choice
from .goals import MOST_COMBINATIONS, Combination
from .product import Product
from .solver import Kinds
from .space import UNSET, Point, TooHard

_A_WHEEL = Recipe("", Choice((), []))  # what a project with no `builds` is taken to ship


class Keeper:
    def __init__(self, resolver: Resolver, recipes: list[Recipe]) -> None:
        self.resolver = resolver
        self.recipes = recipes or [_A_WHEEL]

    def key(self, recipe: Recipe, fields: Fields, facts: Facts) -> Key | None:
        if recipe is _A_WHEEL:
            return (("platform", fields.platform), ("python", fields.python))
        if not decided(recipe.choice, facts):
            return None
        return recipe.key(fields, self.resolver.catalog.is_tegra(fields))

    def scope(self, recipe: Recipe, whole: Product) -> list[int]:
        """The variables that decide which build of this name a row needs."""
        names = {"os", "arch", *("ctk" if name == "ctk-major" else name for name in recipe.per)}
        boards = (self.resolver.catalog.gpus.get(gpu or "") for gpu in whole.domains.get("gpu", ()))
        if not names <= whole.domains.keys() and any(board and board.arch for board in boards):
            names.add("gpu")  # it decides the fields that are left out
        names.add("jetpack")
        if recipe.choice.when or recipe.choice.unless:
            names |= self.resolver.scope(keys_of(recipe.choice.when, recipe.choice.unless))
        sizes = whole.space.sizes
        return [at for at, name in enumerate(whole.names) if name in names and sizes[at] > 1]

    def kinds(
        self,
        whole: Product,
        points: Callable[[list[int]], Iterable[Point]],
        resolve: Callable[[Point], Resolved],
        have: Sequence[Row] = (),
    ) -> list[Kinds]:
        """For each build that `have` lacks, the combinations of which a row must hold one."""
        found = []
        for recipe in self.recipes:
            scope = self.scope(recipe, whole)
            if not scope:
                continue
            kept = {None, *(self.key(recipe, row.fields, row.facts()) for row in have)}
            kinds: dict[Key | None, list[Combination]] = {}
            distinct = {itemgetter(*scope)(point): point for point in points(scope)}
            for point in distinct.values():
                resolved = resolve(point)
                key = self.key(recipe, read_fields(resolved.values), resolved.facts)
                if key not in kept:
                    kinds.setdefault(key, []).append({at: point[at] for at in scope})
            if kinds:
                found.append(Kinds(tuple(scope), list(kinds.values())))
        return found


def possible_points(whole: Product, scope: list[int]) -> Iterable[Point]:
    """One for each possible combination of these variables."""
    sizes = [whole.space.sizes[at] for at in scope]
    if prod(sizes) > MOST_COMBINATIONS:
        raise TooHard
    for values in product(*map(range, sizes)):
        point = [UNSET] * len(whole.names)
        for at, value in zip(scope, values, strict=True):
            point[at] = value
        if not whole.space.complete(point):
            yield point
