"""A source to its plan."""

from collections.abc import Callable
from typing import NamedTuple

from .. import __version__
from ..catalog import facts
from ..catalog.facts import Layer
from ..catalog.pins import components
from ..config.catalog import CatalogPatch
from ..config.model import Matrix
from ..config.nodes import Where
from ..config.reader import Source
from ..config.validate import validate
from ..runtime.plan.conditions import spelling
from ..runtime.plan.model import Forks, Plan, Strictness
from ..runtime.plan.row import Row
from ..runtime.plan.selection import shown_by_rows
from .builds.derive import derive
from .builds.recipes import Recipe, read_recipes
from .cover.keeping import Keeper
from .entries import Dropped
from .resolver import Resolver
from .rows import RowMaker
from .settings import Settings
from .tiers import Tiers
from .triggers import Events, triggers

_NEEDED = {"gpus": ("cc",), "drivers": ("cuda",), "jetpacks": ("ctk", "python", "gpus")}


class Planned(NamedTuple):
    plan: Plan
    settings: Settings
    resolver: Resolver
    tiers: Tiers
    recipes: list[Recipe]
    triggers: dict[str, Events]  # of each tier that gets a workflow

    @property
    def dropped(self) -> list[Dropped]:
        return [one for entry in self.tiers.all_entries() for one in entry.dropped]


def read_catalog(source: Source, where: Where, layers: list[Layer]) -> Layer:
    """A layer of facts, less any new entry that lacks what the verdicts need."""
    patch = validate(source, CatalogPatch, where)
    layer = patch.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)
    layer["gpus"] = {spelling("gpu", name): gpu for name, gpu in layer.get("gpus", {}).items()}
    for section, needed in _NEEDED.items():
        for name, entry in list(layer.get(section, {}).items()):
            lacking = [key for key in needed if not entry.get(key)]
            if lacking and not any(name in earlier.get(section, {}) for earlier in layers):
                message = f"the new entry '{name}' needs `{'`, `'.join(lacking)}`"
                source.error((*where, section, name), message, "add that to it", key=True)
                del layer[section][name]
    return layer


def _refuse_conda_without_rows(settings: Settings, rows: list[Row]) -> None:
    places: list[Where] = [
        ("install", index, "conda") for index, one in enumerate(settings.install) if one.conda
    ]
    if settings.pixi:
        places.append(("conda", "pixi"))
    if places and not settings.source.errors and not any(row.fields.is_conda for row in rows):
        message = "this is for conda rows, and there is none"
        settings.source.error(places[0], message, "give a row `toolkit: conda`", key=True)


def make_plan(
    source: Source,
    layers: list[Layer],
    inputs: list[str],
    digest: str,
    last_render: Callable[[], Plan | None] = lambda: None,
) -> Planned:
    """Raises all of the file's errors together."""
    matrix = validate(source, Matrix)
    catalog = facts.Catalog(
        [*layers, read_catalog(source, ("catalog",), layers)] if matrix.catalog else layers
    )
    settings = Settings(source, matrix, catalog)
    resolver = Resolver(settings)
    maker = RowMaker(settings)
    recipes = read_recipes(settings)
    covers = any(
        entry.cover or entry.budget for tier in matrix.tiers.values() for entry in tier.rows
    )
    tiers = Tiers(
        settings, resolver, maker, Keeper(resolver, recipes), last_render() if covers else None
    )
    rows = tiers.rows()
    builds: list[Row] = []
    if recipes:
        builds, rows = derive(resolver, maker, recipes, rows)
    _refuse_conda_without_rows(settings, rows)
    on = triggers(source, matrix, list(tiers.entries))
    source.raise_errors()
    workflow = matrix.workflow
    actions = [str(step.body.get("uses", "")) for step in settings.steps]
    if workflow:
        actions.append(workflow.action)
    plan = Plan(
        version=__version__,
        inputs=inputs,
        digest=digest,
        tiers=list(tiers.entries),
        custom=settings.packages,
        env=matrix.env,
        install=settings.install,
        verify=settings.verify,
        suites=settings.suites,
        skips=settings.skips,
        hotfixes=settings.hotfixes,
        never_run=Strictness(matrix.gate.never_run),
        gpu_use=Strictness(matrix.gate.gpu_use),
        allowed=matrix.gate.allow,
        forks=Forks(workflow.forks) if workflow else Forks.DENY,
        secrets=workflow.secrets if workflow else [],
        actions=sorted({action for action in actions if "@" in action}),
        pins=dict(sorted(maker.pins.items())),
        components=components(catalog),
        hardware=catalog.hardware,
        extras=settings.components,
        recipes={recipe.name: recipe.run for recipe in recipes},
        tier_env={name: tier.env for name, tier in matrix.tiers.items() if tier.env},
        in_steps=settings.placeholders_in_steps(),
        torch_index=settings.torch_index,
        channels=matrix.conda.channels if matrix.conda else [],
        ignored=matrix.changes.ignore if matrix.changes else [],
        covers=tiers.covers,
        builds=builds,
        rows=rows,
    )
    shown = shown_by_rows(plan)
    declared = {
        key: values for key, values in settings.words.declared().items() if values != shown[key]
    }
    return Planned(plan._replace(declared=declared), settings, resolver, tiers, recipes, on)
