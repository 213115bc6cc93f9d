"""What the command line and the action can ask for."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .plan.model import Forks, Plan


class TierRequest(NamedTuple):
    """For `plan` and `gate`."""

    tier: str  # may be empty where there is only one
    where: list[str]
    without: list[str]
    forks: Forks | None

    @property
    def partial(self) -> bool:
        return bool(self.where or self.without)

    def checked(self, plan: Plan) -> "TierRequest":
        """With the tier and each rule by its name."""
        return self._replace(tier=plan.tier_named(self.tier), without=plan.left_out(self.without))


class RowRequest(NamedTuple):
    """For `env`, `verify` and `run`."""

    row: str  # its id, or a part of it
    without: list[str]
    command: Sequence[
        str
    ] = ()  # to run in the current environment, in place of the install and the suites
    verify: bool = True
    results: Path | None = None
    venv: Path | None = None

    def checked(self, plan: Plan) -> "RowRequest":
        """With the row and each rule by its name."""
        return self._replace(row=plan.row(self.row).id, without=plan.left_out(self.without))
