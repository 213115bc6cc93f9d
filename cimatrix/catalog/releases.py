"""Toolkit releases and their pins, from the `cuda-toolkit` wheels on a package index."""

import email
import io
import zipfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version as Release
from pypi_simple import PyPISimple

from ..runtime.plan.versions import Version, minor, numbers
from .entries import Toolkit

_OLDEST = (11, 8)  # below it there is only a placeholder


def learn(
    known: dict[Version, Toolkit], index: str, session: requests.Session, timeout: float
) -> dict[Version, Toolkit]:
    """The releases and pins of each minor that has a release which `known` lacks."""
    packages = (
        PyPISimple(index, session=session)
        .get_project_page("cuda-toolkit", timeout=timeout)
        .packages
    )
    wheels = {
        one.version: one.url
        for one in packages
        if one.package_type == "wheel" and one.version and not one.is_yanked
    }
    by_minor: dict[Version, list[str]] = {}
    for version in sorted(wheels, key=Release):
        if numbers(version) >= _OLDEST:
            by_minor.setdefault(minor(version), []).append(version)
    if not by_minor:
        raise ValueError("it lists no release of cuda-toolkit")
    new = {
        name: releases
        for name, releases in by_minor.items()
        if not set(releases) <= set(known.get(name, Toolkit()).releases)
        and not all(Release(one).is_prerelease for one in releases)
    }

    def pins(version: str) -> dict[str, str]:
        # The wheel is 2 kB, and mirrors do not all serve its metadata apart.
        reply = session.get(wheels[version], timeout=timeout)
        reply.raise_for_status()
        return _pins_in(reply.content, version)

    with ThreadPoolExecutor(8) as pool:
        return {
            name: _summarise(releases, pool.map(pins, releases)) for name, releases in new.items()
        }


def _pins_in(wheel: bytes, version: str) -> dict[str, str]:
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        metadata = b"".join(
            archive.read(name)
            for name in archive.namelist()
            if name.endswith(".dist-info/METADATA")
        )
    pins = {}
    for requirement in map(
        Requirement, email.message_from_bytes(metadata).get_all("Requires-Dist", [])
    ):
        for bound in requirement.specifier:
            if bound.operator in ("==", ">=") and requirement.name.startswith("nvidia"):
                pins[str(canonicalize_name(requirement.name))] = Release(
                    bound.version.removesuffix(".*")
                ).base_version
    if not pins:
        raise ValueError(f"cuda-toolkit {version} pins no component")
    return pins


def _summarise(releases: list[str], pins: Iterable[dict[str, str]]) -> Toolkit:
    """A preview counts too, so that the minor before it ends below its builds."""
    seen: dict[str, list[Version]] = {}
    for release in pins:
        for name, version in release.items():
            seen.setdefault(name, []).append(Version(version))
    return Toolkit(
        releases=releases, pins={name: (min(seen[name]), max(seen[name])) for name in sorted(seen)}
    )
