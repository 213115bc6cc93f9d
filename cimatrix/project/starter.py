"""The `matrix.yml` that `init` writes."""

import re
import shlex
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ..catalog.facts import Catalog
from ..runtime.plan.versions import Version, major
from ..runtime.report.errors import BadInput, Diagnostic, Place
from . import torch
from .pyproject import Project, parsed, read
from .sources import has_cuda_sources
from .testing import gpu_markers, has_unmarked_test, module_of

_CUDA_EXTRA = re.compile(r"(cu|cuda)(-?)(1[1-9])(x?)")
_NAMES_A_MAJOR = re.compile(r"(?:-cu|cuda|\[cu)(1[1-9])x?\b")
_BRINGS_WHEELS = re.compile(
    r"nvidia-(cuda|cu[a-z]+|nvjitlink)|cuda-toolkit\[|\[[^\]]*\b(all|ctk|cu1[1-9]|cuda1[1-9])\b"
)
_WHEELS = """{when: {toolkit: wheels}, run: 'uv pip install "cuda-toolkit[cudart,nvrtc]"'}  # nothing else brings one"""
_TEST_NAMES = ("test", "tests", "testing", "dev")
_JETPACKS = {"12": "6.2", "13": "7.2"}  # by toolkit major, for an Orin
_USUAL_PYTHONS = ">=3.11"


def matrix(root: Path, catalog: Catalog, schema: str) -> str:
    project = read(root)
    compiled = project.installable and has_cuda_sources(root)
    pythons = _pythons(project, catalog)
    extras = {found[3]: found for name in project.extras if (found := _CUDA_EXTRA.fullmatch(name))}
    allowed = torch.allowed_by(root, project, pythons[-1])
    with_torch = None if allowed is None else torch.axes(catalog, allowed, pythons)
    toolkits = with_torch.toolkits if with_torch else _toolkits(project, catalog, list(extras))
    majors = list(dict.fromkeys(map(major, toolkits)))
    cuda = [extras[one] for one in majors if one in extras]
    text = (files("cimatrix_templates") / "matrix.yml.j2").read_text(encoding="utf-8")
    return (
        Environment(trim_blocks=True, keep_trailing_newline=True)
        .from_string(text)
        .render(
            schema=schema,
            toolkits=", ".join(toolkits),
            pythons=", ".join(with_torch.pythons if with_torch else pythons),
            module=module_of(root, project) if project.installable else "",
            markers=_without_a_gpu(root),
            torch=", ".join(with_torch.releases) if with_torch else "",
            unpinned=allowed is not None and not with_torch,
            compiled=compiled,
            build_needs=shlex.join(_build_needs(project)),
            install=_install(project, cuda, allowed is not None, compiled),
            jetson=f"{{gpu: orin, jetpack: {next((_JETPACKS[one] for one in majors if one in _JETPACKS), '5.1')}}}",
        )
    )


def _toolkits(project: Project, catalog: Catalog, of_extras: list[str]) -> list[Version]:
    """The newest of each major that the project names, or else of the last two."""
    newest = {major(ctk): ctk for ctk in catalog.toolkits}
    named = of_extras or [one for text in project.dependencies for one in _majors(text, catalog)]
    return [newest[one] for one in sorted(newest.keys() & named) or list(newest)[-2:]]


def _build_needs(project: Project) -> list[str]:
    """For a build against the torch that is there. torch warns where it finds no NumPy."""
    needs = {
        one.name: str(one) for one in map(parsed, project.build_needs or ["setuptools"]) if one
    }
    needs.setdefault("numpy", "numpy")
    return [text for name, text in needs.items() if name != "torch"]


def _without_a_gpu(root: Path) -> str:
    """As pytest's `-m` takes it; empty where that would select no test."""
    markers = gpu_markers(root)
    if not (markers and has_unmarked_test(root, markers)):
        return ""
    return " and ".join(f"not {marker}" for marker in markers)


def _majors(text: str, catalog: Catalog) -> list[str]:
    """The toolkit majors that a requirement is for, by its name or by its range."""
    requirement = parsed(text)
    if (
        requirement
        and requirement.specifier
        and requirement.name in ("cuda-toolkit", "cuda-bindings", "cuda-python")
    ):
        return [
            major(ctk)
            for ctk in catalog.toolkits
            if any(f"{ctk}.{patch}" in requirement.specifier for patch in range(20))
        ]
    return _NAMES_A_MAJOR.findall(text.lower())


def _pythons(project: Project, catalog: Catalog) -> list[Version]:
    try:
        allowed = SpecifierSet(project.python or _USUAL_PYTHONS)
    except InvalidSpecifier:
        allowed = SpecifierSet("<0")
    pythons = [
        one for one in catalog.pythons if any(f"{one}.{patch}" in allowed for patch in range(30))
    ]
    if not pythons:
        raise BadInput(
            Diagnostic(
                f"requires-python '{project.python}' allows no Python from 3.8 on",
                Place("pyproject.toml"),
                help="mend it",
            )
        )
    return pythons


def _install(
    project: Project, cuda: list[re.Match[str]], has_torch: bool, compiled: bool
) -> list[str]:
    commands = [f"uv pip install {' '.join(_to_install(project, cuda, compiled))}"]
    needs = [project.requirements([found[0]]) for found in cuda] or [project.dependencies]
    if not has_torch and not all(any(map(_BRINGS_WHEELS.search, texts)) for texts in needs):
        commands.append(_WHEELS)
    return commands


def _to_install(project: Project, cuda: list[re.Match[str]], compiled: bool) -> Iterator[str]:
    extra = next((name for name in _TEST_NAMES if name in project.extras), "")
    group = next((name for name in _TEST_NAMES if name in project.groups), "")
    extras = [f"{found[1]}{found[2]}${{CIMATRIX_CTK_MAJOR}}{found[4]}" for found in cuda[:1]]
    testing = project.requirements([extra])
    if extra:
        extras.append(extra)
    own = (project.name or '"$CIMATRIX_BUILDS"/wheel/*.whl') if compiled else "."
    if project.installable:
        yield f'"{own}[{",".join(extras)}]"' if extras else own
    # A wheel does not carry uv's sources, and a project that is no package has only its needs.
    if (compiled and project.has_uv_sources) or (project.name and not project.installable):
        yield "-r pyproject.toml"
        yield from (f'--extra "{name}"' for name in extras)
    if group and not extra:
        testing += project.group(group)
        yield f"--group {shlex.quote(group)}"
    if not any(one and one.name.startswith("pytest") for one in map(parsed, testing)):
        yield "pytest"
