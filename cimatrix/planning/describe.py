"""A condition in words."""

from ..runtime.plan.conditions import EXACTLY, LACKING, TIER, Condition, Wanted
from ..runtime.plan.fields import NONE


def describe(when: Condition, unless: Condition) -> str:
    text = _condition(when) or "always"
    return f"{text}, unless {_condition(unless)}" if unless else text


def _condition(condition: Condition) -> str:
    return "; or ".join(
        ", ".join(
            f"{'tier' if key == TIER else key} {_wanted(wanted)}" for key, wanted in one.items()
        )
        for one in condition
    )


def _wanted(wanted: Wanted) -> str:
    if isinstance(wanted, dict):
        return " and ".join(name + spec for name, spec in wanted.items())
    return " or ".join(one.removeprefix(EXACTLY).replace(LACKING, NONE) for one in wanted)
