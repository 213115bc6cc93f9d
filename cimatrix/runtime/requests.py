"""What the command line and the action can ask for."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .changes.git import Since
from .changes.narrowing import Narrowing
from .plan.model import Forks, Plan
from .plan.store import Stored, digest


def narrowing_of(stored: Stored, since: Since | None) -> Narrowing:
    if not (stored.plan.can_narrow and (since or "GITHUB_EVENT_NAME" in os.environ)):
        return Narrowing()
    from .changes.decision import decide

    return decide(stored, since)


class TierRequest(NamedTuple):
    """For `plan` and `gate`."""

    tier: str  # may be empty where there is only one
    where: list[str]
    without: list[str]
    forks: Forks | None
    # Without it, GitHub's event tells what changed. It is quoted so that only its users load it.
    since: "Since | None" = None
    narrowing: Narrowing | None = None  # where the plan has decided already

    @property
    def partial(self) -> bool:
        return bool(self.where or self.without)

    def checked(self, plan: Plan) -> "TierRequest":
        """With the tier and each rule by its name."""
        return self._replace(tier=plan.tier_named(self.tier), without=plan.left_out(self.without))

    def narrowed(self, stored: Stored) -> Narrowing:
        return self.narrowing or narrowing_of(stored, self.since)


class RowRequest(NamedTuple):
    """For `env`, `verify` and `run`."""

    row: str  # its id, or a part of it
    without: list[str]
    tier: str = ""  # that it runs in; by default its first
    # To run in the current environment, in place of the install and the suites.
    command: Sequence[str] = ()
    verify: bool = True
    results: Path | None = None
    venv: Path | None = None
    builds: Path | None = None  # where they are taken from, and where a build is put
    left_out: list[str] = []  # the suites that the change does not need
    within: str = ""  # of a build, the row whose run makes it

    def command_digest(self, root: Path) -> str:
        """What tells this command's result from another's for the same row."""
        if self.within:
            return digest(self.within, size=8)
        if not self.command:
            return ""
        folder = Path.cwd()
        inside = folder.relative_to(root) if folder.is_relative_to(root) else folder
        return digest(*map(os.fsencode, [str(inside), *self.command]), size=8)

    def checked(self, plan: Plan) -> "RowRequest":
        """With the row, the tier and each rule by its name."""
        row = plan.row(self.row)
        tier = plan.tier_named(self.tier or next(iter(row.tiers), plan.tiers[0]))
        return self._replace(row=row.id, tier=tier, without=plan.left_out(self.without))
