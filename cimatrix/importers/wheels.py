"""Telling a job that only builds wheels, and writing it as `builds`."""

import re
from collections.abc import Iterator

from ..config.nodes import texts_in
from ..config.writer import LABELS, flow
from ..runtime.plan.fields import BUILT_IN_FIELDS, NONE, TORCH, Word
from .expressions import Values

_BUILDS = re.compile(r"bdist_wheel|-m build\b|\buv build\b|\bpip3? wheel\b")
# Where in doubt, the job stays rows.
_TESTS = re.compile(r"(?i)(?<![a-z])(py|unit|c)?tests?(?![a-z]|\.pypi)|\b(tox|nox|make check)\b")
_OUT = '--out-dir "$CIMATRIX_OUT"'


class Builder(Word):
    CIBUILDWHEEL = "cibuildwheel"
    OTHER = "other"


def builder_of(job: Values) -> Builder | None:
    """None where its steps build no wheel, or run tests too."""
    parts = texts_in([job.get("steps"), job.get("env")])
    texts = (f"{where[-1]}\n{text}" for text, where in parts if where[-1] != "name")
    lines = (line for text in texts for line in text.splitlines())
    text = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
    if _TESTS.search(text):
        return None
    if Builder.CIBUILDWHEEL in text:
        return Builder.CIBUILDWHEEL
    return Builder.OTHER if _BUILDS.search(text) else None


def lines(builder: Builder, rows: list[dict[str, str]]) -> Iterator[str]:
    """`rows` are those of the jobs that build."""
    per = differs_by(rows)
    if builder is Builder.CIBUILDWHEEL:
        commands = ["uv pip install cibuildwheel", "cibuildwheel"]
    elif TORCH in per:
        commands = [
            "uv pip install setuptools numpy",
            f"uv build --wheel --no-build-isolation {_OUT}",
        ]
    else:
        commands = [f"uv build --wheel {_OUT}"]
    yield from ("\nbuilds:", "  wheel:", f"    per: {flow(per)}", "    run:")
    yield from (f"      - {command}" for command in commands)


def differs_by(rows: list[dict[str, str]]) -> list[str]:
    said = (key for row in rows for key, value in row.items() if value != NONE)
    kept = (key for key in said if key in ("ctk", TORCH) or key not in (*BUILT_IN_FIELDS, *LABELS))
    return list(dict.fromkeys(["python", *kept]))
