"""Running the commands of the matrix."""

from subprocess import TimeoutExpired

from ..host.interpreter import inspect
from ..plan.model import Command
from ..report.errors import Diagnostic, Failure
from ..report.output import tell
from . import processes
from .job import Job


def run_commands(job: Job, phase: str, commands: list[Command]) -> Job:
    """Those that apply, until one fails."""
    for command in commands:
        applies = command.applies(job.facts)
        if applies is None:  # it asks about the packages
            applies = command.applies(
                job.facts._replace(packages=inspect(job.python, job.env()).packages)
            )
        status = 0
        if applies and command.conda:
            job, status = _install_from_conda(job, command)
        elif applies:
            status = run_command(job, phase, command)
        job = job.refused_for(job.compiler.differences())
        if job.failure:
            return job
        if status:
            message = f"the {phase} failed with status {status}"
            raise Failure(Diagnostic(message, None, command.text, "see its output above"))
    return job


def _install_from_conda(job: Job, command: Command) -> tuple[Job, int]:
    from .environments import conda

    job, argv = conda.adding(job, command)
    status = _run(job, "install", command, argv)
    return (job if status else conda.reactivated(job)), status


def run_command(job: Job, phase: str, command: Command) -> int:
    return _run(job, phase, command, processes.bash(command.run))


def _run(job: Job, phase: str, command: Command, argv: list[str]) -> int:
    tell(f"{phase}: {command.text}")
    try:
        ended = processes.run(
            argv, job.env(command), job.stored.root, None, command.timeout_minutes
        )
    except TimeoutExpired:
        message = f"the {phase} passed its limit of {command.timeout_minutes:g} minutes"
        raise Failure(
            Diagnostic(message, None, command.text, "raise its `timeout-minutes`")
        ) from None
    job.leftovers.after(ended.process)
    return ended.status
