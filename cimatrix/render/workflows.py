"""The reusable workflow, the tiers' callers and the composite action."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template

from ..config.model import Workflow
from ..planning.routes import job_shape
from ..planning.settings import Step
from ..runtime.plan.fields import flag
from ..runtime.plan.model import MOST_ARTIFACTS, Plan
from ..runtime.plan.row import Row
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


def action(runtime: str) -> str:
    """`runtime` is the runtime's folder, from the action's."""
    return _template("action").render(pins=PINS, runtime=runtime, artifacts=MOST_ARTIFACTS)


def reusable(plan: Plan, workflow: Workflow, steps: list[Step]) -> str:
    jobs = {
        row.job_in(tier): (row, tier in row.optional_in) for row in plan.rows for tier in row.tiers
    }
    required = ["plan", *sorted(job for job, (_, optional) in jobs.items() if not optional)]
    uses = workflow.action or f"./{ACTION_FOLDER}"
    declared = {name: {"required": False} for name in plan.secrets}
    return _template("workflow").render(
        jobs=[(job, _job_settings(workflow, *jobs[job])) for job in sorted(jobs)],
        needs=", ".join(required),
        results=" ".join(f"{job}=${{{{ needs.{job}.result }}}}" for job in required),
        action=f"{uses} {_LOCAL}" if uses.startswith("./") else uses,
        checkout=f"      - uses: {PINS['actions/checkout']}\n        with:\n          persist-credentials: false",
        cpu=scalar(workflow.runs_on[0] if len(workflow.runs_on) == 1 else workflow.runs_on),
        max_parallel=_if_set("max-parallel", workflow.max_parallel, 6),
        declared_secrets=_if_set("secrets", declared, 4),
        secrets=_if_set("env", _secrets(plan), 8),
        before=block([_guarded(step) for step in steps if step.name.startswith("before")], 6),
        after=block([_guarded(step) for step in steps if step.name.startswith("after")], 6),
    )


def _if_set(key: str, value: Json, indent: int) -> str:
    return block({key: value}, indent) if value else ""


def _job_settings(workflow: Workflow, row: Row, optional: bool) -> str:
    settings = job_shape(row.group, bool(row.labels), row.container)
    container = settings.get("container")
    if isinstance(container, dict):
        container["image"] = noted(container["image"], _IMAGE)
    settings["timeout-minutes"] = workflow.timeout_minutes
    if optional:
        settings["continue-on-error"] = True
    return block(settings, 4)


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
