"""Whether the libraries that the suites loaded were of the row's toolkit and driver."""

import filecmp
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..host.interpreter import interpreter_of, is_site_folder
from ..host.toolkit import version_under
from ..plan.conditions import satisfies
from ..plan.fields import ToolkitKind, Word
from ..plan.pins import BANNED, Pins
from ..plan.versions import Version, minor, numbers
from ..report.errors import Diagnostic
from .difference import difference
from .evidence import Evidence, Observed
from .python import pin_differences
from .reports import Reports

# cuDNN, NCCL, cuSPARSELt and the driver's own libraries are not the toolkit's.
_NAME = (
    r"(?P<name>cudart|nvrtc(?:-builtins)?|nvJitLink|nvfatbin|nvvm|cublas(?:Lt)?|nvblas|cufftw?|curand"
    r"|cusolver(?:Mg)?|cusparse|npp(?:c|s|i[a-z]*)|nvjpeg|cufile|cupti|nvToolsExt)"
)
_HASH = r"(?P<hash>-[0-9a-f]{6,})?"
# On Windows the number in a name, as in nvrtc64_120_0.dll, does not tell the toolkit's minor.
_OF_THE_TOOLKIT = re.compile(
    rf"(?i)\\{_NAME}(?:64)?_[0-9][0-9._]*(?:\.alt)?{_HASH}(?P<version>)\.dll$"
    if os.name == "nt"
    else rf"/lib{_NAME}(?:\.alt)?{_HASH}\.so\.?(?P<version>[.0-9]*)$"
)
_DRIVER = re.compile(r"(?i)/libcuda\.so|\\nvcuda\.dll$")
_CARRY_THE_MINOR = ("cudart", "nvrtc", "nvrtc-builtins", "nvJitLink", "nvfatbin")
_COMPILERS = ("nvrtc", "nvJitLink")
_PINNED_AS = re.compile("cublas|cufft|curand|cusolver|cusparse|npp|nvjpeg")


class Origin(Word):
    WHEEL = "wheel"  # one of the toolkit's, in this environment
    BUNDLED = "bundled"  # a package's own copy
    OTHER_WHEEL = "other wheel"  # of another environment
    SYSTEM = "system"


class Library(NamedTuple):
    file: str
    name: str
    version: str  # as far as its file's name says
    origin: Origin


def loaded(reports: Reports) -> dict[str, Library]:
    """The toolkit libraries of all the suite's processes, by file."""
    found: dict[str, Library] = {}
    for process in (*reports.runs, *reports.others):
        for file in process.libraries:
            if file not in found and (parts := _OF_THE_TOOLKIT.search(file)):
                # auditwheel and delvewheel put a hash into the name of a copy that they make.
                origin = Origin.BUNDLED if parts["hash"] else _origin(Path(file), process.path)
                found[file] = Library(file, parts["name"], parts["version"], origin)
    return found


def _origin(file: Path, search_path: list[str]) -> Origin:
    # Installers may link files in from a cache, so it is the path below site-packages that is compared.
    real = file.resolve()
    for depth in range(2, len(file.parts)):
        package, *rest = file.parts[-depth:]
        for folder in search_path:
            if Path(folder, package, *rest).resolve() != real:
                continue
            if package == "nvidia":
                return Origin.WHEEL
            if is_site_folder(folder) or Path(folder, package, "__init__.py").is_file():
                return Origin.BUNDLED
    return Origin.OTHER_WHEEL if "-packages/" in file.as_posix() else Origin.SYSTEM


def that_toolkit(evidence: Evidence, suite: Observed) -> Iterator[Diagnostic]:
    ctk = evidence.row.fields.ctk
    if ctk is None:
        return
    libraries = loaded(suite.reports)
    for library in libraries.values():
        if library.origin is not Origin.BUNDLED:
            yield from _library(evidence, library, ctk.minor)
    wheels = {file for file, library in libraries.items() if library.origin is Origin.WHEEL}
    # A process may have an environment of its own, with wheels that nothing has checked yet.
    for process in suite.reports.others:
        if process.survey and wheels.intersection(process.libraries):
            yield from pin_differences(evidence.pins, interpreter_of(process.survey).packages)


