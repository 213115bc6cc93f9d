"""Every rendered file, as its path from the repository's root and its text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from .. import runtime
from ..runtime.plan import store
from ..runtime.plan.model import Plan
from ..runtime.plan.pins import as_lines, pins_of
from ..runtime.report.document import Block, Heading, as_markdown
from ..runtime.report.errors import BadInput, Diagnostic, Place, count
from . import tables, workflows
from .workflows import ACTION_FOLDER, Workflow

MOST_WORKFLOW_BYTES = 500_000
WORKFLOW_FILE = ".github/workflows/cimatrix.yml"


def render(plan: Plan, workflow: Workflow | None, coverage: Iterable[Block]) -> dict[str, str]:
    texts = {row.constraints: row for row in plan.rows if row.constraints}
    files = {path: "\n".join(as_lines(pins_of(plan, row))) + "\n" for path, row in sorted(texts.items())}
    if workflow:
        files |= _workflows(plan, workflow)
    if not (workflow and workflow.action):
        files |= _action()
    marked = {path: f"# {store.marker(path)}\n{text}" for path, text in files.items()}
    readme = f"{store.FOLDER}/README.md"
    marked[readme] = f"<!-- {store.marker(readme)} -->\n\n" + as_markdown([*_readme(plan), *coverage])
    return marked | {store.PLAN_FILE: store.dump(plan)}  # last, so that it is stale until all the rest is written


def _workflows(plan: Plan, workflow: Workflow) -> dict[str, str]:
    text = workflows.reusable(plan, workflow)
    if len(text.encode()) > MOST_WORKFLOW_BYTES:
        message = f"the workflow would pass GitHub's limit of {MOST_WORKFLOW_BYTES:,} bytes"
        raise BadInput(
            Diagnostic(
                message,
                Place(plan.inputs[0]),
                "Each runner group and container setting has its own job, with all steps.",
                "use fewer, or move long steps to scripts",
            )
        )
    return {WORKFLOW_FILE: text} | {
        f".github/workflows/cimatrix-{tier}.yml": workflows.caller(plan, tier, on)
        for tier, on in workflow.triggers.items()
    }


def _action() -> dict[str, str]:
    home = Path(runtime.__file__).parent
    files = {f"{ACTION_FOLDER}/action.yml": workflows.action("runtime")}
    for name in sorted(file.relative_to(home).as_posix() for file in home.rglob("*.py")):
        files[f"{ACTION_FOLDER}/runtime/{name}"] = (home / name).read_text(encoding="utf-8")
    return files


def _readme(plan: Plan) -> Iterator[Block]:
    yield Heading("CI matrix", 1)
    yield (
        f"{count(len(plan.rows), 'row')}: "
        + ", ".join(f"{len(plan.tier(tier))} in {tier}" for tier in plan.tiers)
        + "."
    )
    for title, table in (
        ("Rows", tables.rows_table(plan.rows)),
        ("Limited rows", tables.notes_table(plan.rows)),
        ("Rules", tables.rules_table(plan)),
    ):
        if table.rows:
            yield Heading(title)
            yield table
