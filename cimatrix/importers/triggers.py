"""The tier that a workflow's triggers make it."""

from typing import NamedTuple

from .expressions import Values, is_null, mapping

# Each event that can be carried over, with the tier that it stands for. The first names the tier.
_TIERS = {
    "pull_request": "pull-request",
    "merge_group": "pull-request",
    "schedule": "nightly",
    "push": "push",
    "release": "release",
    "workflow_run": "follow-up",
}
_PATHS = ("paths", "paths-ignore")


class Start(NamedTuple):
    tier: str = "pull-request"
    on: Values = {}  # empty where the tier's own default will do
    remarks: list[str] = []


def start_of(written: object) -> Start:
    events = mapping(written)
    if not events:
        names = written if isinstance(written, list) else [written]
        events = dict.fromkeys(str(name) for name in names if name)
    kept: Values = {event: _settings(events[event]) for event in _TIERS if event in events}
    lost = [event for event in events if event not in (*_TIERS, "workflow_dispatch")]
    remarks = [f"the trigger `{event}` is not carried over" for event in lost]
    if any(key in mapping(settings) for settings in events.values() for key in _PATHS):
        remarks.append(
            "the filter on paths is not carried over: it would leave the gate pending; use `changes.ignore`"
        )
    if kept:
        on = {} if kept == {"pull_request": {}} else kept
        return Start(_TIERS[next(iter(kept))], on, remarks)
    # A workflow that another one calls most often serves pull requests.
    if events and events.keys().isdisjoint({"workflow_call", "pull_request_target"}):
        return Start("by-hand", remarks=remarks)
    return Start(remarks=remarks)


def _settings(written: object) -> object:
    if isinstance(written, dict):
        return {key: value for key, value in written.items() if key not in _PATHS}
    return {} if is_null(written) else written
