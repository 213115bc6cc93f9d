"""A job, however far it got, as its result."""

import os
import threading

from ..gate import codec
from ..gate.results import RanOn, Result, Status
from ..gate.secrets import without_secrets
from ..host.host import Host
from ..host.interpreter import wheels_minor
from ..plan.conditions import TIER
from ..plan.rules import Decision
from ..report.errors import Cancelled, NotTheRow
from ..verify import libraries
from .job import Job

_SAVING = threading.Lock()  # a checkpoint and an interrupt can come at once


def save(job: Job, *, finished: bool) -> None:
    if job.request.results:
        result = without_secrets(result_of(job, finished=finished), os.environ, _secret_names(job))
        with _SAVING:
            codec.write(result, job.request.results)


def _secret_names(job: Job) -> list[str]:
    of_container = job.row.container.env if job.row.container else {}
    filled = [name for name, value in of_container.items() if "secrets" in value.lower()]
    return [*job.plan.secrets, *filled]


def result_of(job: Job, *, finished: bool) -> Result:
    decided = job.announced is not None
    decision = job.decision() if decided else Decision([], [])
    seen = [run.observed.reports for run in job.suites.values()]
    return Result(
        row=job.row.id,
        plan=job.stored.checksum,
        commit=job.commit,
        command=job.request.command_digest(job.stored.root),
        attempt=int(os.environ.get("GITHUB_RUN_ATTEMPT") or 0),
        started=job.started,
        tier=job.request.tier if job.plan.differs_by_tier else "",
        without=job.request.without,
        left_out=job.left_out,
        status=_status(job, finished),
        verified=job.verified,
        problems=_problems(job),
        remarks=job.remarks,
        facts=_facts(job) if decided else {},
        host=job.host,
        ran_on=ran_on(job),
        packages=dict(job.facts.packages or {}),
        libraries={
            file: one.origin for reports in seen for file, one in libraries.loaded(reports).items()
        },
        skips={
            rule.name: sorted(
                {selector for reports in seen for selector in reports.matched(rule.name)}
            )
            for rule in decision.skips
        },
        builds={one.build: one.digest for one in job.taken},
        built=job.built,
        hotfixes=[rule.name for rule in decision.hotfixes],
        seconds=job.seconds,
        suites={name: run.suite for name, run in job.suites.items()},
    )


def _status(job: Job, finished: bool) -> Status:
    if isinstance(job.failure, NotTheRow):
        return Status.NOT_THE_ROW
    if job.failure and not isinstance(job.failure, Cancelled):
        return Status.FAILED
    return Status.PASSED if finished else Status.UNFINISHED


def _facts(job: Job) -> dict[str, str]:
    facts = {key: job.facts.text(key) for key, fact in job.facts.keys.items() if fact}
    facts.pop(TIER, None)
    if job.host and job.host.model:  # the model that a row on any GPU met
        facts["gpu"] = job.host.model
    return facts


def _problems(job: Job) -> list[str]:
    if isinstance(job.failure, Cancelled):
        return [
            f"suite {name}: {run.suite.problem}"
            for name, run in job.suites.items()
            if run.suite.problem
        ]
    return [one.message for one in job.failure.diagnostics] if job.failure else []


def ran_on(job: Job) -> RanOn:
    found = RanOn()
    host = job.host
    if host and job.row.fields.has_gpu:
        found = found._replace(gpu=host.gpus[0].name if host.gpus else "none", driver=_driver(host))
    if host and job.row.fields.needs_headers:
        found = found._replace(headers=host.headers or "none")
    if job.interpreter:
        found = found._replace(
            conda=job.interpreter.packages.get("cuda-version", ""),
            python=job.interpreter.survey.version,
            wheels=wheels_minor(job.interpreter.packages) or "",
        )
    return found


def _driver(host: Host) -> str:
    if not host.driver_cuda:
        return "none"
    name = (
        f"JetPack {host.jetpack}"
        if host.jetpack
        else host.driver or f"R{host.driver_branch or '?'}"
    )
    compat = ", compat" if host.compat else ""
    return f"{name} (API {host.driver_cuda}{compat})"
