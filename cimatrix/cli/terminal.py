"""Printing documents and lists of rows: in colour on a terminal, plain anywhere else."""

import json
import os
import sys
from collections.abc import Iterable, Mapping

from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from ..runtime.plan.fields import FIELDS
from ..runtime.plan.model import Plan
from ..runtime.plan.row import Row, Torch, TorchSource
from ..runtime.records import Json
from ..runtime.report.document import Block, Heading, Table, as_markdown, as_text, one_line
from ..runtime.report.output import say, without_logins

_STYLES = {
    "earliest": "magenta",
    "jetson": "green",
    "limited": "yellow",
    "optional": "dim",
    "MISSING": "bold red",
}


def width() -> int | None:
    """None where nothing limits a line."""
    columns = os.environ.get("COLUMNS", "")
    if columns.isdecimal():
        return int(columns)
    if sys.stdout.isatty():
        return os.get_terminal_size().columns or 80
    return None


def show(blocks: Iterable[Block], format: str = "table") -> None:
    if format == "markdown":
        say(as_markdown(blocks).rstrip("\n"))
    elif sys.stdout.isatty():
        _in_colour(blocks)
    else:
        say(as_text(blocks))


def _in_colour(blocks: Iterable[Block]) -> None:
    def text(cell: str) -> Text:
        styled = Text(one_line(cell))
        for word, style in _STYLES.items():
            styled.highlight_regex(rf"\b{word}\b", style)
        return styled

    console = Console(highlight=False, width=width())
    for index, block in enumerate(blocks):
        if index:
            console.print()
        if isinstance(block, Table):
            columns = (Column(Text(one_line(title)), overflow="fold") for title in block.header)
            grid = Grid(
                *columns,
                box=None,
                pad_edge=False,
                header_style="bold underline",
                show_header=any(block.header),
            )
            for line in block.rows:
                grid.add_row(*map(text, line))
            console.print(grid)
        else:
            console.print(Text(as_text([block]), "bold" if isinstance(block, Heading) else ""))


def show_json(items: Iterable[object]) -> None:
    """A list with one item a line."""
    lines = map(json.JSONEncoder(check_circular=False).encode, items)
    print("[" + ",".join(f"\n{line}" for line in lines) + "\n]")


def typed(texts: Mapping[str, str]) -> dict[str, Json]:
    """Versions stay strings."""
    values: dict[str, Json] = dict(texts)
    if "gpus" in texts:
        values["gpus"] = int(texts["gpus"])
    if "compat" in texts:
        values["compat"] = texts["compat"] == "true"
    return values


def as_json(plan: Plan, row: Row) -> dict[str, Json]:
    return {
        "id": row.id,
        "tiers": row.tiers,
        "builds": row.builds,
        "first": bool(row.first_in),
        **dict.fromkeys((*FIELDS, *plan.custom)),
        **row.fields.texts(),
        "gpus": row.fields.gpus,
        "compat": row.fields.compat,
        "name": row.name or None,
        "env": row.env,
        "optional": row.optional,
        "driver-branch": row.expected.known_branch,
        "runs-on": _runs_on(row),
        "constraints": row.constraints or None,
        "skips": row.skips,
        "hotfixes": row.hotfixes,
        "notes": row.notes,
    }


def build_as_json(plan: Plan, build: Row, rows: list[str]) -> dict[str, Json]:
    return {
        "id": build.id,
        "build": build.build,
        **as_json(plan, build),
        "runs-on": None if build.inline else _runs_on(build),
        "archs": build.archs,
        "rows": rows,
    }


def _runs_on(row: Row) -> Json:
    return {"group": row.group, "labels": row.labels} if row.group else row.runs_on


def torch_page(plan: Plan, torch: Torch) -> str:
    """The first that is asked; empty where PyTorch's index is not."""
    if torch.source in (TorchSource.PYPI, TorchSource.HOST) or not torch.variants:
        return ""
    return without_logins(plan.torch_page(torch.variants[0]))
