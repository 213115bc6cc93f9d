"""The fields of a row, and what follows from them."""

from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from typing import NamedTuple, TypeVar

from .versions import PythonVersion, Version

T = TypeVar("T")
FIELDS = ("os", "arch", "python", "ctk", "toolkit", "gpu", "gpus", "driver", "jetpack", "compat")
# A built-in field only in a matrix that uses it, since a custom axis may have its name.
TORCH = "torch"
BUILT_IN_FIELDS = (*FIELDS, TORCH)
ANY = "any"  # as a GPU or a driver
NONE = "none"  # as a GPU or a toolkit


class Word(str, Enum):
    """A choice that is written, printed and stored as its word."""

    __str__ = str.__str__
    __format__ = str.__format__  # type: ignore[assignment]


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
    CONDA = "conda"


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
    custom: tuple[tuple[str, str], ...] = ()  # torch and each custom axis, with its value

    @property
    def has_gpu(self) -> bool:
        return self.gpu != NONE

    @property
    def torch(self) -> Version | None:
        release = dict(self.custom).get(TORCH, NONE)
        return None if release == NONE else Version(release)

    @property
    def platform(self) -> str:
        return f"{self.os}-{self.arch}"

    @property
    def built_on(self) -> System:
        """WSL runs what Linux builds."""
        return System.LINUX if self.os is System.WSL else self.os

    @property
    def needs_headers(self) -> bool:
        return self.toolkit in (ToolkitKind.SYSTEM, ToolkitKind.BOTH)

    @property
    def needs_wheels(self) -> bool:
        return self.toolkit not in (None, ToolkitKind.SYSTEM, ToolkitKind.CONDA)

    @property
    def is_conda(self) -> bool:
        return self.toolkit is ToolkitKind.CONDA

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
        _typed(System, texts.pop("os")),
        _typed(Arch, texts.pop("arch")),
        _typed(PythonVersion, texts.pop("python", "")),
        None if (ctk := texts.pop("ctk")) == NONE else _typed(Version, ctk),
        _typed(ToolkitKind, texts.pop("toolkit")) if "toolkit" in texts else None,
        texts.pop("gpu"),
        int(texts.pop("gpus", 0)),
        texts.pop("driver", ""),
        _typed(Version, texts.pop("jetpack")) if "jetpack" in texts else None,
        texts.pop("compat") == "true",
        tuple(texts.items()),  # what is left is custom
    )


@cache
def _typed(kind: Callable[[str], T], text: str) -> T:
    """Thousands of rows share a few values."""
    return kind(text)


@cache
def _texts(fields: Fields) -> dict[str, str]:
    values = (
        fields.os,
        fields.arch,
        fields.python,
        fields.ctk or NONE,
        fields.toolkit,
        fields.gpu,
        str(fields.gpus or ""),
        fields.driver,
        fields.jetpack,
        flag(fields.compat),
    )
    texts = {field: str(value) for field, value in zip(FIELDS, values, strict=True) if value}
    texts.update(fields.custom)
    return texts
