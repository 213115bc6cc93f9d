"""Naming a measured driver, GPU or Jetson release, from the catalog's tables."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..records import hyphenated
from .fields import Word
from .versions import Version, agrees, numbers

_BRANCH_STEP = 5
# A vGPU is named as its board, with letters for the board's variant and then a profile: A100DX-1-10C.
_VGPU = r"(?<=[0-9])(?:dx|x[mls]|[dxlp])(?=(?:-[0-9]+)+[a-z]{0,3}[0-9]?$)"
_OTHER_PRODUCTS = {"ti", "laptop", "embedded"}  # than the board of the same number
_FILLERS = {"sff", "generation", "blackwell", "super"}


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
    also: list[str] = []  # its other names


class Hardware(NamedTuple):
    branches: dict[Version, Version]  # driver branch to its API version
    gpus: dict[str, Board]
    l4t: dict[Version, Version]  # Jetson Linux release to its JetPack
    least_cc: dict[str, Version]  # by toolkit major
    last_drivers: dict[Version, Version] = {}  # by compute capability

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
        board = self.gpus[model]
        if board.by_cc:
            return cc == board.cc
        return not models_in(reported).isdisjoint([model, *board.also])

    def model_of(self, reported: str, cc: str) -> str | None:
        fitting = (model for model in self.gpus if self.is_model(model, reported, cc))
        return max(fitting, key=len, default=None)

    def last_driver_of(self, model: str, cc: Version) -> Version | None:
        """A board that the catalog does not name has one too."""
        return self.gpus[model].last_driver if model else self.last_drivers.get(cc)

    def is_discrete(self, cc: str) -> bool:
        """No Jetson module has the compute capability of a board."""
        return any(board.cc == cc and not board.jetson for board in self.gpus.values())

    def jetpack_of(self, l4t: Version) -> Version | None:
        """Of a patch release that is not listed, the minor of the one before it."""
        for release, jetpack in self.l4t.items():
            if agrees(l4t, release):
                return jetpack
        alike = sorted(release for release in self.l4t if release.minor == l4t.minor)
        earlier = [release for release in alike if release < l4t] or alike[:1]
        return self.l4t[earlier[-1]].minor if earlier else None


@cache
def models_in(reported: str) -> set[str]:
    """Every name that a catalog could have for this GPU: `rtxpro6000` is one for `NVIDIA RTX PRO 6000`.

    They are made of whole words, so an L40S is no L4.
    """
    text = reported.lower().replace("with max-q design", "laptop")
    text = re.sub(r"(?<=[0-9])(?=ti\b)", " ", text)
    found: set[str] = set()
    for spelling in (text, re.sub(_VGPU, "", text)):
        words = _words(spelling)
        plain = [word for word in words if word not in _FILLERS and not word.endswith("gb")]
        needed = _OTHER_PRODUCTS.intersection(words)
        found |= {"".join(run) for run in (*_runs(words), *_runs(plain)) if needed <= set(run)}
    return found


def word_runs(text: str) -> set[str]:
    """Every run of neighbouring words, joined."""
    return set(map("".join, _runs(_words(text))))


def _words(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", text.lower())[:20]


def _runs(words: list[str]) -> Iterator[list[str]]:
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            yield words[start:end]
