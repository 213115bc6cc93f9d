"""The reusable workflow, the tiers' callers and the composite action."""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined, Template

from ..runtime.plan.model import MOST_ARTIFACTS, Plan, job_shape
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


class Step(NamedTuple):
    name: str  # as in Row.steps
    conditional: bool
    body: dict[str, Any]


class Workflow(NamedTuple):
    action: str
    steps: list[Step]
    timeout_minutes: int
    max_parallel: int | None
    cpu: list[str]
    triggers: dict[str, dict[str, Any]]


@cache
def _template(name: str) -> Template:
    return _JINJA.from_string((files("cimatrix_templates") / f"{name}.yml.j2").read_text(encoding="utf-8"))


def action(runtime: str) -> str:
    """`runtime` is the runtime's folder, from the action's."""
    return _template("action").render(pins=PINS, runtime=runtime, artifacts=MOST_ARTIFACTS)


def reusable(plan: Plan, workflow: Workflow) -> str:
    jobs = {row.job_in(tier): (row, tier in row.optional_in) for row in plan.rows for tier in row.tiers}
    required = ["plan", *sorted(job for job, (_, optional) in jobs.items() if not optional)]
    uses = workflow.action or f"./{ACTION_FOLDER}"

    def settings(job: str) -> str:
        row, optional = jobs[job]
        shape = job_shape(row.group, bool(row.labels), row.container)
        if "container" in shape:
            shape["container"]["image"] = noted(shape["container"]["image"], _IMAGE)
        return block(
            shape | {"timeout-minutes": workflow.timeout_minutes} | ({"continue-on-error": True} if optional else {}), 4
        )

    def steps(part: str) -> str:
        return block([_guarded(step) for step in workflow.steps if step.name.startswith(part)], 6)

    return _template("workflow").render(
        jobs=[(job, settings(job)) for job in sorted(jobs)],
        needs=", ".join(required),
        results=" ".join(f"{job}=${{{{ needs.{job}.result }}}}" for job in required),
        action=f"{uses} {_LOCAL}" if uses.startswith("./") else uses,
        checkout=f"      - uses: {PINS['actions/checkout']}\n        with:\n          persist-credentials: false",
        cpu=scalar(workflow.cpu[0] if len(workflow.cpu) == 1 else workflow.cpu),
        max_parallel=block({"max-parallel": workflow.max_parallel} if workflow.max_parallel else {}, 6),
        declared_secrets=block(
            {"secrets": {name: {"required": False} for name in plan.secrets}} if plan.secrets else {}, 4
        ),
        secrets=block({"env": _secrets(plan)} if plan.secrets else {}, 8),
        before=steps("before"),
        after=steps("after"),
    )


def _secrets(plan: Plan) -> dict[str, str]:
    return {name: f"${{{{ secrets.{name} }}}}" for name in plan.secrets}


def _guarded(step: Step) -> dict[str, Any]:
    if not step.conditional:
        return step.body
    own = step.body.get("if", True)
    own = str(own).lower() if isinstance(own, bool) else str(own).strip().removeprefix("${{").removesuffix("}}").strip()
    return step.body | {"if": f"contains(matrix.steps, '{step.name}')" + f" && ({own})" * (own != "true")}


def caller(plan: Plan, tier: str, on: dict[str, Any]) -> str:
    call = {"with": {"tier": tier, "where": "${{ inputs.where }}", "without": "${{ inputs.without }}"}}
    return _template("tier").render(
        head=block({"name": f"cimatrix {tier}"}, 0) + "\non:\n" + block(on, 2),
        local=_LOCAL,
        call=block(call | ({"secrets": _secrets(plan)} if plan.secrets else {}), 4).rstrip("\n"),
    )
