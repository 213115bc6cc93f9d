"""When each tier runs."""

from ..config.model import Matrix
from ..config.nodes import typed
from ..config.reader import Source
from ..runtime.records import Json
from ..runtime.report.errors import near_miss

Events = dict[str, Json]

NATURAL: dict[str, Events] = {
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
    "where": {
        "description": "Run only some rows, such as: gpu=l4 ctk=12.9",
        "type": "string",
        "default": "",
    },
    "without": {"description": "Rules to leave out, or all", "type": "string", "default": ""},
}


def triggers(source: Source, matrix: Matrix, tiers: list[str]) -> dict[str, Events]:
    found = {}
    for name in tiers:
        on = typed(matrix.tiers[name].on) if matrix.tiers else None
        if on is None or on is True:
            found[name] = _also_by_hand(NATURAL.get(name.lower().replace("_", "-"), {}))
        elif on is not False:
            found[name] = _also_by_hand(_events(source, name, on))
    return found


def _also_by_hand(events: Events) -> Events:
    found = dict(events)
    found.setdefault("workflow_dispatch", None)
    for event in found.keys() & {"workflow_dispatch", "workflow_call"}:
        settings = _mapping(found[event])
        found[event] = settings | {"inputs": _mapping(settings.get("inputs")) | _INPUTS}
    return found


def _mapping(value: Json) -> dict[str, Json]:
    return dict(value) if isinstance(value, dict) else {}


def _events(source: Source, tier: str, on: Json) -> Events:
    if not isinstance(on, dict):
        names = on if isinstance(on, list) else [on]
        on = dict.fromkeys(map(str, names))
    for event, settings in on.items():
        if fault := _fault(event, settings):
            source.error(("tiers", tier, "on", event), *fault, key=True)
            return {}
    return on


def _fault(event: str, settings: Json) -> tuple[str, str] | None:
    """A message and a way out."""
    close = None if event in (*_COMMON, *_OTHERS) else near_miss(event, _COMMON, 0.8)
    if event == "pull_request_target":
        return (
            "pull_request_target would run a fork's code with this repository's secrets",
            "use pull_request",
        )
    if close or not event.isidentifier():
        return f"GitHub has no event '{event}'", f"did you mean '{close or 'push'}'?"
    if not _fits(event, settings):
        return f"these are not the settings of '{event}'", "write them as in a GitHub workflow"
    return None


def _fits(event: str, settings: Json) -> bool:
    if event == "schedule":
        return isinstance(settings, list) and all(
            isinstance(item, dict) and "cron" in item for item in settings
        )
    if event in ("push", "pull_request") and isinstance(settings, dict):
        return settings.keys() <= {
            "types",
            *(key + ending for key in ("branches", "tags", "paths") for ending in ("", "-ignore")),
        }
    return settings is None or (
        isinstance(settings, dict) and isinstance(settings.get("inputs"), dict | None)
    )
