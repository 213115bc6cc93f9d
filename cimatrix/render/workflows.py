"""The reusable workflow, the tiers' callers and the composite action."""

import json
import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from jinja2 import Environment, FileSystemBytecodeCache, FunctionLoader, StrictUndefined

from ..config.model import Matrix, Workflow
from ..config.nodes import typed
from ..planning.planner import Planned
from ..planning.routes import OF_THE_RUN, job_shape
from ..planning.settings import FILLED_IN_STEPS, Settings, Step
from ..planning.workflow import ONLY_FOR_ROWS, expression_of
from ..runtime.plan.model import FIRST_UV, MOST_ARTIFACTS, MOST_BUILD_NAMES, Forks, Plan
from ..runtime.plan.placeholders import RUN_ID, fill, names_in
from ..runtime.plan.row import Row
from ..runtime.plan.selection import HOSTED, with_own_jobs
from ..runtime.records import Json
from . import access
from .actions import PINS
from .yamltext import block, noted, scalar

ACTION_FOLDER = ".github/actions/cimatrix"
_LOCAL = "# zizmor: ignore[self-repository] Enterprise Server and older runners lack the $/ form"
_IMAGE = "# zizmor: ignore[unpinned-images] the matrix chooses the image, and may give its digest"
_FROM_A_FORK = (
    "github.event.pull_request && github.event.pull_request.head.repo.full_name"
    " != github.event.pull_request.base.repo.full_name"
)


def _text(name: str) -> str:
    # Not through importlib.resources, whose imports would add 2% to a render.
    return (pkgutil.get_data("cimatrix_templates", f"{name}.yml.j2") or b"").decode()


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
    loader=FunctionLoader(_text),
    bytecode_cache=FileSystemBytecodeCache(
        pattern="cimatrix-%s"
    ),  # compiling takes a twentieth of a render
)


class WorkflowJob(NamedTuple):
    id: str
    noun: str  # row or build
    optional: bool
    needs: list[str]  # the jobs of builds and of first rows that it waits for
    contained: bool  # it runs in a container
    settings: str


def action(runtime: str, plan: Plan | None = None) -> str:
    """`runtime` is the runtime's folder, from the action's.

    A runner downloads every action that this one names, so for one plan it has only the steps that the plan can use.
    """
    return _JINJA.get_template("action").render(
        pins=PINS,
        runtime=runtime,
        uv=FIRST_UV,
        tidy=_text("tidy").rstrip(),
        artifacts=MOST_ARTIFACTS,
        builds=min(len(plan.recipes), MOST_BUILD_NAMES) if plan else MOST_BUILD_NAMES,
        caches=plan is None or any(map(_may_fetch_on_github, (*plan.builds, *plan.rows))),
    )


def _may_fetch_on_github(row: Row) -> bool:
    return row.may_fetch and "self-hosted" not in row.labels


def reusable(planned: Planned, workflow: Workflow) -> str:
    plan = planned.plan
    matrix = planned.settings.matrix

    jobs = [
        *_jobs(plan, matrix, workflow, with_own_jobs(plan.builds)),
        *_jobs(plan, matrix, workflow, plan.rows),
    ]
    required = ["plan", *(job.id for job in jobs if not job.optional)]
    uses = workflow.action or f"./{ACTION_FOLDER}"

    # Every step is in the file, and may name only secrets that are declared.
    secrets = access.secrets_of(workflow, planned.settings.steps, [*plan.builds, *plan.rows])
    return _JINJA.get_template("workflow").render(
        jobs=jobs,
        needs=", ".join(required),
        results=" ".join(f"{job}=${{{{ needs.{job}.result }}}}" for job in required),
        action=f"{uses} {_LOCAL}" if uses.startswith("./") else uses,
        checkout=_checkout(workflow, without=()),
        light_checkout=_checkout(workflow, without=ONLY_FOR_ROWS),
        plan_checkout=_checkout(
            workflow, ONLY_FOR_ROWS, _history(workflow) if plan.can_narrow else {}
        ),
        narrows=plan.can_narrow,
        cpu=scalar(_cpu_runner(workflow)),
        declared_secrets=_if_set("secrets", access.declared(secrets), 4),
        secrets=_if_set("env", access.handed_on(plan.secrets), 8),
        tidy=_text("tidy").rstrip(),
        setup=_steps(planned.settings, "setup"),
        before=_steps(planned.settings, "before"),
        after=_steps(planned.settings, "after"),
    )


def _cpu_runner(workflow: Workflow) -> Json:
    """The plan and the gate run code of the pull request, so a fork's go to GitHub's runners."""
    labels = workflow.runs_on
    if Forks(workflow.forks) is Forks.ALLOW or all(map(HOSTED.fullmatch, labels)):
        labels = [fill(label, OF_THE_RUN) for label in labels]
        return labels[0] if len(labels) == 1 else labels
    own = "'" + json.dumps(labels).replace("'", "''") + "'"
    if RUN_ID in names_in(own):
        own = f"format({fill(own, {RUN_ID: '{0}'})}, github.run_id)"
    return f"${{{{ {_FROM_A_FORK} && 'ubuntu-24.04' || fromJSON({own}) }}}}"


