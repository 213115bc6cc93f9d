"""The ranges that hold a row to its toolkit."""

from itertools import pairwise

from ..runtime.plan.pins import BANNED
from ..runtime.plan.versions import major, minor, numbers
from .facts import Catalog

History = dict[str, tuple[str, str]]  # a component's lowest and highest pin in each toolkit minor, oldest first


def components(catalog: Catalog) -> list[str]:
    return sorted({name for toolkit in catalog.toolkits.values() for name in toolkit.get("pins", {})})


def for_major(catalog: Catalog, ctk: str) -> dict[str, str]:
    """Any toolkit of this major. The other majors' wheels have other names, so they are ruled out one by one."""
    own = _names_of_major(catalog, major(ctk))
    pins = dict.fromkeys(("cuda-toolkit", "cuda-bindings"), f"=={major(ctk)}.*")
    return pins | {name: BANNED for name in components(catalog) if name not in own}


def for_minor(catalog: Catalog, ctk: str) -> dict[str, str]:
    ctk, rest = minor(ctk), for_major(catalog, ctk)
    known = catalog.toolkits[ctk].get("pins", {})
    pins = {"cuda-toolkit": f"=={ctk}.*", "cuda-bindings": rest.pop("cuda-bindings")}
    # A component that a released minor lacks is left free: cuda-bindings needs cuFile on every 12.x.
    for name in sorted(
        known if catalog.toolkits[ctk].get("releases") else _names_of_major(catalog, major(ctk)) | set(known)
    ):
        history = {
            one: tuple(toolkit["pins"][name])
            for one, toolkit in catalog.toolkits.items()
            if name in toolkit.get("pins", {})
        }
        pins[name] = f">={history[ctk][0]},{_top(history, ctk)}" if name in known else _inferred(history, ctk)
    return pins | {name: spec for name, spec in rest.items() if name not in pins}


def _names_of_major(catalog: Catalog, wanted: str) -> set[str]:
    released = {name: toolkit for name, toolkit in catalog.toolkits.items() if toolkit.get("releases")}
    nearest = min(map(major, released), key=lambda one: abs(int(one) - int(wanted)))  # a new major keeps the names
    return {
        name
        for ctk, toolkit in catalog.toolkits.items()
        if major(ctk) in (wanted, nearest)
        for name in toolkit.get("pins", {})
    }


def _top(history: History, ctk: str) -> str:
    """Up to the next minor's lowest pin, which lets patch releases in."""
    highest = history[ctk][1]
    following = next((low for one, (low, _) in history.items() if numbers(one) > numbers(ctk)), None)
    if following is None:
        return f"<{_next(highest, 3 if _shares_minors(history) else 2)}"
    if numbers(following) <= numbers(highest):
        return f"<={highest}"
    return f"<{min(following, _next(ctk, 2), key=numbers) if minor(highest) == ctk else following}"


def _shares_minors(history: History) -> bool:
    """cuRAND is 10.4 in every 13.x, so only its third number can keep the next toolkit out."""
    return any(minor(earlier[1]) == minor(later[0]) for earlier, later in pairwise(history.values()))


def _next(version: str, size: int) -> str:
    *head, last = (numbers(version) + (0,) * size)[:size]
    return ".".join(map(str, (*head, last + 1)))


def _inferred(history: History, ctk: str) -> str:
    """For a minor with no known pins: its own number if the component carries it, else between its neighbours."""
    if all(minor(high) == one for one, (_, high) in history.items()):
        return f"=={ctk}.*"
    before = [f">{high}" for one, (_, high) in history.items() if numbers(one) < numbers(ctk)]
    after = [f"<{low}" for one, (low, _) in history.items() if numbers(one) > numbers(ctk)]
    return ",".join(before[-1:] + after[:1])
