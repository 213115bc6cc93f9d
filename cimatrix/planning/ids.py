"""A row's id: readable, safe as a file name, and made of nothing but the row."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from ..runtime.plan.fields import ANY, NONE, Fields
from ..runtime.plan.store import digest

_LONGEST = 160


def row_id(fields: Fields, name: str, env: Mapping[str, str]) -> str:
    whole = _of_fields(fields)
    if name:
        return f"{whole}-{name.lower()}"
    if env:
        texts = (text for item in sorted(env.items()) for text in item)
        return f"{whole}-{digest(*texts, size=6)}"
    return whole


def build_id(name: str, key: Mapping[str, str]) -> str:
    """Only what it differs by, so that its artifact keeps its name when rows come and go."""
    rest = dict(key)
    parts = [name, rest.pop("os", ""), rest.pop("arch", "")]
    major = rest.pop("ctk-major", NONE)
    for field, prefix in (("python", "py"), ("ctk", "ctk"), ("jetpack", "jp")):
        value = rest.pop(field, major if field == "ctk" else NONE)
        if value != NONE:
            parts.append(prefix + value)
    return _shortened("-".join(filter(None, [*parts, *sorted(map(_custom, rest.items()))])))


def _shortened(whole: str) -> str:
    return whole if len(whole) <= _LONGEST else f"{whole[: _LONGEST - 9]}-{digest(whole, size=8)}"


@cache
def _of_fields(fields: Fields) -> str:
    whole = "-".join(
        [
            fields.platform,
            f"py{fields.python}",
            *_cuda(fields),
            *sorted(map(_custom, fields.custom)),
        ]
    )
    return _shortened(whole)


def _cuda(fields: Fields) -> Iterator[str]:
    if fields.ctk:
        yield f"ctk{fields.ctk.minor}-{fields.toolkit}"
    if not fields.has_gpu:
        yield "cpu"
    elif fields.gpu != ANY:
        yield fields.gpu
    if fields.gpus > 1:
        yield f"x{fields.gpus}"
    if fields.driver[:1].isdigit():
        yield f"r{fields.driver}"
    elif fields.driver not in ("", ANY):
        yield fields.driver
    if fields.jetpack:
        yield f"jp{fields.jetpack}"
    if fields.compat:
        yield "compat"


@cache
def _custom(item: tuple[str, str]) -> str:
    axis, value = item
    slug = re.sub(r"[^a-z0-9._-]+", "_", value.lower())[-24:].strip("._-")
    if not slug or slug != value.lower():  # something was lost, so two values could end up alike
        slug = f"{slug[-12:]}_{digest(value, size=4)}".lstrip("._-")
    if slug[0].isdigit() and not axis[-1].isdigit():
        return axis.lower() + slug
    return f"{axis.lower()}_{slug}"
