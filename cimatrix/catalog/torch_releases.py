"""New releases of torch, from the names of its wheels on the package index and on PyTorch's own."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import requests
from pypi_simple import NoSuchProjectError, PyPISimple

from ..runtime.plan.versions import PythonVersion, Variant, Version, numbers
from .entries import TorchRelease
from .facts import Catalog

_WHEEL = re.compile(
    r"torch-([0-9]+\.[0-9]+\.[0-9]+)(?:\+\w+)?(?:-[0-9]\w*)?-cp3[0-9]+-cp3([0-9]+t?)-(.+)\.whl"
)
_PLATFORMS = {
    "linux-amd64": "linux.*x86_64",
    "linux-arm64": "linux.*aarch64",
    "windows-amd64": "win_amd64",
    "windows-arm64": "win_arm64",
}
_ABSENT = (403, 404)  # PyTorch's index answers 403 for a variant that it does not have


class TorchWheel(NamedTuple):
    version: Version
    python: PythonVersion
    platform: str


class TorchIndexes(NamedTuple):
    address: str  # of PyTorch's index, with `{variant}` in it
    variant_of: Callable[
        [TorchWheel], Variant | None
    ]  # a wheel on PyPI; None if that cannot be told


def wheels_on(index: str, session: requests.Session, timeout: float) -> list[TorchWheel]:
    page = PyPISimple(index, session=session).get_project_page("torch", timeout=timeout)
    names = (_WHEEL.fullmatch(one.filename) for one in page.packages if not one.is_yanked)
    return [
        TorchWheel(Version(name[1]), PythonVersion(f"3.{name[2]}"), platform)
        for name in filter(None, names)
        for platform, tag in _PLATFORMS.items()
        if re.search(tag, name[3])
    ]


def from_pypi(
    catalog: Catalog, wheels: list[TorchWheel], sources: TorchIndexes
) -> dict[Version, TorchRelease]:
    """The releases that came after the catalog's oldest, and that it lacks."""
    oldest = min(catalog.torch)
    new = {one.version.minor for one in wheels if one.version.minor > oldest} - catalog.torch.keys()
    return {
        name: _release([one for one in wheels if one.version.minor == name], sources)
        for name in sorted(new)
    }


def _release(wheels: list[TorchWheel], sources: TorchIndexes) -> TorchRelease:
    newest = max(one.version for one in wheels)
    examples = {
        one.platform: one
        for one in wheels
        if one.version == newest and not one.python.free_threaded
    }
    pypi = {
        platform: variant
        for platform, one in examples.items()
        if (variant := sources.variant_of(one))
    }
    variants: dict[Variant, dict[str, list[Version]]] = {}
    for platform, variant in pypi.items():
        if variant.ctk:
            variants.setdefault(variant, {})[platform] = []
    pythons = _pythons([one for one in wheels if one.version == newest])
    return TorchRelease(newest, pypi, pythons, variants=variants, incomplete=True)


def _pythons(wheels: list[TorchWheel]) -> dict[str, list[PythonVersion]]:
    found: dict[str, set[PythonVersion]] = {}
    for wheel in wheels:
        found.setdefault(wheel.platform, set()).add(wheel.python)
    return {
        platform: sorted(found[platform], key=lambda one: (numbers(one), one.free_threaded))
        for platform in sorted(found)
    }


def completed(
    releases: dict[Version, TorchRelease],
    toolkits: list[Version],
    sources: TorchIndexes,
    session: requests.Session,
    timeout: float,
) -> Iterator[tuple[Version, TorchRelease]]:
    """Those of these releases that PyTorch's index has, with all their variants."""

    def listed(variant: Variant) -> list[TorchWheel]:
        try:
            return wheels_on(sources.address.replace("{variant}", variant), session, timeout)
        except NoSuchProjectError:
            return []
        except requests.HTTPError as error:
            if error.response is not None and error.response.status_code in _ABSENT:
                return []
            raise

    variants = list(map(Variant.of, toolkits))
    with ThreadPoolExecutor(8) as pool:
        pages = dict(zip(variants, pool.map(listed, variants), strict=True))
    for name, release in releases.items():
        own = {
            variant: [one for one in page if one.version.minor == name]
            for variant, page in pages.items()
        }
        if any(own.values()):
            yield name, _with_variants(release, own)


def _with_variants(release: TorchRelease, pages: dict[Variant, list[TorchWheel]]) -> TorchRelease:
    variants = dict(release.variants)
    for variant, wheels in pages.items():
        if platforms := _pythons(wheels):
            variants[variant] = {platform: [] for platform in platforms} | variants.get(variant, {})
    every = [one for wheels in pages.values() for one in wheels]
    only_here = [one for one in every if one.python not in release.pythons.get(one.platform, ())]
    return release._replace(variants=variants, index_pythons=_pythons(only_here), incomplete=False)
