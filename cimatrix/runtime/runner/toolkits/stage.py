"""The stage in which a row gets its toolkit."""

from pathlib import Path

from ...host.probe import is_jetson
from ...plan.versions import Version
from ...report.errors import NotTheRow
from ...report.output import tell
from ..job import Job
from .activation import ahead
from .choice import provide
from .components import can_be_fetched
from .protocol import Order


def with_toolkit(job: Job, ctk: Version) -> Job:
    on_a_jetson = job.host.jetson if job.host else is_jetson()
    may_fetch = job.row.may_fetch and not on_a_jetson
    order = Order(
        ctk.minor, job.plan.extras, bool(job.row.build), may_fetch, job.stored.root, job.scratch
    )
    try:
        toolkit = provide(order, {**job.base, **job.own_variables()}, job.base)
    except NotTheRow:
        could_fetch = may_fetch and can_be_fetched(order.ctk, order.components)
        if job.request.verify or order.compiles or could_fetch:
            raise
        return job  # --no-verify runs a row with whatever this machine has
    tell(f"toolkit: CUDA {order.ctk} in {toolkit.root}")
    job = job._replace(toolkit=toolkit.root, base={**job.base, **toolkit.paths})
    return job.adding(toolkit.names)


def with_wheels_first(job: Job) -> Job:
    """A `both` row is built on its toolkit and runs on wheels, so their libraries now go ahead of the toolkit's."""
    sites = map(Path, job.interpreter.survey.installed) if job.interpreter else ()
    folders = [folder for site in sites for folder in sorted(site.glob("nvidia/*/lib"))]
    if not (folders and "LD_LIBRARY_PATH" in job.base):
        return job
    path = ahead(folders, job.base["LD_LIBRARY_PATH"])
    return job._replace(base={**job.base, "LD_LIBRARY_PATH": path})
