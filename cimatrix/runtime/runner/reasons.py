"""Why a test was skipped, as far as that is safe to publish.

A reason can hold anything that the test had, a secret too, in any encoding. So only as much of it is kept as is
written in the source.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ..host.toolkit import read_text
from ..plan.model import Plan
from ..verify.reports import Ending, Reports

_LONGEST = 200
_OF_PYTEST = (
    "unconditional skip",
    "got empty parameter set",
    "every subtest was skipped",
    "all tests skipped by +SKIP option",
    "async def function and no async plugin installed",
)
_LEADS = re.compile(r"(could not import |\[NOTRUN\] |condition: )?")


class Reasons:
    def __init__(self, plan: Plan, root: Path, reports: Reports) -> None:
        self.root = root
        self.rules = [f"{rule.name}: {rule.reason}" for rule in plan.skips]
        self.reports = reports
        self.source = cache(lambda file: _plain(read_text(file)))
        self.shared = cache(self._shared)
        self.is_written = cache(self._is_written)

    def as_written(self, ending: Ending) -> str:
        files = (ending.file, str(self.root / ending.test.partition("::")[0]))
        whole = " ".join(ending.reason.split())[:_LONGEST]
        lead = next(_LEADS.finditer(whole))[0]
        reason = whole.removeprefix(lead)
        if self.is_written(reason, files):
            return whole
        kept = ""
        for word in re.finditer(r"\w+['\"]?", reason):
            if not self.is_written(reason[: word.end()], files):
                break
            kept = reason[: word.end()]
        return f"{lead}{kept} ...".strip()

    def _is_written(self, text: str, files: tuple[str, str]) -> bool:
        plain = _plain(text)
        return any(plain in self.source(file) for file in files) or plain in self.shared()

    def _shared(self) -> str:
        return "\n".join(
            [*map(_plain, (*self.rules, *_OF_PYTEST)), *map(self.source, set(self._helpers()))]
        )

    def _helpers(self) -> Iterator[str]:
        """Where marks are usually defined: conftest.py, and other modules for tests that hold none."""
        for run in self.reports.runs:
            for file in map(Path, run.modules.values()):
                if "test" in str(file.relative_to(self.root)) and not file.name.startswith("test_"):
                    yield str(file)


def _plain(text: str) -> str:
    """Without what differs between a text and its literal, which may be quoted in parts over several lines."""
    return " ".join(re.sub(r"[\\'\"]", "", text).split())
