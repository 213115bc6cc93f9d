"""Which suites and rows a change needs."""

import re
from itertools import filterfalse
from typing import NamedTuple

from ..inject.cimatrix_paths import compile_paths
from ..plan.model import Command, Plan
from ..plan.row import Row
from ..plan.selection import suites_of
from ..plan.store import FOLDER
from ..report.errors import count, some

_RENDERED = (f"{FOLDER}/", ".github/workflows/cimatrix", ".github/actions/cimatrix/")


class Narrowing(NamedTuple):
    """The decision. With its defaults, everything runs."""

    why: str = ""  # empty for a run that could not have been narrowed
    left_out: list[str] = []  # suites
    all_ignored: bool = False  # so a row that has no suite at all is left out too

    @property
    def narrows(self) -> bool:
        return self.all_ignored or bool(self.left_out)

    def keeps(self, plan: Plan, row: Row, tier: str) -> bool:
        if not self.narrows:
            return True
        suites = suites_of(plan, row, tier)
        return not set(suites) <= set(self.left_out) if suites else not self.all_ignored


def everything(reason: str) -> Narrowing:
    return Narrowing(f"Everything runs, since {reason}.")


def for_files(plan: Plan, files: list[str]) -> Narrowing:
    if own := [file for file in files if file.startswith(_RENDERED) or file in plan.inputs]:
        return everything(f"{own[0]} has changed")
    ignored = compile_paths(plan.ignored)
    counting = list(filterfalse(ignored.match, files))
    claimed = compile_paths(path for suite in plan.suites for path in suite.paths)
    if unclaimed := next(filterfalse(claimed.match, counting), ""):
        return everything(f"no suite's paths claim {unclaimed}")
    left_out = [
        suite.name for suite in plan.suites if not _is_needed(suite, counting, files, ignored)
    ]
    return Narrowing(_reason(files, counting, left_out), left_out, not counting)


def _is_needed(
    suite: Command, counting: list[str], files: list[str], ignored: re.Pattern[str]
) -> bool:
    if not suite.paths:
        return bool(counting)
    exceptions = [path for path in suite.paths if _outranks(path, ignored)]
    if exceptions and any(map(compile_paths(exceptions).match, files)):
        return True
    return any(map(compile_paths(suite.paths).match, counting))


def _outranks(path: str, ignored: re.Pattern[str]) -> bool:
    """`ignore` takes files out of a suite's folder. It does not take those that the suite asks for by themselves."""
    folder = re.sub(r"^\./|(^|/)(\*\*/?)?$", "", path)
    is_a_folder = "*" not in folder and "?" not in folder
    return not is_a_folder or bool(ignored.match(folder) or ignored.match(f"{folder}/"))


def _reason(files: list[str], counting: list[str], left_out: list[str]) -> str:
    if not files:
        return "No file that git tracks has changed."
    if not counting:
        return f"Only ignored files have changed: {some(files, 3)}."
    changed = f"{count(len(counting), 'changed file')} ({some(counting, 3)})"
    if not left_out:
        return f"Every suite is needed for {changed}."
    return f"With {changed}, these suites are not needed: {some(left_out, 8)}."
