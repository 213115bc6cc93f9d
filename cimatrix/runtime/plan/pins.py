"""A row's pins: its toolkit's, its custom packages', and what its hot-fixes put in their place."""

from collections.abc import Iterable, Mapping

from .conditions import satisfies
from .fields import NONE, Fields
from .model import Plan, Rule
from .row import Row
from .versions import NUMERIC, numbers

Pins = list[tuple[str, str]]
BANNED = "<0"


def combine(
    toolkit: Mapping[str, str], packages: Mapping[str, str], hotfixes: Iterable[Rule]
) -> Pins:
    fixes = [pin for rule in hotfixes for pin in rule.constraints]
    own = {name: _exactly(version) for name, version in packages.items()}
    replaced = {
        name for name, _ in fixes
    } - own.keys()  # never a package that the row is named after
    return [
        (name, spec) for name, spec in {**toolkit, **own}.items() if name not in replaced
    ] + fixes


def _exactly(version: str) -> str:
    return (
        f"=={version}.*"
        if NUMERIC.fullmatch(version) and len(numbers(version)) < 3
        else f"=={version}"
    )


def custom_packages(custom: Mapping[str, str], fields: Fields) -> dict[str, str]:
    """The packages that the row's torch and custom axes stand for, with their versions."""
    return {custom[axis]: value for axis, value in fields.custom if custom[axis] and value != NONE}


def pins_of(plan: Plan, row: Row, without: Iterable[str] = ()) -> Pins:
    hotfixes = (
        rule for rule in plan.hotfixes if rule.name in row.hotfixes and rule.name not in without
    )
    return combine(plan.pins.get(row.pins, {}), custom_packages(plan.custom, row.fields), hotfixes)


def as_lines(pins: Pins) -> list[str]:
    return [name + spec for name, spec in pins]


def broken(pins: Pins, installed: Mapping[str, str]) -> Pins:
    return [
        (name, spec)
        for name, spec in pins
        if name in installed and not satisfies(installed[name], spec)
    ]
