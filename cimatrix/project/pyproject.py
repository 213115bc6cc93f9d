"""What `pyproject.toml` says a project needs."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ..runtime.report.errors import BadInput, Diagnostic, Place


class Project(NamedTuple):
    name: str
    python: str
    dependencies: list[str]
    extras: dict[str, list[str]]
    groups: dict[str, list[object]]
    static: bool  # its dependencies can be read without building it
    installable: bool
    has_uv_sources: bool
    build_needs: list[str]

    def requirements(self, extras: Iterable[str]) -> list[str]:
        """With these extras, and those that they name in turn."""
        found = list(self.dependencies)
        wanted = list(map(canonicalize_name, extras))
        for extra in wanted:
            for text in self.extras.get(extra, []):
                requirement = parsed(text)
                if requirement and canonicalize_name(requirement.name) == self.name:
                    wanted += [
                        name
                        for name in map(canonicalize_name, sorted(requirement.extras))
                        if name not in wanted
                    ]
                else:
                    found.append(text)
        return found

    def group(self, name: str) -> list[str]:
        found = []
        wanted = [canonicalize_name(name)]
        for group in wanted:
            for item in self.groups.get(group, []):
                if isinstance(item, str):
                    found.append(item)
                elif (
                    other := canonicalize_name(str(table(item).get("include-group")))
                ) not in wanted:
                    wanted.append(other)
        return found


def parsed(text: str) -> Requirement | None:
    try:
        return Requirement(text)
    except InvalidRequirement:
        return None


def toml(file: Path) -> dict[str, object]:
    try:
        return tomllib.loads(file.read_bytes().decode("utf-8-sig")) if file.is_file() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BadInput(
            Diagnostic(f"not valid TOML: {error}", Place(file.name), help="mend the file")
        ) from None


def table(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def read(folder: Path) -> Project:
    data = toml(folder / "pyproject.toml")
    project = table(data.get("project"))
    poetry = table(table(data.get("tool")).get("poetry"))
    uv = table(table(data.get("tool")).get("uv"))
    has_metadata = (
        bool(project or poetry or data.get("build-system")) or (folder / "setup.py").is_file()
    )
    return Project(
        name=canonicalize_name(str(project.get("name", ""))),
        python=str(project.get("requires-python", "")),
        dependencies=list(
            map(str, listed(project.get("dependencies")) or table(poetry.get("dependencies")))
        ),
        extras={
            canonicalize_name(name): list(map(str, listed(items)))
            for name, items in table(project.get("optional-dependencies")).items()
        },
        groups={
            canonicalize_name(name): listed(items)
            for name, items in table(data.get("dependency-groups")).items()
        },
        static=bool(project)
        and not poetry.get("dependencies")
        and not {"dependencies", "optional-dependencies"}
        & set(map(str, listed(project.get("dynamic")))),
        has_uv_sources=bool(uv.get("sources")),
        build_needs=list(map(str, listed(table(data.get("build-system")).get("requires")))),
        installable=uv.get("package") is not False and has_metadata,
    )
