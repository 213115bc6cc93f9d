"""The environment variables of a row."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..host.toolkit import read_text
from ..inject import INJECT
from ..plan.conditions import TIER
from ..plan.facts import Facts
from ..plan.fields import FIELDS
from ..plan.model import Plan
from ..plan.pins import as_lines, pins_of
from ..plan.placeholders import values_of
from ..plan.row import Row, mentioning
from ..plan.rules import Decision, Setting, decide
from ..plan.store import PLAN_FILE, Stored, digest, stale
from ..requests import RowRequest
from . import caches, pipconfig

CONSTRAINT_VARIABLES = (
    "PIP_CONSTRAINT",
    "PIP_BUILD_CONSTRAINT",
    "UV_CONSTRAINT",
    "UV_BUILD_CONSTRAINT",
)


def variable_of(field: str) -> str:
    return f"CIMATRIX_{field.upper().replace('-', '_')}"


def constraints_file(
    stored: Stored, row: Row, without: list[str], scratch: Path | None, wheels: Sequence[str] = ()
) -> Path | None:
    """The row's rendered file, or a temporary one where `without` or built wheels change its pins."""
    lines = [*as_lines(pins_of(stored.plan, row, without)), *wheels]
    if not lines:
        return None
    if lines != as_lines(pins_of(stored.plan, row)):
        import tempfile

        file = Path(tempfile.mkdtemp(prefix="cimatrix-", dir=scratch), "constraints.txt")
        file.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return file
    rendered = stored.root / row.constraints
    found = read_text(str(rendered)).removeprefix("\ufeff").splitlines()
    if [line for line in found if line and not line.startswith("#")] != lines:
        raise stale("is missing or was edited", stored.plan.inputs[0], row.constraints)
    return rendered


def inherited(stored: Stored) -> dict[str, str]:
    """This process's variables, less what an earlier `env` added, so that nothing applies twice or lingers."""
    env = dict(os.environ)
    env.pop("CIMATRIX_REPORTS", None)  # of a run whose tests started this one
    env.pop("CIMATRIX__TESTING", None)
    id = env.get("CIMATRIX_ROW")
    earlier = id and next((row for row in mentioning(stored.plan.rows, id) if row.id == id), None)
    if not earlier:
        return env
    for rule in reversed(stored.plan.hotfixes):
        if rule.name in env.get("CIMATRIX_HOTFIXES", "").split(","):
            for name, added in stored.plan.filled(rule.append, earlier.facts(), earlier).items():
                before, found, after = (_separator(name) + env.get(name, "")).rpartition(
                    _separator(name) + added
                )
                _restore(env, name, (before + after)[1:] if found else env.get(name, ""))
            for name, value in stored.plan.filled(rule.env, earlier.facts(), earlier).items():
                _restore(env, name, "" if env.get(name) == value else env.get(name, ""))
    for name in caches.NAMES:
        _restore(env, name, caches.shared(env.get(name, "")))
    for name in CONSTRAINT_VARIABLES:
        others = [
            item for item in env.get(name, "").split() if item != env.get("CIMATRIX_CONSTRAINTS")
        ]
        _restore(env, name, " ".join(others))
    return env


def _restore(env: dict[str, str], name: str, value: str) -> None:
    if value:
        env[name] = value
    else:
        env.pop(name, None)


def _separator(name: str) -> str:
    return os.pathsep if name.endswith("PATH") else " "


def _joined(separator: str, *parts: str) -> str:
    return separator.join(filter(None, parts))


def planned(stored: Stored, row: Row, request: RowRequest, wheels: Sequence[str]) -> dict[str, str]:
    """What `env` sets: the row's variables by the planned facts, and the undoing of an earlier row's."""
    base = inherited(stored)
    without = request.without
    facts = row.facts().with_key(TIER, request.tier)
    decision = decide(stored.plan, row, facts, without)
    undone = {
        name: base.get(name, "") for name, value in os.environ.items() if base.get(name) != value
    }
    constraints = constraints_file(stored, row, without, None, wheels)
    own = for_row(stored, row, facts, decision, constraints, base)
    return undone | own | build_caches(stored, row, facts, without, base)


