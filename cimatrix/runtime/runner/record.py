"""A job, however far it got, as its result."""

from ..gate.results import RanOn, Result, Status
from ..host.host import Host
from ..plan.rules import Decision
from ..report.errors import Cancelled, NotTheRow
from ..verify.python import remarks
from .job import Job


def result_of(job: Job, *, finished: bool) -> Result:
    decided = job.announced is not None
    decision = job.decision() if decided else Decision([], [])
    seen = [run.reports for run in job.suites.values()]
    return Result(
        row=job.row.id,
        plan=job.stored.checksum,
        started=job.started,
        without=job.request.without,
        status=_status(job, finished),
        verified=job.verified,
        problems=[one.message for one in job.failure.diagnostics] if job.failure else [],
        remarks=list(remarks(job.plan, job.row, job.facts.packages or {})),
        facts=_facts(job) if decided else {},
        host=job.host,
        ran_on=ran_on(job),
        packages=_cuda_packages(job),
        libraries={file: origin for reports in seen for file, origin in reports.libraries.items()},
        skips={
            rule.name: sorted(
                {selector for reports in seen for selector in reports.matched(rule.name)}
            )
            for rule in decision.skips
        },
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
    if job.host and job.host.model:  # the model that a row on any GPU met
        facts["gpu"] = job.host.model
    return facts


def _cuda_packages(job: Job) -> dict[str, str]:
    pinned = {name for name, _ in job.pins}
    packages = job.facts.packages or {}
    return {
        name: packages[name]
        for name in packages
        if name in pinned or "cuda" in name or "nvidia" in name
    }


def ran_on(job: Job) -> RanOn:
    found = RanOn()
    host = job.host
    if host and job.row.fields.has_gpu:
        found = found._replace(gpu=host.gpus[0].name if host.gpus else "none", driver=_driver(host))
    if host and job.row.fields.needs_headers:
        found = found._replace(headers=host.headers or "none")
    if job.interpreter:
        found = found._replace(
            python=job.interpreter.version, wheels=job.interpreter.wheels_minor or ""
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
