"""Which build of torch a row gets, or why none was published for it."""

from collections.abc import Iterator
from typing import NamedTuple

from ..runtime.plan.fields import NONE, TORCH, Fields, ToolkitKind
from ..runtime.plan.row import Torch, TorchSource
from ..runtime.plan.versions import PythonVersion, Variant, Version, numbers
from .entries import TorchRelease
from .facts import Catalog
from .refusals import Refusal

_CPU = Variant.of(None)
_ON_THE_VARIANT = (TORCH, "ctk", "toolkit", "os", "arch")


class Wish(NamedTuple):
    """All that decides a row's torch."""

    release: Version
    ctk: Version | None  # the minor
    toolkit: ToolkitKind | None
    platform: str
    python: PythonVersion
    gpu: str


class Offer(NamedTuple):
    torch: Torch | None = None
    refusal: Refusal | None = None
    doubt: str = ""  # what the catalog cannot confirm


def wish_of(fields: Fields, release: Version) -> Wish:
    ctk = fields.ctk.minor if fields.ctk else None
    platform = f"{fields.built_on}-{fields.arch}"
    return Wish(release, ctk, fields.toolkit, platform, fields.python, fields.gpu)


def offer(catalog: Catalog, wish: Wish) -> Offer:
    found = _offer(catalog, wish)
    if found.refusal is None:
        return found
    return Offer(refusal=found.refusal._replace(help=_way_out(catalog, wish)))


def _offer(catalog: Catalog, wish: Wish) -> Offer:
    release = catalog.torch.get(wish.release.minor)
    if release is None:
        unknown = (
            f"torch {wish.release.minor} is not in the catalog, so this combination may not exist"
        )
        return Offer(_searching(_fitting(catalog, wish, None)), doubt=unknown)
    on_pypi = release.pypi.get(wish.platform)
    fitting = _fitting(catalog, wish, on_pypi)
    if not _has_python(release, wish):
        message = f"torch {wish.release} has no wheel for Python {wish.python} on {wish.platform}"
        return Offer(refusal=Refusal(message, (TORCH, "python", "os", "arch")))
    published = [one for one in fitting if _is_published(release, one, wish.platform)]
    if not published:
        return _unpublished(release, wish, fitting)
    variant = published[0]
    from_pypi = variant == on_pypi and wish.python not in release.index_pythons.get(
        wish.platform, ()
    )
    torch = Torch(TorchSource.PYPI if from_pypi else TorchSource.INDEX, [variant])
    if on_pypi is None:
        torch = _searching([variant])
    return _on_the_gpu(catalog, release, wish, torch)


def _searching(variants: list[Variant]) -> Torch:
    return Torch(TorchSource.EITHER if variants else TorchSource.PYPI, variants)


def _fitting(catalog: Catalog, wish: Wish, on_pypi: Variant | None) -> list[Variant]:
    """The variants that would do, the best first."""
    ctk = wish.ctk
    if ctk is None:
        if wish.gpu == NONE:
            return [_CPU]
        return [on_pypi] if on_pypi and on_pypi.ctk else []
    if wish.toolkit is ToolkitKind.WHEELS:
        return [Variant.of(ctk)]
    of_its_major = [one for one in catalog.toolkits if one.major == ctk.major]
    below = [Variant.of(one) for one in reversed(of_its_major) if one <= ctk]
    if wish.toolkit is not ToolkitKind.UNPINNED:
        return below
    every = below + [Variant.of(one) for one in of_its_major if one > ctk]
    return sorted(every, key=lambda one: one != on_pypi)


def _is_published(release: TorchRelease, variant: Variant, platform: str) -> bool:
    return variant == _CPU or platform in release.variants.get(variant, {})


def _has_python(release: TorchRelease, wish: Wish) -> bool:
    if wish.platform not in release.pythons:
        return True
    listed = release.pythons[wish.platform] + release.index_pythons.get(wish.platform, [])
    # An earlier patch release may have had a free-threaded build that the newest has dropped.
    earlier = release.newest and wish.release.minor != wish.release < release.newest
    return (wish.python.with_gil if earlier else wish.python) in listed


