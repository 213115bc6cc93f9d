"""A source to its plan."""

from typing import Any, NamedTuple

from .. import __version__
from ..catalog import facts
from ..catalog.pins import components
from ..config.model import Matrix
from ..config.reader import Source, Where
from ..config.validate import validate
from ..runtime.plan.conditions import spelling
from ..runtime.plan.model import Forks, Plan, Strictness
from .entries import Dropped
from .resolver import Resolver
from .rows import RowMaker
from .settings import Settings
from .tiers import Tiers
from .triggers import triggers

_NEEDED = {"gpus": ("cc",), "drivers": ("cuda",), "jetpacks": ("ctk", "python", "gpus")}


class Planned(NamedTuple):
    plan: Plan
    settings: Settings
    resolver: Resolver
    tiers: Tiers
    triggers: dict[str, dict[str, Any]]  # of each tier that gets a workflow

    @property
    def dropped(self) -> list[Dropped]:
        return [one for entry in self.tiers.all_entries() for one in entry.dropped]


def read_catalog(source: Source, where: Where, layers: list[dict[str, Any]]) -> dict[str, Any]:
    """A layer of facts, less any new entry that lacks what the verdicts need."""
    from ..config.catalog import CatalogPatch

    layer = validate(source, CatalogPatch, where).model_dump(
        mode="json", by_alias=True, exclude_unset=True, exclude_none=True
    )
    layer["gpus"] = {spelling("gpu", name): gpu for name, gpu in layer.get("gpus", {}).items()}
    for section, needed in _NEEDED.items():
        for name, entry in list(layer.get(section, {}).items()):
            lacking = [key for key in needed if not entry.get(key)]
            if lacking and not any(name in earlier.get(section, {}) for earlier in layers):
                source.error(
                    (*where, section, name),
                    f"the new entry '{name}' needs `{'`, `'.join(lacking)}`",
                    "add that to it",
                    key=True,
                )
                del layer[section][name]
    return layer


def make_plan(source: Source, layers: list[dict[str, Any]], inputs: list[str], digest: str) -> Planned:
    """Raises all of the file's errors together."""
    matrix = validate(source, Matrix)
    catalog = facts.Catalog([*layers, read_catalog(source, ("catalog",), layers)] if matrix.catalog else layers)
    settings = Settings(source, matrix, catalog)
    resolver, maker = Resolver(settings), RowMaker(settings)
    tiers = Tiers(settings, resolver, maker)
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
        allowed=matrix.gate.allow,
        forks=Forks(workflow.forks) if workflow else Forks.DENY,
        secrets=workflow.secrets if workflow else [],
        actions=sorted({action for action in actions if "@" in action}),
        pins=dict(sorted(maker.pins.items())),
        components=components(catalog),
        hardware=catalog.hardware,
        rows=tiers.rows(),
    )
    return Planned(plan, settings, resolver, tiers, on)
