"""What the runner needs of an environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from ...plan.row import Row


class CondaState(NamedTuple):
    """What it takes to add packages to a conda environment."""

    prefix: Path
    inactive: Mapping[str, str]  # the variables that each activation starts from
    packages: list[str]  # all that the row's commands have asked for


class Active(NamedTuple):
    python: str | None
    variables: Mapping[str, str]  # all of them, with the environment active
    conda: CondaState | None = None


class Unavailable(Exception):
    """Its argument is what the program that was tried said."""


class Environment(Protocol):
    def serves(self, row: Row, variables: Mapping[str, str]) -> bool:
        """Whether it is worth trying for this row on this host."""

    def provide(self, row: Row, folder: Path, variables: Mapping[str, str]) -> Active:
        """Make it in `folder` if it has to be made, or raise Unavailable."""
