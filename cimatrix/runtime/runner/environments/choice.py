"""Choosing the kind of a row's environment."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...plan.row import Row
from ...report.errors import Diagnostic, NotTheRow
from ..job import Job
from .current import Current
from .protocol import Active, Environment, Unavailable
from .virtual import UvVenv, Venv

FRESH: list[Environment] = [UvVenv(), Venv()]


def fresh(job: Job, folder: Path) -> Active:
    kinds = FRESH
    if job.row.fields.is_conda:
        from .conda import Conda, Pixi

        kinds = [Pixi(job), Conda(job)]
    return _first(kinds, job.row, folder, job.base)


def current(row: Row, folder: Path, variables: Mapping[str, str], command: Sequence[str]) -> Active:
    return _first([Current(command)], row, folder, variables)


def _first(
    kinds: list[Environment], row: Row, folder: Path, variables: Mapping[str, str]
) -> Active:
    said = []
    for kind in kinds:
        try:
            if kind.serves(row, variables):
                return kind.provide(row, folder, variables)
        except Unavailable as error:
            said.append(str(error))
    python = row.fields.python
    message = f"no environment could be made with Python {python}"
    raise NotTheRow(
        Diagnostic(
            message, None, "\n".join(said), f"install Python {python}, or let uv download it"
        )
    )
