"""The stages that only builds have, and those in which a row takes its builds and checks that it has them."""

from collections import Counter
from itertools import chain
from pathlib import Path

from ...gpucode.targets import for_cmake
from ...report.errors import Diagnostic, Failure, count, some
from ...report.output import tell
from ...verify.builds import Built, project_of, read_wheel, unfit_for_host, unfit_for_rows
from ...verify.wheels import not_installed, other_copies
from ..job import Job
from ..shell import run_commands
from . import cibuildwheel, objects, shelf


def shelf_of(job: Job) -> Path:
    return job.request.builds or job.scratch / "made"


def take_builds(job: Job) -> Job:
    if not job.row.builds or (job.request.command and not job.request.builds):
        return job
    folder = job.scratch / "builds"
    taken = shelf.take(job.stored, job.row, job.commit, shelf_of(job), folder)
    wheels = list(map(read_wheel, taken.wheels))
    job = job._replace(taken=taken.builds, wheels=wheels).pinning(taken.pins)
    job = job.adding({"CIMATRIX_BUILDS": str(folder)})
    host = job.host
    if host is None:
        return job
    faults = (unfit_for_host(built, host, job.row.fields) for built in job.taken)
    return job.refused_for(chain.from_iterable(faults))


def check_wheels(job: Job) -> Job:
    python = job.interpreter
    if not (python and job.request.verify):
        return job
    left = not_installed(job.wheels, python)
    job = job.remarking(f"the built wheel of {one.project} is not installed" for one in left)
    return job.refused_for(other_copies(job.wheels, python))


def withdraw_earlier(job: Job) -> Job:
    shelf.withdraw(shelf_of(job), job.row.id)
    return job


def build(job: Job) -> Job:
    row = job.row
    out = job.scratch / "out"
    out.mkdir()
    job = job.adding({"CIMATRIX_BUILD": row.build, "CIMATRIX_OUT": str(out)})
    if row.archs:
        targets = {"CUDAARCHS": for_cmake(row.archs), "TORCH_CUDA_ARCH_LIST": ";".join(row.archs)}
        job = job.adding(targets)
    # A build folder that the project keeps would remember another build's compiler and targets.
    if "SKBUILD_BUILD_DIR" not in job.env():
        job = job.adding({"SKBUILD_BUILD_DIR": ""})
    job = job.adding(cibuildwheel.settings(job))
    try:
        return run_commands(job, "build", job.plan.recipes[row.build])
    finally:
        objects.outdate(job.stored.root, job.started)


def check_output(job: Job) -> Job:
    from ...gpucode.wheels import code_in_wheel

    out = job.scratch / "out"
    files = shelf.files_in(out)
    wheels = [name for name in files if name.endswith(".whl")]
    _refuse_odd_output(list(files), wheels)
    code = {name: code_in_wheel(out / name) for name in wheels}
    built = Built(job.row.id, job.commit, job.stored.checksum, files, code)
    job = job._replace(built=built)
    job = job.remarking(f"{name} has no GPU code" for name in wheels if not code[name])
    rows = job.plan.rows_of(job.row)
    optional = [row for row in rows if row.optional and not job.row.optional]
    job = job.remarking(one.message for one in unfit_for_rows(built, optional))
    if unfit := list(unfit_for_rows(built, (row for row in rows if row not in optional))):
        return job._replace(failure=Failure(*unfit))
    shelf.put(built, out, shelf_of(job))
    tell(f"built {some(files)}")
    for library, codes in built.libraries.items():
        tell(f"{library} has GPU code for {', '.join(map(str, codes))}")
    return job._replace(verified=job.request.verify)


def _refuse_odd_output(files: list[str], wheels: list[str]) -> None:
    if not files:
        way_out = 'write there, as in `uv build --wheel --out-dir "$CIMATRIX_OUT"`'
        raise Failure(Diagnostic("the build left no file in $CIMATRIX_OUT", help=way_out))
    for project, number in Counter(map(project_of, wheels)).items():
        if number > 1:
            listed = some(name for name in wheels if project_of(name) == project)
            message = f"the build left {count(number, 'wheel')} of {project}: {listed}"
            way_out = "a row can test only one; leave the others, such as one before its repair, elsewhere"
            raise Failure(Diagnostic(message, help=way_out))
