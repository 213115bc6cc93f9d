"""A row's result file: written without secrets, and read with suspicion."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..report.output import without_logins
from ..verify.reports import OUTCOMES

FORMAT = 1
_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASS$|PASSPHRASE|CREDENTIAL|(?<!CACHE_)KEY($|_)|AUTH(?!OR_)|COOKIE|(^|_)PAT$", re.IGNORECASE
)
_SHORTEST_SECRET = 6


@dataclass
class Suite:
    problem: str  # why it is red; empty if it passed
    seconds: float
    tests: dict[str, list[str]]  # by outcome
    reasons: dict[str, str]


@dataclass
class Result:
    row: str
    plan: str  # the checksum of rows.json
    started: float
    without: list[str]
    status: str = "unfinished"  # or passed, failed, not-the-row
    verified: bool = False
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)  # those that decided the rules
    host: dict[str, Any] = field(default_factory=dict)
    ran_on: dict[str, str] = field(default_factory=dict)  # in short, for the gate's summary
    packages: dict[str, str] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)
    skips: dict[str, list[str]] = field(default_factory=dict)  # each with its selectors that found a test
    hotfixes: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    suites: dict[str, Suite] = field(default_factory=dict)


def write(result: Result, folder: Path, env: Mapping[str, str], secrets: Iterable[str]) -> None:
    hide = _hider(value for name, value in env.items() if name in secrets or _SECRET_NAME.search(name))
    # A reason is free text from the tests, so no variable's value at all is trusted in it.
    hide_any = _hider(value for name, value in env.items() if not name.startswith("CIMATRIX_"))
    data: dict[str, Any] = vars(result) | {"suites": {}}
    data |= {key: list(map(hide, data[key])) for key in ("problems", "remarks")}
    for name, suite in result.suites.items():
        data["suites"][name] = vars(suite) | {
            "tests": {outcome: list(map(hide, tests)) for outcome, tests in suite.tests.items()},
            "reasons": {hide(test): hide(hide_any(reason))[:200] for test, reason in suite.reasons.items()},
        }
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{result.row}.partial"
    partial.write_text(json.dumps({"format": FORMAT, **data}) + "\n", encoding="ascii")
    os.replace(partial, folder / f"{result.row}.json")


def _hider(values: Iterable[str]) -> Callable[[str], str]:
    """Replaces these values, as they stand and as pytest escapes them, and the password of any URL."""
    parts = {part for value in values for part in (value, *value.splitlines()) if len(part) >= _SHORTEST_SECRET}
    parts |= {part.encode("unicode_escape").decode() for part in parts}
    ordered = sorted(parts, key=len, reverse=True)

    def hide(text: str) -> str:
        for part in ordered:
            if part in text:
                text = text.replace(part, "***")
        return without_logins(text, "***@") if "://" in text else text

    return hide


def read(file: Path) -> Result | None:
    """None if the file is damaged in any way."""
    try:
        data = json.loads(file.read_bytes())
        if data.pop("format") != FORMAT or data.keys() != Result.__annotations__.keys():
            return None
        result = Result(**data | {"suites": {name: Suite(**suite) for name, suite in data["suites"].items()}})
        return result if _sound(result) else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _sound(result: Result) -> bool:
    suites = result.suites.values()
    lists = [result.without, result.problems, result.remarks, result.hotfixes, *result.skips.values()]
    lists += [tests for suite in suites for tests in suite.tests.values()]
    lists += [list(texts.values()) for texts in (result.facts, result.ran_on, *(suite.reasons for suite in suites))]
    lists.append([result.row, result.plan, result.status, *(suite.problem for suite in suites)])
    return (
        all(isinstance(texts, list) and set(map(type, texts)) <= {str} for texts in lists)
        and all(suite.tests.keys() <= set(OUTCOMES) for suite in suites)
        and all(
            type(number) in (int, float) and 0 <= number < 1e12 for number in (result.started, *result.seconds.values())
        )
        and isinstance(result.verified, bool)
    )
