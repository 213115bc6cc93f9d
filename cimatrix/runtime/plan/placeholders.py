"""`{field}` in runner labels, containers, variables and artifact names."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from ..report.errors import near_miss
from .facts import Facts
from .fields import FIELDS, NONE
from .versions import major, minor

DERIVED = {
    "driver_branch": "driver-branch",
    "ctk_major": "ctk",
    "ctk_minor": "ctk",
}  # each from this fact
BUILT_IN = (*FIELDS, "name", *DERIVED)
# A custom axis or a `vars` item may have one of these names, and then comes first.
UNDOTTED = {"python_nodot": "python", "ctk_nodot": "ctk"}
RUN_ID = "run_id"  # known only in a workflow

# A GitHub expression, an escaped name, or a name that does not follow a `$`.
_PATTERN = re.compile(r"\$\{\{.*?\}\}|\{\{([\w-]+)\}\}|(?<!\$)\{([\w-]+)\}", re.DOTALL)


def values_of(facts: Facts, custom: Iterable[str]) -> dict[str, str]:
    """Every built-in placeholder and custom axis, with the empty text for those that the row does not have."""
    values = {key: facts.text(key) for key in (*FIELDS, "name", *custom)}
    ctk = "" if values["ctk"] == NONE else values["ctk"]
    values["driver_branch"] = facts.text("driver-branch")
    values["ctk_major"] = major(ctk)
    values["ctk_minor"] = minor(ctk)
    values.setdefault("python_nodot", values["python"].replace(".", ""))
    values.setdefault("ctk_nodot", values["ctk_minor"].replace(".", ""))
    return values


def fill(text: str, values: Mapping[str, str]) -> str:
    def replace(found: re.Match[str]) -> str:
        return f"{{{found[1]}}}" if found[1] in values else values.get(found[2], found[0])

    return _PATTERN.sub(replace, text) if "{" in text else text


@cache
def names_in(text: str) -> list[str]:
    return [found[2] for found in _PATTERN.finditer(text) if found[2]]


def near_misses(text: str, known: list[str]) -> list[tuple[str, str]]:
    """Each name that is probably a mistyped placeholder, with the one it resembles."""
    found = []
    for name in names_in(text):
        if name not in known and (
            close := near_miss(name, known, 0.66 if len(name) == 3 else 0.75)
        ):
            found.append((name, close))
    return found
