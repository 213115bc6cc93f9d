"""Finding `matrix.yml`, and planning it."""

import os
from pathlib import Path
from typing import NamedTuple

from .. import __version__
from ..catalog import facts
from ..catalog.facts import Layer
from ..config.reader import Source
from ..planning.planner import Planned, make_plan, read_catalog
from ..runtime.plan import store
from ..runtime.plan.model import Plan
from ..runtime.report.errors import BadInput, Diagnostic, Place


class Home(NamedTuple):
    file: Path
    root: Path

    @property
    def learned(self) -> Path:
        """The file that `update` writes."""
        return self.file.with_name(f"{self.file.stem}.catalog.json")


def find(given: str | None) -> Home:
    """The named file; else the one here; else the one that the repository was rendered from, or has at its root."""
    file = Path(given or store.DEFAULT_MATRIX)
    root = store.root_of(file)
    if not given and not file.exists():
        earlier = store.last_render(root)
        file = Path(
            os.path.relpath(root / (earlier.inputs[0] if earlier else store.DEFAULT_MATRIX))
        )
    if not file.is_file():
        raise BadInput(
            Diagnostic(
                "there is no such file",
                Place(file.as_posix()),
                help="`cimatrix init` writes one, and -f names another",
            )
        )
    return Home(file, root)


def catalog_layers(home: Home | None) -> list[Layer]:
    layers = facts.built_in()
    if home and home.learned.is_file():
        source = Source.read(home.learned)
        learned = read_catalog(source, (), layers)
        source.raise_errors()
        layers.append(facts.without_old_news(learned, layers))
    return layers


def planned(home: Home, *, fresh: bool = False) -> Planned:
    """Unless `fresh`, `cover` starts from the rows that were rendered last."""
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # looking for them is slow
    source = Source.read(home.file)
    inputs = [home.file, home.learned]
    paths = [
        (file.absolute().parent.resolve() / file.name).relative_to(home.root).as_posix()
        for file in inputs
    ]

    def last_render() -> Plan | None:
        plan = None if fresh else store.last_render(home.root)
        return plan if plan and plan.inputs[0] == paths[0] else None

    digest = store.digest_of_inputs(inputs)
    return make_plan(source, catalog_layers(home), paths, digest, last_render)


def quick_plan(home: Home) -> Plan:
    """The rendered plan if it is current, which spares loading the model."""
    plan = store.current(str(home.file))
    return plan if plan and plan.version == __version__ else planned(home).plan