def _history(workflow: Workflow) -> dict[str, Json]:
    """What it takes to tell the changed files. For the merge commit of a pull request, that is its parents."""
    depth = "${{ github.event_name == 'pull_request' && 2 || 0 }}"
    return {"fetch-depth": 0 if "ref" in workflow.checkout else depth, "filter": "blob:none"}


def _checkout(workflow: Workflow, without: tuple[str, ...], more: Mapping[str, Json] = {}) -> str:
    given = {key: typed(value) for key, value in workflow.checkout.items() if key not in without}
    inputs = block({"with": {"persist-credentials": False, **more, **given}}, 8)
    return f"      - uses: {PINS['actions/checkout']}\n{inputs.rstrip()}"


def _steps(settings: Settings, part: str) -> str:
    # The rows of a job share its steps, so a step reads the values from the job's matrix.
    values = dict(OF_THE_RUN)
    values |= {name: f"${{{{ matrix._placeholders['{name}'] }}}}" for name in settings.placeholders}
    chosen = [step for step in settings.steps if step.name.startswith(part)]
    return block([_filled(_guarded(step), values) for step in chosen], 6)


def _filled(step: dict[str, Json], values: Mapping[str, str]) -> dict[str, Json]:
    filled = dict(step)
    for key in FILLED_IN_STEPS:
        if isinstance(given := step.get(key), dict):
            filled[key] = {
                name: fill(value, values) if isinstance(value, str) else value
                for name, value in given.items()
            }
    return filled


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
        needs = {job for tier, listed in tiers.items() for job in _awaited(plan, tier, listed)}
        served = [one for listed in tiers.values() for one in listed]
        settings = _job_settings(matrix, workflow, served, optional)
        settings += _if_set("permissions", access.permissions_of(workflow, served), 4)
        yield WorkflowJob(id, row.noun, optional, sorted(needs), bool(row.container), settings)


def _awaited(plan: Plan, tier: str, rows: list[Row]) -> Iterator[str]:
    """The builds of the first rows too: where one fails, their job is only skipped."""
    first = plan.first_rows(tier) if tier in rows[0].later_in else []
    for row in (*with_own_jobs(plan.builds_of(rows + first)), *first):
        yield row.job_in(tier)


def _if_set(key: str, value: Json, indent: int) -> str:
    return block({key: value}, indent) if value else ""


def _job_settings(matrix: Matrix, workflow: Workflow, rows: list[Row], optional: bool) -> str:
    """From the end of its strategy on."""
    row = rows[0]
    settings = job_shape(row.group, bool(row.labels), row.container)
    container = settings.get("container")
    if isinstance(container, dict):
        container["image"] = noted(container["image"], _IMAGE)
    own_limit = matrix.builds[row.build].timeout_minutes if row.build else None
    settings["timeout-minutes"] = own_limit or workflow.timeout_minutes
    if any(one.timeout_minutes for one in rows):
        settings["timeout-minutes"] = (
            f"${{{{ matrix.timeout-minutes || {workflow.timeout_minutes} }}}}"
        )
    if optional:
        settings["continue-on-error"] = True
    at_once = None if row.build else workflow.max_parallel
    return _if_set("max-parallel", at_once, 6) + block(settings, 4)


def _guarded(step: Step) -> dict[str, Json]:
    if not step.conditional:
        return step.body
    own = expression_of(step.body.get("if", True))
    condition = f"contains(matrix.steps, '{step.name}')"
    if own != "true":
        condition += f" && ({own})"
    return step.body | {"if": condition}


def caller(planned: Planned, workflow: Workflow, tier: str) -> str:
    plan = planned.plan
    rows = plan.tier(tier)
    started = plan.builds_of(rows) + rows
    steps = [step for step in planned.settings.steps if any(map(step.is_for, started))]
    secrets = access.secrets_of(workflow, steps, started)
    # GitHub holds every job of the called workflow to these, whether it runs or not.
    permissions = access.permissions_of(workflow, (*plan.builds, *plan.rows))
    inputs = {"tier": tier, "where": "${{ inputs.where }}", "without": "${{ inputs.without }}"}
    written = planned.settings.matrix.tiers.get(tier)
    condition = expression_of(written.only_if) if written else ""
    call = _if_set("if", condition and f"${{{{ {condition} }}}}", 4)
    call += _if_set("permissions", permissions, 4) + block({"with": inputs}, 4)
    call += _if_set("secrets", access.handed_on(secrets), 4)
    on = _declaring(planned.triggers[tier], secrets)
    return _JINJA.get_template("tier").render(
        head=block({"name": f"cimatrix {tier}"}, 0) + "\non:\n" + block(on, 2),
        tier=tier,
        local=_LOCAL,
        call=call.rstrip("\n"),
    )


def _declaring(on: Mapping[str, Json], secrets: list[str]) -> Mapping[str, Json]:
    """A tier that another workflow calls gets its secrets from that one."""
    called = on.get("workflow_call")
    if not (isinstance(called, dict) and secrets):
        return on
    own = called.get("secrets") or {}
    return {**on, "workflow_call": called | {"secrets": access.declared(secrets) | own}}
