"""A row's pins: its toolkit's, its custom packages', and what its hot-fixes put in their place."""

from collections.abc import Iterable, Mapping

from .conditions import satisfies
from .model import Plan, Row, Rule
from .versions import NUMERIC, numbers

Pins = list[tuple[str, str]]
BANNED = "<0"


def combine(toolkit: Mapping[str, str], packages: Mapping[str, str], hotfixes: Iterable[Rule]) -> Pins:
    fixes = [(name, spec) for rule in hotfixes for name, spec in rule.constraints]
    own = {name: _exactly(version) for name, version in packages.items()}
    replaced = {name for name, _ in fixes}  # but never a package that the row is named after
    return [pin for pin in {**toolkit, **own}.items() if pin[0] in own or pin[0] not in replaced] + fixes


def _exactly(version: str) -> str:
    return f"=={version}.*" if NUMERIC.fullmatch(version) and len(numbers(version)) < 3 else f"=={version}"


def custom_packages(custom: Mapping[str, str], fields: Mapping[str, str]) -> dict[str, str]:
    return {package: fields[axis] for axis, package in custom.items() if package and axis in fields}


def pins_of(plan: Plan, row: Row, without: Iterable[str] = ()) -> Pins:
    hotfixes = (rule for rule in plan.hotfixes if rule.name in row.hotfixes and rule.name not in without)
    return combine(plan.pins.get(row.pins, {}), custom_packages(plan.custom, row.fields), hotfixes)


def as_lines(pins: Pins) -> list[str]:
    return [name + spec for name, spec in pins]


def broken(pins: Pins, installed: Mapping[str, str]) -> Pins:
    return [(name, spec) for name, spec in pins if name in installed and not satisfies(installed[name], spec)]


def runs_on_wheels(row: Row) -> bool:
    return row.fields.get("toolkit") in ("wheels", "both", "unpinned")
