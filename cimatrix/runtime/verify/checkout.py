"""Whether the tests saw the installed package, or a copy in the checkout that hides it and differs from it."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..host.interpreter import is_site_folder
from ..host.toolkit import read_text
from ..plan.store import normalised
from ..report.errors import Diagnostic, some
from .difference import difference
from .evidence import Evidence, Observed
from .reports import Statement

_COMPILED = (".so", ".pyd")
_SHARED_LIBRARY = re.compile(r"lib(?!.*\.(?:abi3|cpython-|pypy)).*\.so")  # and no extension module
_CODE = re.compile(r"\.(?:py|pyc|pyd|pth|so),")  # in a RECORD
# Wheels leave these out or write them anew, and unrelated wheels ship folders of these names.
_NEVER_SHIPPED = {"test", "tests", "conftest", "_version"}
# Within a package, these count only if they were imported.
_NOT_THE_PRODUCT = _NEVER_SHIPPED | {"benchmarks", "docs", "examples", "scripts", "setup"}


def that_package(evidence: Evidence, suite: Observed) -> Iterator[Diagnostic]:
    # A linter or a documentation tool may well read the checkout, where other suites run the tests.
    others = [one for one in suite.reports.others if one.in_test or not evidence.tests_ran]
    pairs = {
        pair
        for process in (*suite.reports.testers, *others)
        for pair in _hidden_copies(process, evidence.root)
    }
    imported = {
        Path(file)
        for process in (*suite.reports.testers, *others)
        for file in process.modules.values()
    }
    for name, ours, installed in sorted(pairs):
        faults = list(_faults(ours, installed, imported))
        if faults:
            way_out = "call `pytest`, not `python -m pytest`, with --import-mode=importlib; or mend the wheel"
            found = f"the checkout's, while in the installed one {some(faults, 3)}"
            yield difference(f"package {name}", "the installed copy", found, way_out)


def _hidden_copies(process: Statement, root: Path) -> Iterator[tuple[str, Path, Path]]:
    """Each outermost package or module that came from the checkout, with its place there and its installed copy."""
    assert process.survey
    sites = {
        Path(folder): entries
        for folder, entries in process.survey.installed.items()
        if is_site_folder(folder)
    }
    for name, file in process.modules.items():
        parts = name.split(".")
        if (
            name.rpartition(".")[0] in process.modules
            or not _is_product(parts)
            or name == "__main__"
        ):
            continue
        ours = Path(file).parent if Path(file).stem == "__init__" else Path(file)
        if ours.name.partition(".")[0] != parts[-1]:  # another name for a module
            continue
        if ours.is_relative_to(root) and not _is_product(
            ours.relative_to(root).parts[:-1], _NEVER_SHIPPED
        ):
            continue  # a helper of the tests, whose name some wheel may have too
        for site, entries in sites.items():
            installed = _installed_as(site.joinpath(*parts))
            if not installed and _ships_no_code(site, entries, name):
                installed = site / ours.name
            if installed and not _is_editable(site, entries, "/".join(parts)):
                yield name, ours, installed
                break


def _installed_as(stem: Path) -> Path | None:
    if stem.is_dir():
        return stem if any(_modules(stem, set())) else None
    candidates = stem.parent.glob(f"{stem.name}.*")
    return next((file for file in candidates if file.suffix in (".py", *_COMPILED)), None)


def _ships_no_code(site: Path, metadata: list[str], package: str) -> bool:
    """Whether a distribution of this package's name was installed from a wheel that holds only metadata."""
    own = [one for one in metadata if one.lower().startswith(f"{package.lower()}-")]
    records = (read_text(str(site / entry / "RECORD")) for entry in own)
    return any(record and not _CODE.search(record) for record in records)


def _is_editable(site: Path, metadata: list[str], package: str) -> bool:
    """An editable install keeps its compiled parts in site-packages, and imports the rest from the checkout."""
    for entry in metadata:
        editable = '"editable":true' in read_text(str(site / entry / "direct_url.json")).replace(
            " ", ""
        )
        if editable and f"\n{package}" in "\n" + read_text(str(site / entry / "RECORD")):
            return True
    return False


def _is_product(parts: Sequence[str], others: set[str] = _NOT_THE_PRODUCT) -> bool:
    return not any(
        part in others or part.startswith("test_") or part.endswith("_test") for part in parts
    )


def _faults(ours: Path, installed: Path, imported: set[Path]) -> Iterator[str]:
    if not installed.exists():
        yield f"{installed.name} is missing"
        return
    if not (ours.is_dir() and installed.is_dir()):
        if ours.is_dir() or installed.is_dir() or not _same(ours, installed):
            yield f"{installed.name} differs"
        return
    for module in _modules(ours, imported):
        if not (installed / module).is_file():
            yield f"{module.as_posix()} is missing"
        elif not _same(ours / module, installed / module):
            yield f"{module.as_posix()} differs"
    for file in sorted(installed.rglob("*")):
        module = file.relative_to(installed)
        if (
            file.suffix in _COMPILED
            and not _SHARED_LIBRARY.fullmatch(file.name)
            and not (ours / module).exists()
        ):
            yield f"{module.as_posix()} is compiled, and not in the checkout"


def _modules(package: Path, imported: set[Path]) -> Iterator[Path]:
    """Those that were imported or lie in a regular package, as paths within `package`."""
    for folder, _, names in os.walk(package):
        regular = "__init__.py" in names or not imported
        for file in sorted(
            Path(folder, name) for name in names if name.endswith((".py", *_COMPILED))
        ):
            module = file.relative_to(package)
            others = _NEVER_SHIPPED if file in imported else _NOT_THE_PRODUCT
            if (regular or file in imported) and _is_product(module.with_suffix("").parts, others):
                yield module


def _same(one: Path, other: Path) -> bool:
    if one.suffix in _COMPILED:  # two builds of one source differ in their bytes
        return other.suffix in _COMPILED
    return one.is_file() and normalised(one.read_bytes()) == normalised(other.read_bytes())
