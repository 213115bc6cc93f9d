"""The fields of a row, and what follows from them."""

from collections.abc import Mapping
from enum import Enum
from functools import cache
from typing import NamedTuple

from .versions import PythonVersion, Version

FIELDS = ("os", "arch", "python", "ctk", "toolkit", "gpu", "gpus", "driver", "jetpack", "compat")
ANY = "any"  # as a GPU or a driver
NONE = "none"  # as a GPU or a toolkit


class Word(str, Enum):
    """A choice that is written, printed and stored as its word."""

    def __str__(self) -> str:
        return str.__str__(self)

    def __format__(self, specification: str) -> str:
        return str.__format__(self, specification)


class System(Word):
    LINUX = "linux"
    WINDOWS = "windows"
    WSL = "wsl"


class Arch(Word):
    AMD64 = "amd64"
    ARM64 = "arm64"


class ToolkitKind(Word):
    WHEELS = "wheels"
    SYSTEM = "system"
    BOTH = "both"
    UNPINNED = "unpinned"


class EnvironmentKind(Word):
    FRESH = "fresh"
    SYSTEM_SITE = "system-site"


class Fields(NamedTuple):
    os: System
    arch: Arch
    python: PythonVersion
    ctk: Version | None
    toolkit: ToolkitKind | None
    gpu: str  # a model of the catalog, ANY or NONE
    gpus: int  # 0 with no GPU
    driver: str  # a name or a number, as written; empty with no GPU, and on a Jetson
    jetpack: Version | None
    compat: bool
    custom: tuple[tuple[str, str], ...] = ()  # each axis with its value

    @property
    def has_gpu(self) -> bool:
        return self.gpu != NONE

    @property
    def platform(self) -> str:
        return f"{self.os}-{self.arch}"

    @property
    def needs_headers(self) -> bool:
        return self.toolkit in (ToolkitKind.SYSTEM, ToolkitKind.BOTH)

    @property
    def needs_wheels(self) -> bool:
        return self.toolkit not in (None, ToolkitKind.SYSTEM)

    @property
    def holds_minor(self) -> bool:
        """Whether the row is held to its toolkit's minor, and not only to the major."""
        return self.toolkit not in (None, ToolkitKind.UNPINNED)

    def texts(self) -> Mapping[str, str]:
        """As they are written, without those that the row does not have."""
        return _texts(self)


def flag(value: bool) -> str:
    return "true" if value else "false"


def read_fields(texts: Mapping[str, str]) -> Fields:
    """From values that are in their one spelling."""
    return _read(tuple(texts.items()))


@cache
def _read(items: tuple[tuple[str, str], ...]) -> Fields:
    texts = dict(items)
    return Fields(
        os=System(texts["os"]),
        arch=Arch(texts["arch"]),
        python=PythonVersion(texts.get("python", "")),
        ctk=None if texts["ctk"] == NONE else Version(texts["ctk"]),
        toolkit=ToolkitKind(texts["toolkit"]) if "toolkit" in texts else None,
        gpu=texts["gpu"],
        gpus=int(texts.get("gpus", 0)),
        driver=texts.get("driver", ""),
        jetpack=Version(texts["jetpack"]) if "jetpack" in texts else None,
        compat=texts["compat"] == "true",
        custom=tuple([item for item in items if item[0] not in FIELDS]),
    )


@cache
def _texts(fields: Fields) -> dict[str, str]:
    written = fields._asdict() | {"ctk": fields.ctk or NONE, "compat": flag(fields.compat)}
    built_in = {field: str(written[field]) for field in FIELDS if written[field]}
    return built_in | dict(fields.custom)
