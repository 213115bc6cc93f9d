"""Which releases of torch a new matrix starts with, for a project that needs it."""

import re
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from ..catalog.entries import TorchRelease
from ..catalog.facts import Catalog
from ..runtime.host.toolkit import read_text
from ..runtime.plan.fields import TORCH
from ..runtime.plan.versions import Version, numbers
from ..runtime.runner.toolkits.components import can_be_fetched
from .pyproject import Project, parsed

_PLATFORM = "linux-amd64"
_IN_SETUP = re.compile(r"""(?m)^\s*(?:import|from) torch\b|["'](torch *(?:[<>=~!][^"';]*)?)["']""")
_USUAL_SPAN = 3  # releases, where the project names no oldest


class TorchAxes(NamedTuple):
    releases: list[Version]  # the oldest and the newest
    toolkits: list[Version]
    pythons: list[Version]


def allowed_by(root: Path, project: Project, python: str) -> SpecifierSet | None:
    """None if the project does not need torch."""
    texts = [*project.dependencies, *project.build_needs]
    texts += [text or TORCH for text in _IN_SETUP.findall(read_text(str(root / "setup.py")))]
    needs = [one for one in map(parsed, texts) if one and one.name.lower() == TORCH]
    # Of ranges for several Pythons, that of the newest. A variant is the row's to choose.
    machine = {
        "sys_platform": "linux",
        "platform_system": "Linux",
        "python_version": python,
        "python_full_version": f"{python}.0",
    }
    ranges = [
        re.sub(r"\+[\w.]+", "", str(one.specifier))
        for one in needs
        if not one.marker or one.marker.evaluate(machine)
    ]
    return SpecifierSet(",".join(ranges)) if ranges else None


def axes(catalog: Catalog, allowed: SpecifierSet, pythons: list[Version]) -> TorchAxes | None:
    """None if the catalog has no release for these Pythons that the project allows."""
    fitting = {
        name: release
        for name, release in catalog.torch.items()
        if _allowed_patches(name, release, allowed) and _pythons(release, pythons)
    }
    # What is not fully known could give a newcomer rows that do not exist.
    known = [name for name in fitting if not fitting[name].incomplete] or list(fitting)[:1]
    if not known:
        return None
    if "0" in allowed:
        known = known[-_USUAL_SPAN:]
    oldest = fitting[known[0]]
    newest = fitting[known[-1]]
    toolkits = _first_of_each_major(newest)
    if toolkits[0] not in _toolkits(oldest):
        toolkits = sorted({*toolkits, *filter(None, [oldest.pypi[_PLATFORM].ctk])})
    usable = {*_pythons(oldest, pythons), *_pythons(newest, pythons)}
    releases = {_as_written(name, fitting[name], allowed) for name in (known[0], known[-1])}
    return TorchAxes(sorted(releases), toolkits, sorted(usable))


def _allowed_patches(name: Version, release: TorchRelease, allowed: SpecifierSet) -> list[Version]:
    last = numbers(release.newest or f"{name}.0")[-1]
    return [Version(f"{name}.{patch}") for patch in range(last + 1) if f"{name}.{patch}" in allowed]


def _as_written(name: Version, release: TorchRelease, allowed: SpecifierSet) -> Version:
    """A minor means its newest patch."""
    patch = _allowed_patches(name, release, allowed)[-1]
    return name if patch == release.newest else patch


def _pythons(release: TorchRelease, wanted: list[Version]) -> list[Version]:
    return [python for python in wanted if python in release.pythons[_PLATFORM]]


def _toolkits(release: TorchRelease) -> list[Version]:
    """Those that can be fetched."""
    return sorted(one.ctk for one in release.variants if one.ctk and can_be_fetched(one.ctk, []))


def _first_of_each_major(release: TorchRelease) -> list[Version]:
    return sorted({ctk.major: ctk for ctk in reversed(_toolkits(release))}.values())
