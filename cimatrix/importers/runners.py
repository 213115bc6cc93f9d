"""Carrying over where a workflow's jobs run."""

import re
from collections.abc import Iterator

from ..config.model import WrittenContainer
from ..config.nodes import texts_in
from ..config.writer import flow, key_order
from ..runtime.plan.versions import minor
from .expressions import Values, mapping

Runner = Values  # an item of `runners`, without its `when`
Served = list[tuple[dict[str, str], Runner]]  # each row's values, with its runner


def texts(value: object) -> list[str]:
    """Every text in a value that is not empty."""
    return [str(text) for text, _ in texts_in(value) if text]


def runner_of(settings: Values, hosted: list[str]) -> Runner:
    """Empty where the source does not say, or says it with an expression. `hosted` has the row's own labels."""
    runs_on = settings.get("runs-on") or hosted
    group = texts(mapping(runs_on).get("group"))[:1]
    labels = texts(runs_on.get("labels") if isinstance(runs_on, dict) else runs_on)
    if not (group or labels) or any("${{" in text or not text.strip() for text in group + labels):
        return {}
    runner: Runner = {"runs-on": labels[0] if len(labels) == 1 else labels}
    if group:
        runner["runs-on"] = {"group": group[0], "labels": labels} if labels else {"group": group[0]}
    if container := _container(settings.get("container")):
        runner["container"] = container
    return runner


def _container(written: object) -> Values:
    """Empty if there is none, or it would not work in the rendered workflow."""
    try:
        container = WrittenContainer.model_validate(mapping(written) or {"image": written})
    except ValueError:
        return {}
    kept = container.model_dump(exclude_defaults=True)
    return (
        {}
        if any(re.search(r"\$\{\{.*\b(inputs|needs|matrix)\.", text) for text in texts(kept))
        else kept
    )


def tells_apart(rows: Served, keys: list[str]) -> bool:
    written = {row.get("ctk") for row, _ in rows}
    seen: dict[tuple[str | None, ...], Runner] = {}
    for row, runner in rows:
        # A condition on 13.0.0 also holds for a row with 13.0.
        shorter = minor(row.get("ctk", ""))
        asked = row | {"ctk": shorter} if shorter in written else row
        if seen.setdefault(tuple(map(asked.get, keys)), runner) != runner:
            return False
    return True


def lines(rows: Served, has_builds: bool) -> Iterator[str]:
    """The `runners` list, with conditions on as few fields as it takes."""
    if not all(runner for _, runner in rows):
        yield "\n# The source's runners could not be read. Add a `runners` list, or `render` assumes labels."
        return
    keys = key_order(key for row, _ in rows for key in row)
    for key in reversed(keys):
        fewer = [other for other in keys if other != key]
        # Only a runner that asks for `gpu: none` serves a build.
        if tells_apart(rows, fewer) and not (has_builds and key == "gpu"):
            keys = fewer
    conditions = [({key: row[key] for key in keys if key in row}, runner) for row, runner in rows]
    # The first match wins, so a condition goes before any that says less.
    conditions.sort(key=lambda item: (-len(item[0]), -item[0].get("ctk", "").count(".")))
    yield "\nrunners:"
    items = ({"when": when, **runner} if when else runner for when, runner in conditions)
    yield from dict.fromkeys(f"  - {flow(item)}" for item in items)
