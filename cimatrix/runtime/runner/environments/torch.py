"""Putting the row's torch into its environment, ahead of the row's own commands.

PyTorch's index also holds old copies of other people's packages. So it is never named as an index. Each page of one
of torch's own packages is named as a page of links, and can supply nothing else.
"""

import os
import subprocess
from pathlib import Path

from ...host.interpreter import Interpreter, inspect
from ...plan.fields import TORCH
from ...plan.row import Torch, TorchSource
from ...report.errors import Diagnostic, Failure
from ...report.output import tell, without_logins
from ...verify.torch import another_release, torch_differences
from .. import pipconfig, processes
from ..job import Job
from ..toolkits.stage import with_wheels_first

_COMPANIONS = ("torchvision", "torchaudio", "torchcodec", "triton")  # built for each variant too


def with_torch(job: Job, torch: Torch) -> Job:
    if torch.source is not TorchSource.HOST:
        job = _installed(job, torch)
    python = inspect(job.python, job.env())
    found = python.distributions.get(TORCH)
    if found is None:  # the row's commands may bring the machine's own
        return job
    tell(f"torch: {found.version} in {found.metadata.parent}")
    job = job._replace(interpreter=python, torch=found)
    if job.request.verify:
        job = job.refused_for(another_release(job.row, found))
        job = job.refused_for(torch_differences(job.plan, job.row, python))
    if torch.source is TorchSource.HOST:
        job = _hidden_from_uv(job)
    job = job.pinning([f"{TORCH}=={found.version}"])
    return _for_its_builder(job, python) if job.toolkit else job


def _installed(job: Job, torch: Torch) -> Job:
    for variant in [] if torch.source is TorchSource.PYPI else torch.variants:
        page = job.plan.torch_page(variant)
        if _install(job, "--no-deps", "--no-index", "--find-links", page):
            job = _linking_to(job, variant)
            version = inspect(job.python, job.env()).packages[TORCH]
            job = job.pinning([f"{TORCH}=={version}"])
            break
    else:
        if torch.source is TorchSource.INDEX:
            way_out = "see the output above; `torch: {index: ...}` names a mirror"
            raise _not_installed(job, f" from {without_logins(page)}", way_out)
    if not _install(job):  # torch from PyPI, or what torch needs
        raise _not_installed(
            job, "", "see the output above; `cimatrix check --resolve` may tell why"
        )
    return job


def _not_installed(job: Job, source: str, way_out: str) -> Failure:
    message = f"torch {job.row.fields.torch} could not be installed{source}"
    return Failure(Diagnostic(message, help=way_out))


def _install(job: Job, *options: str) -> bool:
    """The row's constraints choose the release."""
    uv = processes.find_uv()
    installer = [uv, "pip"] if uv else [str(job.python), "-m", "pip"]
    tell(without_logins(" ".join(["install:", TORCH, *options])))
    env = job.env()
    if uv and "--no-index" not in options:
        env |= pipconfig.for_uv(env)
    argv = [*installer, "install", TORCH, *options]
    return processes.run(argv, env, job.stored.root).status == 0


def _linking_to(job: Job, variant: str) -> Job:
    """For the row's own commands, and for the environments that they build in."""
    env = job.env()
    others = (job.plan.torch_page(variant, name) for name in _COMPANIONS)
    pages = [job.plan.torch_page(variant)]
    pages += [page for page in others if _may_be_named(page, job, env)]
    of_pip = [*pipconfig.setting("find-links", env).split(), *pages]
    of_uv = filter(None, [env.get("UV_FIND_LINKS"), *pages])
    return job.adding({"PIP_FIND_LINKS": " ".join(of_pip), "UV_FIND_LINKS": ",".join(of_uv)})


def _may_be_named(page: str, job: Job, env: dict[str, str]) -> bool:
    """uv stops at a page that a mirror lacks. pip only warns."""
    uv = processes.find_uv()
    if uv is None:
        return True
    argv = [uv, "pip", "compile", "-", "--no-index", "--find-links", page]
    done = subprocess.run(argv, input=b"", env=env, cwd=job.stored.root, capture_output=True)
    return done.returncode == 0


def _hidden_from_uv(job: Job) -> Job:
    """uv does not see the system's packages, and would install a second torch in front of the machine's."""
    file = job.scratch / "excluded.txt"
    file.write_text(f"{TORCH}\n", encoding="ascii")
    return job.adding({"UV_EXCLUDE": f"{job.env().get('UV_EXCLUDE', '')} {file.as_uri()}".strip()})


def _for_its_builder(job: Job, python: Interpreter) -> Job:
    """torch's headers include those of cuBLAS and its like, which its wheels have brought. They are searched last."""
    sites = map(Path, python.survey.installed)
    headers = [str(folder) for site in sites for folder in sorted(site.glob("nvidia/*/include"))]
    if headers:
        folders = filter(None, [job.env().get("CPLUS_INCLUDE_PATH"), *headers])
        job = job.adding({"CPLUS_INCLUDE_PATH": os.pathsep.join(folders)})
    return with_wheels_first(job)
