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
        status = run_command(job, phase, command) if applies else 0
        job = job.refused_for(job.compiler.differences())
        if job.failure:
            return job
        if status:
            message = f"the {phase} failed with status {status}"
            raise Failure(Diagnostic(message, None, command.run, "see its output above"))
    return job


def run_command(job: Job, phase: str, command: Command) -> int:
    tell(f"{phase}: {command.run.strip()}")
    argv = processes.bash(command.run)
    try:
        ended = processes.run(
            argv, job.env(command), job.stored.root, None, command.timeout_minutes
        )
    except TimeoutExpired:
        message = f"the {phase} passed its limit of {command.timeout_minutes:g} minutes"
        raise Failure(
            Diagnostic(message, None, command.run, "raise its `timeout-minutes`")
        ) from None
    job.leftovers.after(ended.process)
    return ended.status
