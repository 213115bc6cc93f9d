"""What the runner needs of an environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from ...plan.row import Row


class Active(NamedTuple):
    python: str | None
    variables: Mapping[str, str]  # all of them, with the environment active


class Unavailable(Exception):
    """Its argument is what the program that was tried said."""


class Environment(Protocol):
    def serves(self, row: Row, variables: Mapping[str, str]) -> bool:
        """Whether it is worth trying for this row on this host."""

    def provide(self, row: Row, folder: Path, variables: Mapping[str, str]) -> Active:
        """Make it in `folder` if it has to be made, or raise Unavailable."""
