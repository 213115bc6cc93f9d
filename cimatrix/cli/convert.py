"""`import`."""

from argparse import Namespace
from pathlib import Path

from ..catalog.facts import Catalog, built_in
from ..config.reader import Source
from ..importers import compose, formats
from ..importers.spellings import Translator
from ..planning.planner import make_plan
from ..planning.trial import Trial
from ..planning.values import is_reserved
from ..runtime.report.errors import BadInput, Diagnostic, Place, count
from ..runtime.report.output import say

_LEFT = "Left to do: mend `install` and `test`, and move the job's other steps to `workflow`."


def convert(args: Namespace) -> int:
    source = Source.read(Path(args.source))
    layers = built_in()
    found = formats.choose(source, args.job)
    catalog = Catalog(layers)
    trial = Trial(catalog)
    imported = compose.compose(
        found,
        Translator(list(catalog.gpus), is_reserved),
        trial.judge,
        Path(args.source).name,
    )
    if not imported.rows:
        raise BadInput(
            Diagnostic(
                "no row can be carried over", Place(source.name), "\n".join(imported.remarks)
            )
        )
    plan = make_plan(Source("the imported matrix", imported.text), layers, [], "").plan
    print(imported.text, end="")
    tiers = ", ".join(f"{len(plan.tier(tier))} in {tier}" for tier in plan.tiers)
    say(
        "\n".join([f"imported {count(len(plan.rows), 'row')}: {tiers}", *imported.remarks, _LEFT]),
        aside=True,
    )
    return 0
