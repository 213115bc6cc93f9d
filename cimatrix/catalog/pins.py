"""The ranges that hold a row to its toolkit."""

from itertools import pairwise

from ..runtime.plan.pins import BANNED
from ..runtime.plan.versions import Version, numbers
from .facts import Catalog

# A component's lowest and highest pin in each toolkit minor, oldest first.
History = dict[Version, tuple[Version, Version]]


def components(catalog: Catalog) -> list[str]:
    return sorted({name for toolkit in catalog.toolkits.values() for name in toolkit.pins})


def for_major(catalog: Catalog, major: int) -> dict[str, str]:
    """Any toolkit of this major. The other majors' wheels have other names, so they are ruled out one by one."""
    own = _names_of_major(catalog, major)
    pins = dict.fromkeys(("cuda-toolkit", "cuda-bindings"), f"=={major}.*")
    return pins | {name: BANNED for name in components(catalog) if name not in own}


def for_minor(catalog: Catalog, ctk: Version) -> dict[str, str]:
    toolkit = catalog.toolkits[ctk]
    rest = for_major(catalog, ctk.major)
    pins = {"cuda-toolkit": f"=={ctk}.*", "cuda-bindings": rest.pop("cuda-bindings")}
    # A component that a released minor lacks is left free: cuda-bindings needs cuFile on every 12.x.
    names = set(toolkit.pins)
    if not toolkit.releases:
        names |= _names_of_major(catalog, ctk.major)
    for name in sorted(names):
        history = {
            one: other.pins[name] for one, other in catalog.toolkits.items() if name in other.pins
        }
        pins[name] = (
            f">={history[ctk][0]},{_top(history, ctk)}"
            if ctk in history
            else _inferred(history, ctk)
        )
    return pins | {name: spec for name, spec in rest.items() if name not in pins}


def _names_of_major(catalog: Catalog, major: int) -> set[str]:
    released = [ctk.major for ctk, toolkit in catalog.toolkits.items() if toolkit.releases]
    nearest = min(released, key=lambda one: abs(one - major))  # a new major keeps the names
    return {
        name
        for ctk, toolkit in catalog.toolkits.items()
        if ctk.major in (major, nearest)
        for name in toolkit.pins
    }


def _top(history: History, ctk: Version) -> str:
    """Up to the next minor's lowest pin, which lets patch releases in."""
    highest = history[ctk][1]
    following = next((low for one, (low, _) in history.items() if one > ctk), None)
    if following is None:
        return f"<{_next(highest, 3 if _shares_minors(history) else 2)}"
    if following <= highest:
        return f"<={highest}"
    if highest.minor == ctk:
        return f"<{min(following, _next(ctk, 2))}"
    return f"<{following}"


def _shares_minors(history: History) -> bool:
    """cuRAND is 10.4 in every 13.x, so only its third number can keep the next toolkit out."""
    return any(earlier[1].minor == later[0].minor for earlier, later in pairwise(history.values()))


def _next(version: Version, size: int) -> Version:
    *head, last = (numbers(version) + (0,) * size)[:size]
    return Version(".".join(map(str, (*head, last + 1))))


def _inferred(history: History, ctk: Version) -> str:
    """For a minor with no known pins: its own number if the component carries it, else between its neighbours."""
    if all(high.minor == one for one, (_, high) in history.items()):
        return f"=={ctk}.*"
    before = [f">{high}" for one, (_, high) in history.items() if one < ctk]
    after = [f"<{low}" for one, (low, _) in history.items() if one > ctk]
    return ",".join(before[-1:] + after[:1])
