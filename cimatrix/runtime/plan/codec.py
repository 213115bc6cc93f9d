"""`rows.json`: the one place where a plan becomes JSON, and where JSON becomes a plan.

Rows can be thousands, so they have code of their own, and rows with equal values share one record.
"""

import json
from functools import cache
from typing import Any

from ..records import Json, decode, encode_record
from .facts import UNKNOWN, HostFacts
from .fields import EnvironmentKind, flag, read_fields
from .hardware import DriverDemand, Hold
from .model import Plan
from .row import Container, Row, StoredRows, Torch
from .versions import Version

FORMAT = 1
_AN_ITEM_A_LINE = ("install", "verify", "suites", "skips", "hotfixes", "builds", "rows")
_ROW_DEFAULTS = {name: Row._field_defaults.get(name) for name in Row._fields}


def body_of(plan: Plan) -> str:
    """The file from its second line on."""
    data = encode_record(plan._replace(builds=(), rows=()), sparse=True)
    if plan.builds:
        data["builds"] = list(map(_encode_row, plan.builds))
    data["rows"] = list(map(_encode_row, plan.rows))
    text = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
    parts = []
    for key, value in data.items():
        if key in _AN_ITEM_A_LINE and isinstance(value, list) and value:
            parts.append(f'"{key}": [\n' + ",\n".join(map(text, value)) + "\n]")
        else:
            parts.append(f'"{key}": {text(value)}')
    return ",\n".join(parts) + "\n}\n"


def _encode_row(row: Row) -> Json:
    named = zip(Row._fields, row, _ROW_DEFAULTS.values(), strict=True)
    data: dict[str, Any] = {name: value for name, value, default in named if value != default}
    data["fields"] = row.fields.texts()
    data["expected"] = {
        **row.expected.texts(),
        "free-threaded": flag(row.fields.python.free_threaded),
    }
    if row.driver:
        data["driver"] = {row.driver.hold: row.driver.value}
    if row.container:
        data["container"] = encode_record(row.container, sparse=True)
    if row.torch:
        data["torch"] = encode_record(row.torch, sparse=True)
    return data


def plan_of(body: bytes) -> Plan:
    """The checksum has vouched for the body, so its layout can be relied on."""
    before, _, rows = body.partition(b',\n"rows": [\n')
    settings, _, builds = before.partition(b',\n"builds": [\n')
    return decode(Plan, json.loads(b"{" + settings + b"}"))._replace(
        builds=_stored(builds.removesuffix(b"\n]")), rows=_stored(rows.removesuffix(b"\n]\n}\n"))
    )


def _stored(lines: bytes) -> StoredRows:
    return StoredRows(lines.split(b",\n") if lines else [], _decode_rows)


def _decode_rows(lines: list[bytes]) -> list[Row]:
    return list(map(_decode_row, json.loads(b"[" + b",".join(lines) + b"]")))


def _decode_row(data: dict[str, Any]) -> Row:
    data["fields"] = read_fields(data["fields"])
    data["expected"] = _expected(*data["expected"].items())
    if "driver" in data:
        data["driver"] = _demand(*data["driver"].popitem())
    if "container" in data:
        data["container"] = Container(**data["container"])
    if "torch" in data:
        data["torch"] = decode(Torch, data["torch"])
    if "environment" in data:
        data["environment"] = EnvironmentKind(data["environment"])
    return Row._make((_ROW_DEFAULTS | data).values())  # far quicker than by keywords


@cache
def _demand(hold: str, value: str) -> DriverDemand:
    return DriverDemand(Hold(hold), Version(value))


@cache
def _expected(*items: tuple[str, str | None]) -> HostFacts:
    facts: dict[str, Any] = {}
    for key, text in items:
        name = key.replace("-", "_")
        if text is None:
            facts[name] = UNKNOWN
        elif text in ("true", "false"):
            facts[name] = text == "true"
        else:
            facts[name] = Version(text)
    del facts["free_threaded"]  # the row's Python says it too
    return HostFacts(**facts)
