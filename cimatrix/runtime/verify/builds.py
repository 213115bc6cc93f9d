"""What a build left, and whether that can run on its rows."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..gpucode.targets import GpuCode
from ..host.host import Host
from ..plan.fields import Fields
from ..plan.row import Row
from ..plan.store import digest
from ..plan.versions import PythonVersion, Version
from ..report.errors import Diagnostic, count, some

_NAMES_A_MAJOR = re.compile(r"(?<![a-z])cu(?:da)?[-_]?(1[1-9])[0-9x]?(?![0-9])")


class BuiltFile(NamedTuple):
    sha256: str
    mode: int


class Built(NamedTuple):
    build: str  # its id
    commit: str
    plan: str  # the checksum of rows.json
    files: dict[str, BuiltFile]
    code: dict[str, dict[str, list[GpuCode]]]  # for each wheel, its libraries with GPU code

    @property
    def libraries(self) -> dict[str, list[GpuCode]]:
        return {name: code for libraries in self.code.values() for name, code in libraries.items()}

    @property
    def digest(self) -> str:
        return digest(*(f"{name!a} {file.sha256}" for name, file in self.files.items()))


class Wheel(NamedTuple):
    """One that a row was given. A command may move the file, so what is needed of it is read at once."""

    file: Path
    members: dict[str, int]  # what an installer puts in site-packages as it is, with each checksum

    @property
    def project(self) -> str:
        return project_of(self.file)


def read_wheel(file: Path) -> Wheel:
    import zipfile

    with zipfile.ZipFile(file) as archive:
        files = [member for member in archive.infolist() if not member.is_dir()]
    paths = {re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", one.filename): one.CRC for one in files}
    elsewhere = re.compile(r"[^/]+\.data/|[^/]+\.dist-info/(?!METADATA)")
    return Wheel(file, {path: crc for path, crc in paths.items() if not elsewhere.match(path)})


def project_of(wheel: str | Path) -> str:
    return re.sub(r"[_.]+", "-", Path(wheel).name.partition("-")[0]).lower()


def unfit_for_rows(built: Built, rows: Iterable[Row]) -> Iterator[Diagnostic]:
    """By the planned facts. A row on any GPU or driver checks for itself."""
    stranded: dict[Diagnostic, list[str]] = {}
    for row in rows:
        faults = list(_unfit_for_python(built, row.fields.python))
        if isinstance(row.expected.cc, Version):
            libraries = _loaded_under(built, row.fields.ctk)
            faults += _unfit_for_gpu(libraries, row.expected.cc, row.expected.known_api)
        for fault in faults:
            stranded.setdefault(fault, []).append(row.id)
    for fault, ids in stranded.items():
        message = f"{count(len(ids), 'row')} could not run this build ({some(ids, 3)})"
        yield fault._replace(message=f"{message}: {fault.message}")


def unfit_for_host(built: Built, host: Host, fields: Fields) -> Iterator[Diagnostic]:
    for cc in dict.fromkeys(gpu.cc for gpu in host.gpus[: fields.gpus]):
        for fault in _unfit_for_gpu(_loaded_under(built, fields.ctk), cc, host.driver_cuda):
            yield fault._replace(message=f"build {built.build} cannot run here: {fault.message}")


def _loaded_under(built: Built, ctk: Version | None) -> dict[str, list[GpuCode]]:
    """A wheel for several CUDA majors has them in its paths, and a row loads only those of its own."""
    libraries = built.libraries
    majors = {name: found[1] for name in libraries if (found := _NAMES_A_MAJOR.search(name))}
    if ctk is None or str(ctk.major) not in majors.values():
        return libraries
    own = str(ctk.major)
    return {name: code for name, code in libraries.items() if majors.get(name, own) == own}


def _unfit_for_gpu(
    libraries: dict[str, list[GpuCode]], cc: Version, api: Version | None
) -> Iterator[Diagnostic]:
    target = f"{cc} (sm_{cc.replace('.', '')})"
    for library, codes in libraries.items():
        if any(code.runs_on(cc, api) for code in codes):
            continue
        why = "none of it runs on that GPU"
        if any(code.runs_on(cc, None) for code in codes):
            why = f"a driver with API {api} cannot compile that PTX"
        yield Diagnostic(
            f"{library} has GPU code for {some(map(str, codes), 12)}, and {why}; add the target {target}",
            help="set the build's `archs`, and let the project read CUDAARCHS or TORCH_CUDA_ARCH_LIST",
        )


def _unfit_for_python(built: Built, python: PythonVersion) -> Iterator[Diagnostic]:
    for wheel in built.code:
        if not is_for_python(wheel, python):
            way_out = "put python in the build's `per`, or keep those rows from it with `unless`"
            yield Diagnostic(f"{wheel} is not for Python {python}", help=way_out)


def is_for_python(wheel: str, python: PythonVersion) -> bool:
    """Only the tags of CPython's own extensions rule one out."""
    tags = re.search(r"-cp3([0-9]+)-(cp3[0-9]+t?|abi3)-[^-]+\.whl$", wheel)
    if not tags:
        return True
    if tags[2] == "abi3":
        return python >= f"3.{tags[1]}" and not python.free_threaded
    return tags[2] == f"cp{python.replace('.', '')}"