def build_caches(
    stored: Stored, row: Row, facts: Facts, without: list[str], base: Mapping[str, str]
) -> dict[str, str]:
    """Named after all that the row does to a build."""
    plan = stored.plan
    settings = _set_by_the_matrix(plan, row, facts, decide(plan, row, facts, without), {})
    inputs = [
        *as_lines(pins_of(plan, row, without)),
        *(f"{name}={value}" for name, value, _ in settings),
    ]
    if row.fields.toolkit:
        inputs += [row.fields.toolkit, *row.archs]
    if not inputs:
        return {}
    current = {**base, **{name: value for name, value, _ in settings}}
    return caches.variables(digest(row.fields.python, *inputs, size=16), stored.root, current)


def _set_by_the_matrix(
    plan: Plan, row: Row | None, facts: Facts, decision: Decision, own: Mapping[str, str]
) -> list[Setting]:
    """What is set, and then what is appended."""
    texts = plan.filled({**plan.env_of(row, facts), **own}, facts, row)
    settings = {name: Setting(name, value, "the row") for name, value in texts.items()}
    appended = []
    for rule in decision.hotfixes:
        origin = f"hot-fix {rule.name}"
        settings |= {
            name: Setting(name, value, origin)
            for name, value in plan.filled(rule.env, facts, row).items()
        }
        appended += [
            Setting(name, value, origin)
            for name, value in plan.filled(rule.append, facts, row).items()
        ]
    return [*settings.values(), *appended]


def promised(
    plan: Plan, row: Row, facts: Facts, decision: Decision, own: Mapping[str, str]
) -> list[Setting]:
    """What must reach the tests."""
    skips = Setting("CIMATRIX_SKIPS", ",".join(rule.name for rule in decision.skips), "the row")
    settings = _set_by_the_matrix(plan, row, facts, decision, own)
    return [Setting("CIMATRIX_ROW", row.id, "the row"), skips, *settings]


def for_row(
    stored: Stored,
    row: Row | None,
    facts: Facts,
    decision: Decision,
    constraints: Path | None,
    base: Mapping[str, str],
    own: Mapping[str, str] = {},
) -> dict[str, str]:
    """What to set on top of `base`. `own` is one command's `env`."""
    plan = stored.plan
    env = _identity(stored, row, facts, decision)
    env |= plan.filled({**plan.env_of(row, facts), **own}, facts, row)
    for rule in decision.hotfixes:
        env |= plan.filled(rule.env, facts, row)
    for rule in decision.hotfixes:
        for name, added in plan.filled(rule.append, facts, row).items():
            env[name] = _joined(_separator(name), env.get(name, base.get(name, "")), added)
    current = {**base, **env}
    env |= _plugin(current)
    if constraints:
        env |= _binding(constraints, current)
    return env


def _identity(stored: Stored, row: Row | None, facts: Facts, decision: Decision) -> dict[str, str]:
    custom = list(stored.plan.custom)
    values = values_of(facts, custom)
    fields = (*FIELDS, *custom, "name", "ctk_major", "ctk_minor", "driver_branch")
    return {
        "CIMATRIX_ROW": row.id if row else "",
        **{variable_of(field): values[field] for field in fields},
        **({"CIMATRIX_TORCH_VARIANT": _variant(row)} if stored.plan.torch_index else {}),
        "CIMATRIX_SKIPS": ",".join(rule.name for rule in decision.skips),
        "CIMATRIX_HOTFIXES": ",".join(rule.name for rule in decision.hotfixes),
        "CIMATRIX_PLAN": str(stored.root / PLAN_FILE),
    }


def _variant(row: Row | None) -> str:
    return row.torch.variants[0] if row and row.torch and row.torch.variants else ""


def _plugin(current: Mapping[str, str]) -> dict[str, str]:
    def first(name: str, separator: str, item: str) -> str:
        return _joined(
            separator,
            item,
            *(other for other in current.get(name, "").split(separator) if other != item),
        )

    return {
        "PYTHONPATH": first("PYTHONPATH", os.pathsep, str(INJECT)),
        "PYTEST_PLUGINS": first("PYTEST_PLUGINS", ",", "cimatrix_pytest"),
    }


def _binding(constraints: Path, current: Mapping[str, str]) -> dict[str, str]:
    # The variables are lists split on spaces, which a URL survives. For pip they replace its configuration files.
    url = constraints.as_uri()
    users = {name: current.get(name, "") for name in CONSTRAINT_VARIABLES}
    users["PIP_CONSTRAINT"] = pipconfig.setting("constraint", current)
    users["PIP_BUILD_CONSTRAINT"] = pipconfig.setting("build-constraint", current)
    return {"CIMATRIX_CONSTRAINTS": url} | {
        name: _joined(" ", *value.split(), url) for name, value in users.items()
    }
