"""A row's id: readable, safe as a file name, and made of nothing but the row."""

import re
from collections.abc import Mapping
from functools import cache

from ..runtime.plan.conditions import FIELDS
from ..runtime.plan.store import digest
from ..runtime.plan.versions import minor

_LONGEST = 160


def row_id(fields: Mapping[str, str], name: str, env: Mapping[str, str]) -> str:
    gpu, gpus, driver = fields["gpu"], fields.get("gpus", "1"), fields.get("driver", "any")
    parts = [
        fields["os"],
        fields["arch"],
        f"py{fields['python']}",
        f"ctk{minor(fields['ctk'])}-{fields['toolkit']}" if "toolkit" in fields else "",
        {"any": "", "none": "cpu"}.get(gpu, gpu),
        f"x{gpus}" if gpus != "1" else "",
        f"r{driver}" if driver[0].isdigit() else driver if driver != "any" else "",
        f"jp{fields['jetpack']}" if "jetpack" in fields else "",
        "compat" if fields["compat"] == "true" else "",
        *sorted(_custom(axis, value) for axis, value in fields.items() if axis not in FIELDS),
    ]
    ending = name.lower() or (digest(*(text for item in sorted(env.items()) for text in item), size=6) if env else "")
    whole = "-".join(filter(None, parts))
    whole = whole if len(whole) <= _LONGEST else f"{whole[: _LONGEST - 9]}-{digest(whole, size=8)}"
    return f"{whole}-{ending}" if ending else whole


@cache
def _custom(axis: str, value: str) -> str:
    slug = re.sub(r"[^a-z0-9._-]+", "_", value.lower())[-24:].strip("._-")
    slug = slug if slug and slug == value.lower() else f"{slug[-12:]}_{digest(value, size=4)}".lstrip("._-")
    return axis.lower() + "_" * (not slug[0].isdigit() or axis[-1].isdigit()) + slug