def _library(evidence: Evidence, library: Library, ctk: Version) -> Iterator[Diagnostic]:
    fields = evidence.row.fields
    what = f"loaded {library.name}"
    # A `both` row links against the system's toolkit, but what compiles at run time must be the wheels'.
    may_be_the_systems = fields.needs_headers and not (
        fields.toolkit is ToolkitKind.BOTH and library.name in _COMPILERS
    )
    if library.origin is Origin.SYSTEM and may_be_the_systems:
        if not _is_of(library, ctk, evidence):
            way_out = "put the row's toolkit first on the library path"
            yield difference(what, f"that of CUDA {ctk}", library.file, way_out)
    elif library.origin is Origin.WHEEL and evidence.row.torch:
        return  # torch brings the wheels of its variant, which the pins hold
    elif fields.is_conda:
        prefix = Path(evidence.interpreter.survey.prefix).resolve()
        if (
            library.origin is not Origin.SYSTEM
            or prefix not in Path(library.file).resolve().parents
        ):
            way_out = "install it with conda, and take wheels and other toolkits out of its way"
            yield difference(what, "that of this conda environment", library.file, way_out)
    elif not fields.needs_wheels:
        yield difference(
            what,
            "the system toolkit's",
            library.file,
            "leave that wheel out, or use `toolkit: both`",
        )
    elif library.origin is not Origin.WHEEL:
        way_out = "install that wheel, and take other toolkits off LD_LIBRARY_PATH"
        yield difference(what, "the one in this environment's wheels", library.file, way_out)


def _is_of(library: Library, ctk: Version, evidence: Evidence) -> bool:
    """By its own name, and by the toolkit that it lies in. With neither to go by, it is not known to be."""
    by_name = _named_as(library, ctk, evidence.pins)
    home = next(filter(None, map(version_under, Path(library.file).parents[1:4])), None)
    if library.name in _CARRY_THE_MINOR and by_name is False:
        return False
    return home == ctk if home else bool(by_name)


def _named_as(library: Library, ctk: Version, pins: Pins) -> bool | None:
    stated = numbers(library.version)
    if library.name in _CARRY_THE_MINOR:
        if len(stated) >= 3:
            return minor(library.version) == ctk
        return False if stated and stated[0] != ctk.major else None
    component = _PINNED_AS.match(library.name)
    if not component or len(stated) < 4:
        return None
    names = (f"nvidia-{component[0]}", f"nvidia-{component[0]}-cu{ctk.major}")
    ranges = [spec for name, spec in pins if name in names and spec != BANNED]
    return all(satisfies(library.version, spec) for spec in ranges) if ranges else None


def that_driver(evidence: Evidence, suite: Observed) -> Iterator[Diagnostic]:
    """A command can put a stub or a forward-compatibility library ahead of the one that was verified."""
    probed = evidence.host.library
    others = [file for process in suite.reports.others for file in process.libraries]
    for files in (*(run.libraries for run in suite.reports.runs), others):
        drivers = list(filter(_DRIVER.search, files))
        if probed and drivers and not any(_is_a_copy(probed, file) for file in drivers):
            way_out = "set LD_LIBRARY_PATH in the row's `env`, where it is verified"
            yield difference("loaded driver", probed, drivers[0], way_out)


def _is_a_copy(probed: str, file: str) -> bool:
    """On WSL, libcuda.so is a second file beside libcuda.so.1, and no link."""
    if Path(file).parent != Path(probed).parent:
        return False
    try:
        return Path(file) == Path(probed) or filecmp.cmp(file, probed)
    except OSError:
        return False
