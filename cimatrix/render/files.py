"""Every rendered file, as its path from the repository's root and its text."""

import os
from collections.abc import Iterator

from .. import runtime
from ..config.model import Workflow
from ..planning.cover import coverage
from ..planning.planner import Planned
from ..runtime.plan import store
from ..runtime.plan.model import Plan
from ..runtime.plan.pins import as_lines, pins_of
from ..runtime.report.document import Block, Heading, as_markdown
from ..runtime.report.errors import BadInput, Diagnostic, Place, count
from . import disk, tables, workflows
from .workflows import ACTION_FOLDER

MOST_WORKFLOW_BYTES = 500_000
WORKFLOW_FILE = ".github/workflows/cimatrix.yml"


def render(planned: Planned) -> dict[str, str]:
    plan = planned.plan
    workflow = planned.settings.matrix.workflow
    examples = {row.constraints: row for row in (*plan.builds, *plan.rows) if row.constraints}
    files = {
        path: "\n".join(as_lines(pins_of(plan, examples[path]))) + "\n" for path in sorted(examples)
    }
    if workflow:
        files |= _workflows(planned, workflow)
    if not (workflow and workflow.action):
        files |= _action(plan)
    marked = {path: f"# {store.marker(path)}\n{text}" for path, text in files.items()}
    readme = f"{store.FOLDER}/README.md"
    marked[readme] = f"<!-- {store.marker(readme)} -->\n\n" + as_markdown(_readme(planned))
    return marked | {
        store.PLAN_FILE: store.dump(plan)
    }  # last, so that it is stale until all the rest is written


def _workflows(planned: Planned, workflow: Workflow) -> dict[str, str]:
    plan = planned.plan
    files = {WORKFLOW_FILE: workflows.reusable(planned, workflow)}
    if len(files[WORKFLOW_FILE].encode()) > MOST_WORKFLOW_BYTES:
        message = f"the workflow would pass GitHub's limit of {MOST_WORKFLOW_BYTES:,} bytes"
        detail = "Each runner group and container setting has its own job, with all steps."
        raise BadInput(
            Diagnostic(
                message, Place(plan.inputs[0]), detail, "use fewer, or move long steps to scripts"
            )
        )
    for tier in planned.triggers:
        files[f".github/workflows/cimatrix-{tier}.yml"] = workflows.caller(planned, workflow, tier)
    return files


def _action(plan: Plan) -> dict[str, str]:
    home = os.path.dirname(runtime.__file__)
    files = {f"{ACTION_FOLDER}/action.yml": workflows.action("runtime", plan)}
    for name in sorted(disk.files_under(home, ".py")):
        files[f"{ACTION_FOLDER}/runtime/{name}"] = disk.text_of(f"{home}/{name}")
    return files


def _readme(planned: Planned) -> Iterator[Block]:
    plan = planned.plan
    tiers = {tier: plan.tier(tier) for tier in plan.tiers}
    sizes = ", ".join(f"{len(rows)} in {tier}" for tier, rows in tiers.items())
    yield Heading("CI matrix", 1)
    yield f"{count(len(plan.rows), 'row')}: {sizes}."
    sections = {
        "Rows": tables.rows_table(plan.rows),
        "Builds": tables.builds_table(plan, plan.rows if plan.builds else []),
        "Limited rows": tables.notes_table(plan.rows),
        "Rules": tables.rules_table(plan),
    }
    for title, table in sections.items():
        if table.rows:
            yield Heading(title)
            yield table
    surveyor = coverage.Surveyor(planned)
    yield from coverage.blocks([surveyor.coverage(tier, rows) for tier, rows in tiers.items()])
