"""The pins of the actions in rendered files, and keeping those that Dependabot has moved on."""

import re
from collections.abc import Collection

from ..runtime.plan.versions import numbers

PINS = {
    name: f"{name}@{commit} # {tag}"
    for name, commit, tag in (
        ("actions/cache", "27d5ce7f107fe9357f9df03efb73ab90386fccae", "v5.0.5"),
        ("actions/checkout", "3d3c42e5aac5ba805825da76410c181273ba90b1", "v7.0.1"),
        ("actions/download-artifact", "3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c", "v8.0.1"),
        ("actions/upload-artifact", "043fb46d1a93c77aae656e7c1c64a875d1fc6a0a", "v7.0.1"),
        ("astral-sh/setup-uv", "20cfd1bf945f4377ade1205e4dbc17946fc9a30d", "v10.0.1"),
    )
}
_USES = re.compile(
    r"(?m)(?<= uses: )(?P<name>[\w.-]+/[\w./-]+)@(?P<ref>[\w./-]+)(?: # (?P<tag>v?[0-9][\w.-]*))?$"
)
_COMMIT = re.compile("[0-9a-f]{40}")


def keep_bumps(new: str, old: str, unchanged: Collection[str]) -> str:
    """`new`, with the pins of `old` that are newer. `unchanged` has the user's actions of the last render."""
    earlier: dict[str, list[re.Match[str]]] = {}
    for found in _USES.finditer(old):
        earlier.setdefault(found["name"], []).append(found)

    def pin(wanted: re.Match[str]) -> str:
        candidates = earlier.get(wanted["name"]) or [wanted]
        found = candidates.pop(0) if len(candidates) > 1 else candidates[0]
        may_move = wanted[0] in PINS.values() or wanted[0] in unchanged
        return found[0] if may_move and _is_bump(wanted, found) else wanted[0]

    return _USES.sub(pin, new)


def _is_bump(wanted: re.Match[str], found: re.Match[str]) -> bool:
    by_commit = bool(_COMMIT.fullmatch(wanted["ref"]))
    if by_commit != bool(_COMMIT.fullmatch(found["ref"])) or wanted["ref"] == found["ref"]:
        return False
    before, after = (
        numbers(((one["tag"] or "") if by_commit else one["ref"]).removeprefix("v"))
        for one in (wanted, found)
    )
    # A user's commit comes with no version to compare.
    return after > before if before else by_commit
