"""Naming a measured driver, GPU or Jetson release, from the catalog's tables."""

import re
from typing import NamedTuple

from ..records import hyphenated
from .fields import Word
from .versions import Version, agrees, numbers

_BRANCH_STEP = 5


class Hold(Word):
    VERSION = "version"
    BRANCH = "branch"
    LEAST = "least"  # this branch, or a newer one


class DriverDemand(NamedTuple):
    """The driver that a row's host is held to."""

    hold: Hold
    value: Version

    @property
    def is_exact(self) -> bool:
        return self.hold is not Hold.LEAST


@hyphenated
class Board(NamedTuple):
    """As much of a GPU as it takes to recognise one."""

    cc: Version
    by_cc: bool = False
    jetson: bool = False
    last_driver: Version | None = None


class Hardware(NamedTuple):
    branches: dict[Version, Version]  # driver branch to its API version
    gpus: dict[str, Board]
    l4t: dict[Version, Version]  # Jetson Linux release to its JetPack
    least_cc: dict[str, Version]  # by toolkit major

    def branch_of(self, version: str) -> Version:
        """The branch of a Linux or Windows driver version: Windows 537.13 is 535."""
        first = numbers(version)[0]
        known = sorted(self.branches)
        if not known[0].major <= first < known[-1].major + _BRANCH_STEP:
            return Version(first - first % _BRANCH_STEP)
        return max(branch for branch in known if branch.major <= first)

    def branch_with(self, api: Version) -> Version | None:
        return next((branch for branch, its_api in self.branches.items() if its_api == api), None)

    def is_model(self, model: str, reported: str, cc: str) -> bool:
        """Whole words are compared, so an L40S is no L4."""
        board = self.gpus[model]
        return cc == board.cc if board.by_cc else model in word_runs(reported)

    def model_of(self, reported: str, cc: str) -> str | None:
        fitting = (model for model in self.gpus if self.is_model(model, reported, cc))
        return max(fitting, key=len, default=None)

    def jetpack_of(self, l4t: Version) -> Version | None:
        return next(
            (jetpack for release, jetpack in self.l4t.items() if agrees(l4t, release)), None
        )


def word_runs(text: str) -> set[str]:
    """Every run of neighbouring words, joined: `rtxpro6000` is one of `NVIDIA RTX PRO 6000`."""
    words = re.findall("[a-z0-9]+", text.lower())[:20]
    return {
        "".join(words[start:end])
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
    }
