"""Solving conda rows on this CPU, for any platform; and reading what a pixi workspace has locked for them."""

import os
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..config.reader import read_plain
from ..project.pyproject import listed, table
from ..runtime.host.toolkit import conda_versions
from ..runtime.plan.model import Plan
from ..runtime.plan.pins import broken, pins_of
from ..runtime.plan.row import Row
from ..runtime.plan.versions import agrees
from ..runtime.report.errors import Diagnostic, NotTheRow, Severity, suggest
from ..runtime.report.output import without_logins
from ..runtime.runner.environments.conda import packages_of, request_of
from ..runtime.runner.toolkits import rattler
from ..runtime.runner.toolkits.conda_install import UNSOLVABLE, Request
from ..runtime.verify.builds import project_of

_SUBDIRS = {
    "linux-amd64": "linux-64",
    "linux-arm64": "linux-aarch64",
    "windows-amd64": "win-64",
    "windows-arm64": "win-arm64",
}
_FREE_THREADED = re.compile(r"python-[0-9].*_cp3[0-9]+t\.")
Hit = tuple[Diagnostic, list[Row]]


def hits(plan: Plan, rows: list[Row], root: Path) -> Iterator[Hit]:
    yield from _solved(plan, [row for row in rows if not row.pixi], root)
    yield from _locked(plan, [row for row in rows if row.pixi], root)


def _subdir(row: Row) -> str:
    return _SUBDIRS[f"{row.fields.built_on}-{row.fields.arch}"]


def _solved(plan: Plan, rows: list[Row], root: Path) -> Iterator[Hit]:
    alike: dict[str, tuple[Request, list[Row]]] = {}
    for row in rows:
        request = _request(plan, row)
        alike.setdefault(repr(request), (request, []))[1].append(row)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda case: _solve(case[0], root), alike.values())
        for finding, (_, group) in zip(found, alike.values(), strict=True):
            if finding:
                yield finding, group


def _request(plan: Plan, row: Row) -> Request:
    facts = row.facts()
    commands = [command for command in plan.install if command.applies(facts) is not False]
    packages = [one for command in commands for one in packages_of(plan, row, facts, command)]
    return request_of(plan, row, pins_of(plan, row), packages)._replace(subdir=_subdir(row))


def _solve(request: Request, root: Path) -> Diagnostic | None:
    try:
        argv = rattler.command("solve", request, root, os.environ)
    except NotTheRow as error:
        return error.diagnostics[0]._replace(code="resolve-failed")
    done = subprocess.run(argv, cwd=root, capture_output=True, encoding="utf-8", errors="replace")
    said = "\n".join(without_logins(done.stderr).strip().splitlines()[:12])
    if done.returncode == UNSOLVABLE:
        message = f"the conda packages do not solve for CUDA {request.cuda} on {request.subdir}"
        way_out = "mend the packages or the channels, or exclude these rows"
        return Diagnostic(message, None, said, way_out, code="resolve-conflict")
    if done.returncode:
        message = "conda's channels could not be solved against, so nothing is known"
        way_out = "check the names, the network and the channels"
        return Diagnostic(message, None, said, way_out, code="resolve-failed")
    return None


def _locked(plan: Plan, rows: list[Row], root: Path) -> Iterator[Hit]:
    if not rows:
        return
    if not (root / "pixi.lock").is_file():
        message = "there is no pixi.lock, so the workspace's environments were not checked"
        way_out = "run `pixi lock`, and commit the file"
        yield Diagnostic(message, None, "", way_out, Severity.WARNING, "not-resolved"), rows
        return
    lock = table(read_plain(root / "pixi.lock"))
    for row in rows:
        if fault := _fault(plan, row, lock):
            message, way_out = fault
            yield Diagnostic(message, help=way_out, code="resolve-conflict"), [row]


def _packages(lock: dict[str, object], environment: object, subdir: str) -> list[object]:
    """A workspace may give its platforms names of its own."""
    platforms = map(table, listed(lock.get("platforms")))
    names = [subdir, *(str(one.get("name")) for one in platforms if one.get("subdir") == subdir)]
    by_platform = table(table(environment).get("packages"))
    return next((listed(by_platform[name]) for name in names if name in by_platform), [])


def _files(locked: list[object], kind: str) -> list[str]:
    return [str(table(one).get(kind, "")).rpartition("/")[2] for one in locked]


def _wheel_versions(files: list[str]) -> dict[str, str]:
    return {
        project_of(file): file.split("-")[1] for file in files if re.fullmatch(r".+-.+\.whl", file)
    }


def _fault(plan: Plan, row: Row, lock: dict[str, object]) -> tuple[str, str] | None:
    """A message and a way out."""
    environments = table(lock.get("environments"))
    if row.pixi not in environments:
        return f"pixi.lock has no environment {row.pixi}", suggest(row.pixi, environments)
    name = f"the pixi environment {row.pixi}"
    locked = _packages(lock, environments[row.pixi], _subdir(row))
    if not locked:
        return f"{name} is not locked for {_subdir(row)}", "add that to the workspace's platforms"
    files = _files(locked, "conda")
    versions = conda_versions(files) | _wheel_versions(_files(locked, "pypi"))
    fields = row.fields
    wanted = {"cuda-version": fields.ctk and fields.ctk.minor, "python": fields.python.with_gil}
    for package, version in wanted.items():
        if not agrees(versions.get(package, ""), str(version)):
            found = versions.get(package, "none")
            message = f"{name} has {package} {found} on {_subdir(row)}, and the row is {version}"
            return message, "pin it in the workspace, or name another environment in `conda.pixi`"
    if any(map(_FREE_THREADED.match, files)) != fields.python.free_threaded:
        return f"{name} has another build of Python than {fields.python}", "pin it in the workspace"
    if contradicted := broken(pins_of(plan, row), versions):
        package, spec = contradicted[0]
        message = f"{name} has {package} {versions[package]}, and the row pins it to {spec}"
        return message, "pin it in the workspace too"
    return None
