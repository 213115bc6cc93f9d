"""When each tier runs."""

from typing import Any

from ..config.model import Matrix
from ..config.reader import Source, typed
from ..runtime.report.errors import near_miss

_NATURAL: dict[str, dict[str, Any]] = {
    "pull-request": {"pull_request": None, "merge_group": None},
    "nightly": {"schedule": [{"cron": "17 3 * * *"}]},  # off the hour, when GitHub is busiest
}
_COMMON = (
    "push",
    "pull_request",
    "merge_group",
    "schedule",
    "workflow_dispatch",
    "workflow_run",
    "workflow_call",
    "release",
)
_OTHERS = (
    "pull_request_review",
    "pull_request_review_comment",
    "repository_dispatch",
    "create",
    "delete",
    "issues",
    "public",
)
_INPUTS = {
    "where": {"description": "Run only some rows, such as: gpu=l4 ctk=12.9", "type": "string", "default": ""},
    "without": {"description": "Rules to leave out, or all", "type": "string", "default": ""},
}


def triggers(source: Source, matrix: Matrix, tiers: list[str]) -> dict[str, dict[str, Any]]:
    found = {}
    for name in tiers:
        on = typed(matrix.tiers[name].on) if matrix.tiers else None
        if on is not False:
            events = (
                _NATURAL.get(name.lower().replace("_", "-"), {})
                if on is None or on is True
                else _events(source, name, on)
            )
            by_hand = events.get("workflow_dispatch") or {}
            found[name] = events | {"workflow_dispatch": by_hand | {"inputs": (by_hand.get("inputs") or {}) | _INPUTS}}
    return found


def _events(source: Source, tier: str, on: Any) -> dict[str, Any]:
    where = ("tiers", tier, "on")
    events = on if isinstance(on, dict) else dict.fromkeys(map(str, on if isinstance(on, list) else [on]))
    for event, settings in events.items():
        close = None if event in (*_COMMON, *_OTHERS) else near_miss(event, _COMMON, 0.8)
        if event == "pull_request_target":
            source.error(
                (*where, event),
                "pull_request_target would run a fork's code with this repository's secrets",
                "use pull_request",
                key=True,
            )
        elif close or not event.isidentifier():
            source.error(
                (*where, event), f"GitHub has no event '{event}'", f"did you mean '{close or 'push'}'?", key=True
            )
        elif not _fits(event, settings):
            source.error(
                (*where, event),
                f"these are not the settings of '{event}'",
                "write them as in a GitHub workflow",
                key=True,
            )
        else:
            continue
        return {}
    return events


def _fits(event: str, settings: Any) -> bool:
    if event == "schedule":
        return isinstance(settings, list) and all(isinstance(item, dict) and "cron" in item for item in settings)
    if event in ("push", "pull_request") and isinstance(settings, dict):
        return settings.keys() <= {
            "types",
            *(key + ending for key in ("branches", "tags", "paths") for ending in ("", "-ignore")),
        }
    return settings is None or (isinstance(settings, dict) and isinstance(settings.get("inputs"), dict | None))
