"""Naming a measured driver, GPU or Jetson release, from the catalog's tables."""

import re
from typing import Any, NamedTuple

from .versions import agrees, numbers

_BRANCH_STEP = 5


class Hardware(NamedTuple):
    branches: dict[str, str]  # driver branch to its API version
    gpus: dict[str, dict[str, Any]]
    l4t: dict[str, str]  # Jetson Linux release to its JetPack
    least_cc: dict[str, str]  # by toolkit major

    def branch_of(self, version: str) -> str:
        """The branch of a Linux or Windows driver version: Windows 537.13 is 535."""
        first, known = numbers(version)[0], sorted(map(int, self.branches))
        if not known[0] <= first < known[-1] + _BRANCH_STEP:
            return str(first - first % _BRANCH_STEP)
        return str(max(branch for branch in known if branch <= first))

    def branch_with(self, api: str) -> str | None:
        return next((branch for branch, its_api in self.branches.items() if its_api == api), None)

    def is_model(self, model: str, reported: str, cc: str) -> bool:
        """Whole words are compared, so an L40S is no L4."""
        gpu = self.gpus[model]
        return cc == gpu["cc"] if gpu.get("by-cc") else model in word_runs(reported)

    def model_of(self, reported: str, cc: str) -> str | None:
        return max((model for model in self.gpus if self.is_model(model, reported, cc)), key=len, default=None)

    def jetpack_of(self, l4t: str) -> str | None:
        return next((jetpack for release, jetpack in self.l4t.items() if agrees(l4t, release)), None)


def word_runs(text: str) -> set[str]:
    """Every run of neighbouring words, joined: `rtxpro6000` is one of `NVIDIA RTX PRO 6000`."""
    words = re.findall("[a-z0-9]+", text.lower())[:20]
    return {"".join(words[start:end]) for start in range(len(words)) for end in range(start + 1, len(words) + 1)}