def _unpublished(release: TorchRelease, wish: Wish, fitting: list[Variant]) -> Offer:
    if wish.ctk is None and wish.platform not in release.pypi:
        return Offer(_searching([]), doubt=f"PyPI's torch {wish.release} may have no CUDA")
    if wish.ctk is None:
        message = (
            f"PyPI's torch {wish.release} for {wish.platform} has no CUDA, and the row has no ctk"
        )
        return Offer(refusal=Refusal(message, _ON_THE_VARIANT))
    what = f"CUDA {wish.ctk} on {wish.platform}"
    if release.incomplete:
        return Offer(
            _searching(fitting), doubt=f"torch {wish.release} is not known to exist for {what}"
        )
    built = [
        str(one.ctk) for one, platforms in release.variants.items() if wish.platform in platforms
    ]
    detail = f"There it exists for CUDA {', '.join(built)}." if built else ""
    message = f"torch {wish.release} was never published for {what}"
    return Offer(refusal=Refusal(message, _ON_THE_VARIANT, detail=detail))


def _on_the_gpu(catalog: Catalog, release: TorchRelease, wish: Wish, torch: Torch) -> Offer:
    variant = torch.variants[0]
    gpu = catalog.gpus.get(wish.gpu)
    cubins = release.variants.get(variant, {}).get(wish.platform)
    # Code for one compute capability also runs on the later ones of its major.
    if not (gpu and cubins) or any(cc.major == gpu.cc.major and cc <= gpu.cc for cc in cubins):
        return Offer(torch)
    name = f"torch {wish.release} for CUDA {variant.ctk}"
    if variant in release.guessed:
        return Offer(torch, doubt=f"{name} is not known to have code for the {gpu.label}")
    detail = (
        f"It has code for {', '.join(cubins)}; the {gpu.label} has compute capability {gpu.cc}."
    )
    message = f"{name} has no code for the {gpu.label}"
    return Offer(refusal=Refusal(message, _ON_THE_VARIANT, detail=detail))


def beyond_the_driver(torch: Torch, api: Version | None) -> Refusal | None:
    """For a row with no toolkit, whose driver nothing else has been held to."""
    ctk = torch.variants[0].ctk if torch.variants else None
    if not (ctk and api) or ctk.major <= api.major:
        return None
    message = f"PyPI's torch is built for CUDA {ctk}, which the row's driver cannot run"
    return Refusal(message, ("driver", *_ON_THE_VARIANT), "give the row a `ctk`")


def _way_out(catalog: Catalog, wish: Wish) -> str:
    """For each field, the nearest value that mends it alone. Failing that, the nearest change of several."""
    ways = [
        change
        for changes in _single_changes(catalog, wish)
        if (change := _first(catalog, wish, changes))
    ]
    if not ways and (change := _first(catalog, wish, _joint_changes(catalog, wish))):
        ways = [change]
    return f"use {', or '.join(ways)}" if ways else "use another platform or GPU, or `torch: none`"


def _first(catalog: Catalog, wish: Wish, changes: Iterator[Wish]) -> str:
    for changed in changes:
        found = _offer(catalog, changed)
        if found.torch and not found.doubt and _can_target(catalog, changed):
            pairs = zip(
                ("torch", "ctk", "python"), _versions(wish), _versions(changed), strict=True
            )
            return " with ".join(f"{field} {new}" for field, old, new in pairs if old != new)
    return ""


def _versions(wish: Wish) -> tuple[Version | None, ...]:
    return wish.release, wish.ctk, wish.python


def _can_target(catalog: Catalog, wish: Wish) -> bool:
    gpu = catalog.gpus.get(wish.gpu)
    least = catalog.hardware.least_cc.get(str(wish.ctk.major)) if wish.ctk else None
    return not (gpu and least) or gpu.cc >= least


def _single_changes(catalog: Catalog, wish: Wish) -> list[Iterator[Wish]]:
    toolkits = _nearest(list(catalog.toolkits), wish.ctk)
    releases = _nearest(list(catalog.torch), wish.release)
    pythons = map(PythonVersion, _nearest(list(catalog.pythons), wish.python))
    return [
        (wish._replace(ctk=one) for one in toolkits),
        (wish._replace(release=one) for one in releases),
        (wish._replace(python=one) for one in pythons),
    ]


def _joint_changes(catalog: Catalog, wish: Wish) -> Iterator[Wish]:
    for python in (wish.python, *map(PythonVersion, _nearest(list(catalog.pythons), wish.python))):
        for release in _nearest(list(catalog.torch), wish.release):
            for ctk in _nearest(list(catalog.toolkits), wish.ctk):
                yield wish._replace(release=release, ctk=ctk, python=python)


def _nearest(known: list[Version], wanted: Version | None) -> list[Version]:
    """Those of its major first, and of two equally near the newer."""
    newest_first = known[::-1]
    if wanted is None:
        return newest_first
    major, minor = numbers(wanted)[:2]
    return sorted(
        newest_first,
        key=lambda one: (
            one.major != major,
            abs((one.major - major) * 100 + numbers(one)[1] - minor),
        ),
    )
