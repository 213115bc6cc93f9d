"""The kinds of entry in the catalog. `config/catalog.py` describes each fact for users."""

from typing import NamedTuple

from ..runtime.plan.fields import Arch
from ..runtime.plan.versions import PythonVersion, Variant, Version
from ..runtime.records import hyphenated


@hyphenated
class Toolkit(NamedTuple):
    releases: list[str] = []
    pins: dict[str, tuple[Version, Version]] = {}  # each component's lowest and highest
    no_wheels: list[Arch] = []
    driver: Version | None = None


@hyphenated
class Major(NamedTuple):
    floor: Version | None = None  # the oldest driver branch that runs it
    linux: Version | None = None  # the oldest build of that branch
    windows: Version | None = None
    least_cc: Version | None = None


@hyphenated
class Driver(NamedTuple):
    cuda: Version
    end_of_life: str = ""
    windows: tuple[Version, Version] | None = None
    compat: list[Version] = []  # the forward-compatibility packages that NVIDIA supports on it
    compat_allowed: list[Version] = []  # others that say that they run on it
    compat_unconfirmed: list[Version] = []  # others that may, and so are not refused


@hyphenated
class Gpu(NamedTuple):
    label: str
    cc: Version
    arch: Arch | None = None
    first_ctk: Version | None = None
    first_driver: Version | None = None
    listed: Version | None = None
    last_driver: Version | None = None
    geforce: bool = False
    jetson: bool = False
    by_cc: bool = False
    also: list[str] = []
    nvml: bool = True


class Jetpack(NamedTuple):
    ctk: Version
    python: Version
    gpus: list[str]
    l4t: dict[Version, Version] = {}
    upgrades: list[Version] = []
    unconfirmed: list[Version] = []  # toolkits that may run, and so are not refused
    tegra: bool = False


@hyphenated
class Platform(NamedTuple):
    first_ctk: Version | None = None
    first_driver: Version | None = None
    least_cc: Version | None = None
    supported_cc: Version | None = None  # an older GPU may work


@hyphenated
class PythonRelease(NamedTuple):
    end_of_life: str


@hyphenated
class TorchRelease(NamedTuple):
    newest: Version | None = None
    pypi: dict[str, Variant] = {}  # by platform
    pythons: dict[str, list[PythonVersion]] = {}
    index_pythons: dict[str, list[PythonVersion]] = {}
    # By variant and platform, the compute capabilities with code; none where they are not known.
    variants: dict[Variant, dict[str, list[Version]]] = {}
    guessed: list[Variant] = []
    incomplete: bool = False
