"""The reusable workflow, the tiers' callers and the composite action."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined, Template

from ..config.model import Matrix, Workflow
from ..planning.routes import job_shape
from ..planning.settings import Step
from ..runtime.plan.fields import flag
from ..runtime.plan.model import MOST_ARTIFACTS, MOST_BUILD_NAMES, Plan
from ..runtime.plan.row import Row
from ..runtime.plan.selection import with_own_jobs
from ..runtime.records import Json
from .actions import PINS
from .yamltext import block, noted, scalar

ACTION_FOLDER = ".github/actions/cimatrix"
_LOCAL = "# zizmor: ignore[self-repository] Enterprise Server and older runners lack the $/ form"
_IMAGE = "# zizmor: ignore[unpinned-images] the matrix chooses the image, and may give its digest"
# GitHub's own expressions have braces, so the templates use angle brackets.
_JINJA = Environment(
    "<%",
    "%>",
    "<<",
    ">>",
    "<#",
    "#>",
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=StrictUndefined,
    optimized=False,
)


@cache
def _template(name: str) -> Template:
    return _JINJA.from_string(
        (files("cimatrix_templates") / f"{name}.yml.j2").read_text(encoding="utf-8")
    )


class WorkflowJob(NamedTuple):
    id: str
    noun: str  # row or build
    optional: bool
    builds: list[str]  # the jobs of builds that it waits for
    settings: str


def action(runtime: str, plan: Plan | None = None) -> str:
    """`runtime` is the runtime's folder, from the action's.

    A runner downloads every action that this one names, so for one plan it has only the steps that the plan can use.
    """
    return _template("action").render(
        pins=PINS,
        runtime=runtime,
        artifacts=MOST_ARTIFACTS,
        builds=min(len(plan.recipes), MOST_BUILD_NAMES) if plan else MOST_BUILD_NAMES,
        caches=plan is None or any(map(_may_fetch_on_github, (*plan.builds, *plan.rows))),
    )


def _may_fetch_on_github(row: Row) -> bool:
    return row.may_fetch and "self-hosted" not in row.labels


def reusable(plan: Plan, matrix: Matrix, workflow: Workflow, steps: list[Step]) -> str:
    jobs = [
        *_jobs(plan, matrix, workflow, with_own_jobs(plan.builds)),
        *_jobs(plan, matrix, workflow, plan.rows),
    ]
    required = ["plan", *(job.id for job in jobs if not job.optional)]
    uses = workflow.action or f"./{ACTION_FOLDER}"
    declared = {name: {"required": False} for name in plan.secrets}
    return _template("workflow").render(
        jobs=jobs,
        needs=", ".join(required),
        results=" ".join(f"{job}=${{{{ needs.{job}.result }}}}" for job in required),
        action=f"{uses} {_LOCAL}" if uses.startswith("./") else uses,
        checkout=f"      - uses: {PINS['actions/checkout']}\n        with:\n          persist-credentials: false",
        cpu=scalar(workflow.runs_on[0] if len(workflow.runs_on) == 1 else workflow.runs_on),
        declared_secrets=_if_set("secrets", declared, 4),
        secrets=_if_set("env", _secrets(plan), 8),
        before=block([_guarded(step) for step in steps if step.name.startswith("before")], 6),
        after=block([_guarded(step) for step in steps if step.name.startswith("after")], 6),
    )


def _jobs(
    plan: Plan, matrix: Matrix, workflow: Workflow, rows: Iterable[Row]
) -> Iterator[WorkflowJob]:
    members: dict[str, dict[str, list[Row]]] = {}  # by job and tier
    for row in rows:
        for tier in row.tiers:
            members.setdefault(row.job_in(tier), {}).setdefault(tier, []).append(row)
    for id, tiers in sorted(members.items()):
        tier, (row, *_) = next(iter(tiers.items()))
        optional = tier in row.optional_in
        builds = {
            build.job_in(tier)
            for tier, listed in tiers.items()
            for build in with_own_jobs(plan.builds_of(listed))
        }
        settings = _job_settings(matrix, workflow, row, optional)
        yield WorkflowJob(id, row.noun, optional, sorted(builds), settings)


def _if_set(key: str, value: Json, indent: int) -> str:
    return block({key: value}, indent) if value else ""


def _job_settings(matrix: Matrix, workflow: Workflow, row: Row, optional: bool) -> str:
    """From the end of its strategy on."""
    settings = job_shape(row.group, bool(row.labels), row.container)
    container = settings.get("container")
    if isinstance(container, dict):
        container["image"] = noted(container["image"], _IMAGE)
    own_limit = matrix.builds[row.build].timeout_minutes if row.build else None
    settings["timeout-minutes"] = own_limit or workflow.timeout_minutes
    if optional:
        settings["continue-on-error"] = True
    at_once = None if row.build else workflow.max_parallel
    return _if_set("max-parallel", at_once, 6) + block(settings, 4)


def _secrets(plan: Plan) -> dict[str, str]:
    return {name: f"${{{{ secrets.{name} }}}}" for name in plan.secrets}


def _guarded(step: Step) -> dict[str, Json]:
    if not step.conditional:
        return step.body
    written = step.body.get("if", True)
    own = flag(written) if isinstance(written, bool) else str(written)
    own = own.strip().removeprefix("${{").removesuffix("}}").strip()
    condition = f"contains(matrix.steps, '{step.name}')"
    if own != "true":
        condition += f" && ({own})"
    return step.body | {"if": condition}


def caller(plan: Plan, tier: str, on: Mapping[str, Json]) -> str:
    inputs = {"tier": tier, "where": "${{ inputs.where }}", "without": "${{ inputs.without }}"}
    call = block({"with": inputs}, 4) + _if_set("secrets", _secrets(plan), 4)
    return _template("tier").render(
        head=block({"name": f"cimatrix {tier}"}, 0) + "\non:\n" + block(on, 2),
        local=_LOCAL,
        call=call.rstrip("\n"),
    )
