"""Resolving what each row would install, with uv, on this CPU."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..planning.planner import Planned
from ..project import pyproject
from ..project.installs import Requirements
from ..runtime.plan import rules
from ..runtime.plan.fields import NONE, TORCH, EnvironmentKind
from ..runtime.plan.model import Plan
from ..runtime.plan.pins import BANNED, Pins, broken, custom_packages, pins_of
from ..runtime.plan.row import Row, Torch, TorchSource
from ..runtime.plan.store import Stored
from ..runtime.plan.versions import major, minor
from ..runtime.report.errors import BadInput, Diagnostic, Severity, some
from ..runtime.runner import variables
from . import conda
from .linter import place_of
from .uv import Answer, Case, Uv


def findings(
    planned: Planned, rows: list[Row], root: Path, requirements: list[str]
) -> Iterator[Diagnostic]:
    """Each finding once, with all the rows that it hits."""
    plan = planned.plan
    for requirement in requirements:
        plan.refuse_near_misses(requirement)
    cases: dict[Case, list[Row]] = {}
    hits = list(conda.hits(plan, [row for row in rows if row.fields.is_conda], root))
    for row in rows:
        if row.pixi:
            continue
        if row.environment is EnvironmentKind.SYSTEM_SITE:
            hits.append((_SYSTEM_SITE, [row]))
        else:
            cases.setdefault(_case(plan, row, root, requirements), []).append(row)
    hits += [(_unfollowed(case.unread), group) for case, group in cases.items() if case.unread]
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(
            _Diagnoser(root, plan).diagnose, cases, [group[0] for group in cases.values()]
        )
        hits += [
            (finding, group)
            for finding, group in zip(found, cases.values(), strict=True)
            if finding
        ]
    merged: dict[Diagnostic, tuple[Diagnostic, list[Row]]] = {}
    for finding, group in hits:
        merged.setdefault(finding._replace(detail=""), (finding, []))[1].extend(group)
    for finding, group in merged.values():
        detail = f"{finding.detail}\nRows: {some((row.id for row in group), 4)}".strip()
        yield finding._replace(place=place_of(planned, group[0]), detail=detail)


def _unchecked(message: str, way_out: str, severity: Severity = Severity.WARNING) -> Diagnostic:
    return Diagnostic(message, help=way_out, severity=severity, code="not-resolved")


def _unfollowed(command: str) -> Diagnostic:
    message = f"`{command}` cannot be followed, so the project was resolved in its place"
    return _unchecked(message, "name the requirements on the command line")


_SYSTEM_SITE = _unchecked(
    "rows with the system's packages are not resolved", "only a run there can tell", Severity.NOTE
)


def _case(plan: Plan, row: Row, root: Path, requirements: list[str]) -> Case:
    request = Requirements(root, built=bool(row.builds))
    if requirements:
        request.lines += plan.filled(
            {text: text for text in requirements}, row.facts(), row
        ).values()
    else:
        _add_install(request, plan, row)
    if row.torch:
        _add_torch(request, plan, row.torch)
    return Case(
        python=row.fields.python,
        platform=f"{row.fields.built_on}-{row.fields.arch}",
        pins=tuple(pins_of(plan, row)),
        lines=tuple(dict.fromkeys(request.lines)),
        options=tuple(request.options),
        wheels=row.fields.needs_wheels and not row.torch,
        named=frozenset(custom_packages(plan.custom, row.fields)),
        unread=request.unread,
    )


def _add_torch(request: Requirements, plan: Plan, torch: Torch) -> None:
    request.lines.append(TORCH)
    if torch.source in (TorchSource.INDEX, TorchSource.EITHER):
        request.options += ["--find-links", plan.torch_page(torch.variants[0])]


def _add_install(request: Requirements, plan: Plan, row: Row) -> None:
    root = request.root
    facts = row.facts()
    decision = rules.decide(plan, row, facts, [])
    for command in plan.install:
        if command.applies(facts) is not False:
            env = variables.for_row(
                Stored(plan, root, ""), row, facts, decision, None, {}, command.env
            )
            request.add_script(command.run, env)
    names_nothing = not (request.lines or request.has_project or row.fields.is_conda or row.torch)
    if request.unread or names_nothing:
        project = pyproject.read(root)
        extra = f"cu(da)?-?{major(facts.text('ctk'))}x?"
        request.add_project(root, [name for name in project.extras if re.fullmatch(extra, name)])
        if not (request.lines or project.installable or row.fields.is_conda or row.torch):
            message = "there is no project to resolve, and `install` names no package"
            raise BadInput(Diagnostic(message, help="name requirements on the command line"))


class _Diagnoser:
    def __init__(self, root: Path, plan: Plan) -> None:
        self.uv = Uv(root)
        self.components = set(plan.components)

    def works(self, case: Case, answer: Answer) -> bool:
        return answer.packages is not None and (
            not case.wheels or bool(answer.packages.keys() & self.components)
        )

    def diagnose(self, case: Case, row: Row) -> Diagnostic | None:
        if row.fields.is_conda and not case.lines:
            return None
        answer = self.uv.solve(case, list(case.pins))
        if answer.packages is None and not answer.conflict:
            message = "uv could not resolve, so nothing is known"
            way_out = "check the names, the network and the index"
            return Diagnostic(message, None, _short(answer.said), way_out, code="resolve-failed")
        if not self.works(case, answer):
            return self.explain(case, answer, minor(row.fields.ctk or NONE))
        if case.python.free_threaded and not self.uv.has(case.python):
            way_out = f"put a python{case.python} on PATH to check its wheels"
            return _unchecked(f"Python {case.python} was resolved only as its GIL build", way_out)
        return None

    def explain(self, case: Case, answer: Answer, ctk: str) -> Diagnostic:
        if answer.packages is None:
            code = "resolve-conflict"
            message = f"the requirements do not resolve for CUDA {ctk}"
            way_out = "no pin of the toolkit's minor is to blame: mend the requirements, or exclude these rows"
        else:
            code = "no-toolkit-wheel"
            message = f"CUDA {ctk} wheels rows would get no toolkit wheel"
            way_out = "install an extra that brings them, or use `toolkit: system`"
        detail = f"Resolved: {some(case.lines, 8) or 'nothing'}\n{_short(answer.said)}"
        culprits, relaxed = self.culprits(case)
        if culprits:
            detail = "\n".join(_cause(case, answer, culprits, relaxed))
            way_out = _mend(ctk, culprits, relaxed)
        return Diagnostic(message, None, detail, way_out, code=code)

    def culprits(self, case: Case) -> tuple[Pins, dict[str, str]]:
        """The fewest pins that have to give way, and what is installed once they have."""
        held = [
            (name, spec)
            for name, spec in case.pins
            if spec == BANNED or name in ("cuda-bindings", *case.named)
        ]
        free = self.uv.solve(case, held)
        if not self.works(case, free):
            return [], {}
        culprits = [pin for pin in case.pins if pin not in held]
        packages = free.packages or {}
        for pin in sorted(broken(culprits, packages), key=lambda pin: pin[0] != "cuda-toolkit"):
            trial = self.uv.solve(case, [*held, pin])
            if self.works(case, trial):
                held.append(pin)
                packages = trial.packages or {}
            elif pin[0] == "cuda-toolkit":
                break  # it wants another toolkit altogether
        return broken(culprits, packages), packages


def _cause(case: Case, answer: Answer, culprits: Pins, relaxed: dict[str, str]) -> Iterator[str]:
    asked = [one.name for one in map(pyproject.parsed, case.lines) if one and one.name in relaxed]
    for name in asked:
        if answer.packages and answer.packages.get(name, relaxed[name]) != relaxed[name]:
            yield f"Under the pins, {name} falls back to {answer.packages[name]}, which brings none."
    name, spec = culprits[0]
    what = some(f"{one} {relaxed[one]}" for one in asked) or "The project"
    yield f"{what} would resolve with {name} {relaxed[name]}, but the rows pin it to {spec}."


def _mend(ctk: str, culprits: Pins, relaxed: dict[str, str]) -> str:
    pins = ", ".join(f'"{name}=={relaxed[name]}"' for name, _ in culprits)
    hotfix = f"hotfixes:\n  other-pins:\n    reason: ...\n    when: {{ctk: {ctk}}}\n    constraints: [{pins}]"
    if culprits[0][0] == "cuda-toolkit":
        better = f"test it on ctk {minor(relaxed['cuda-toolkit'])}, or with `toolkit: unpinned`"
        return f"{better}.\nThis hot-fix would mend it too, but leave the rows {ctk} in name only:\n{hotfix}"
    return f"this hot-fix would mend it:\n{hotfix}"


def _short(said: str) -> str:
    return said if len(said) < 900 else f"{said[:450]} [...] {said[-450:]}"
