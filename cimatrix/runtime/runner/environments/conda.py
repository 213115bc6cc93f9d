"""A conda environment: a fresh one, or one of the project's pixi workspace."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...plan.facts import Facts
from ...plan.model import Command, Plan
from ...plan.pins import BANNED, Pins
from ...plan.row import Row
from ...report.errors import Diagnostic, NotTheRow
from ...report.output import tell, without_logins
from ..job import Job
from ..toolkits import rattler
from ..toolkits.conda_install import Request
from .protocol import Active, CondaState, Unavailable
from .virtual import for_installers, offer_uv

_PYTHON = "python.exe" if sys.platform == "win32" else "bin/python"
# These name an environment or a toolkit that is not the row's.
_OF_THE_HOST = (
    *("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_SHLVL", "PIXI_IN_SHELL"),
    *("PIXI_PROJECT_MANIFEST", "CUDA_HOME", "CUDA_PATH", "CUDACXX", "CUDAToolkit_ROOT"),
)


def request_of(plan: Plan, row: Row, pins: Pins, packages: list[str]) -> Request:
    fields = row.fields
    assert fields.ctk
    specs = [f"python={fields.python.with_gil}", f"cuda-version={fields.ctk.minor}", "pip"]
    if fields.python.free_threaded:
        specs.append("python-freethreading")
    # conda tells `-`, `_` and `.` apart, where a pin has the one spelling.
    constraints = {
        f"{spelling} {_as_conda_writes(spec)}"
        for name, spec in pins
        for spelling in (name, name.replace("-", "_"), name.replace("-", "."))
        if spec not in ("", BANNED) and name not in plan.components
    }
    request = Request([*specs, *packages], constraints=sorted(constraints), cuda=fields.ctk.minor)
    return request._replace(channels=plan.channels or request.channels)


def _as_conda_writes(spec: str) -> str:
    return re.sub(r"==([^,]*\*)", r"\1", spec)


def packages_of(plan: Plan, row: Row, facts: Facts, command: Command) -> list[str]:
    return list(plan.filled({one: one for one in command.conda}, facts, row).values())


class Conda(NamedTuple):
    job: Job

    def serves(self, row: Row, variables: Mapping[str, str]) -> bool:
        return not row.pixi

    def provide(self, row: Row, folder: Path, variables: Mapping[str, str]) -> Active:
        state = CondaState(folder, _cleaned(variables), [])
        env = {**variables, **self.job.own_variables()}
        tell(
            f"making a conda environment with Python {row.fields.python} and CUDA {row.fields.ctk}"
        )
        _output(_install_command(self.job, state, env), env, self.job)
        return _ready(folder, _activated(self.job, state))._replace(conda=state)


class Pixi(NamedTuple):
    job: Job

    def serves(self, row: Row, variables: Mapping[str, str]) -> bool:
        return bool(row.pixi)

    def provide(self, row: Row, folder: Path, variables: Mapping[str, str]) -> Active:
        root = self.job.stored.root
        assert row.fields.ctk
        base = _cleaned(variables)
        base.setdefault("CONDA_OVERRIDE_CUDA", row.fields.ctk.minor)  # a CPU row has no driver
        env = base | self.job.own_variables()
        pixi = shutil.which("pixi", path=base.get("PATH")) or _fetched_pixi(root, env)
        chosen = ["--manifest-path", str(root), "--environment", row.pixi]
        locked = ["--locked"] if (root / "pixi.lock").is_file() else []
        tell(f"installing the pixi environment {row.pixi}")
        _output([pixi, "install", *chosen, *locked], env, self.job)
        hook = _output([pixi, "shell-hook", "--json", "--frozen", *chosen], base, self.job)
        active = base | json.loads(hook)["environment_variables"]
        active["PATH"] += os.pathsep + os.path.dirname(pixi)
        prefix = Path(active["CONDA_PREFIX"])
        with contextlib.suppress(OSError):  # for `--venv`; Windows may not allow it
            folder.symlink_to(prefix, target_is_directory=True)
        return _ready(prefix, active)


def _fetched_pixi(root: Path, variables: Mapping[str, str]) -> str:
    prefix = rattler.cached_prefix("pixi-conda", "pixi from conda-forge", ["pixi"], root, variables)
    folders = (str(prefix / one) for one in ("bin", "Library/bin", "Scripts"))
    return shutil.which("pixi", path=os.pathsep.join(folders)) or "pixi"


def _cleaned(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in _OF_THE_HOST}


def _ready(prefix: Path, variables: Mapping[str, str]) -> Active:
    python = prefix / _PYTHON
    if not python.exists():
        raise Unavailable(f"{prefix} has no Python")
    # With no pip of its own, the host's would install into the host's Python.
    ready = for_installers(variables, prefix, python) | {"PIP_PYTHON": str(python)}
    active = Active(str(python), ready)
    offer_uv(active, python.parent)
    return active


def _install_command(job: Job, state: CondaState, env: Mapping[str, str]) -> list[str]:
    request = request_of(job.plan, job.row, job.pins, state.packages)
    return rattler.command(
        "install", request._replace(folder=str(state.prefix)), job.stored.root, env
    )


def _activated(job: Job, state: CondaState) -> dict[str, str]:
    argv = rattler.command(
        "activate", Request(folder=str(state.prefix)), job.stored.root, job.env()
    )
    return dict(json.loads(_output(argv, state.inactive, job).splitlines()[-1]))


def _output(argv: list[str], env: Mapping[str, str], job: Job) -> bytes:
    done = subprocess.run(
        argv, env=env, cwd=job.stored.root, stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        said = without_logins(done.stderr.decode(errors="replace").strip())
        what = f"the pixi environment {job.row.pixi}" if job.row.pixi else "the conda environment"
        way_out = "check the network and the channels; `cimatrix check --resolve` tries this on any machine"
        raise NotTheRow(Diagnostic(f"{what} could not be made", None, said, way_out))
    return done.stdout


def adding(job: Job, command: Command) -> tuple[Job, list[str]]:
    """The job as it will be, and the program that installs the command's packages."""
    assert job.conda
    packages = [*job.conda.packages, *packages_of(job.plan, job.row, job.facts, command)]
    state = job.conda._replace(packages=packages)
    return job._replace(conda=state), _install_command(job, state, job.env())


def reactivated(job: Job) -> Job:
    """New packages may set variables, as compilers do."""
    assert job.conda
    return job._replace(base=_ready(job.conda.prefix, _activated(job, job.conda)).variables)
