"""The `catalog` section, and the file that `update` writes. Most matrices have neither, so this loads on demand."""

from typing import Annotated, Literal

from .types import (
    Branch,
    Many,
    Minor,
    Model,
    Name,
    NoExpression,
    Package,
    Read,
    Text,
    Version,
    doc,
    matching,
)

_MAY_BE_BARE = Read(
    lambda value: {} if value is None else value,
    lambda schema: {"anyOf": [{"type": "null"}, schema]},
)


class ToolkitPatch(Model):
    driver: Branch = doc("The driver branch that came with it.", "")
    releases: Many[Text] = doc("Its releases on the package index.", [])
    pins: dict[Package, tuple[Version, Version]] = doc(
        "Each component's lowest and highest pin.", {}
    )
    no_wheels: Many[Literal["amd64", "arm64"]] = doc("Architectures that have no wheels.", [])


class DriverPatch(Model):
    cuda: Minor = doc("Its API version.", "")
    end_of_life: Text = doc("The month in which support ends, as 2028-06.", "")
    windows: tuple[Branch, Branch] | None = doc("Its lowest and highest Windows number.")
    compat: Many[Minor] = doc("The forward-compatibility packages that run on it.", [])


class GpuPatch(Model):
    label: NoExpression = doc("Its name in messages.", "")
    cc: Minor = doc("Its compute capability.", "")
    arch: Literal["amd64", "arm64"] | None = doc("Its host's architecture, if it has only one.")
    first_ctk: Minor = doc("The first toolkit that can target it.", "")
    first_driver: Branch = doc("No older branch can drive it.", "")
    listed: Branch = doc("The first branch known to drive it; `earliest` is not below it.", "")
    last_driver: Branch = doc("No newer branch drives it.", "")
    geforce: bool = doc("It cannot use forward compatibility.", False)
    jetson: bool = doc("It is a Jetson module.", False)
    by_cc: bool = doc("Recognise it by its compute capability, not by its name.", False)
    also: Many[Name] = doc("Other names of it, as words of what the driver reports.", [])
    nvml: bool = doc("NVML answers a query for its memory.", True)


class JetpackPatch(Model):
    l4t: dict[Version, Version] = doc("Jetson Linux release to JetPack release.", {})
    ctk: Minor = doc("The toolkit that it comes with.", "")
    upgrades: Many[Minor] = doc("The toolkits that an upgrade package brings.", [])
    python: Minor = doc("The system's Python.", "")
    gpus: Many[Name] = doc("The modules that it runs on.", [])
    tegra: bool = doc("Its toolkit is not that of Arm servers, so wheels do not fit.", False)


_Variant = Annotated[str, matching(r"cpu|cu[0-9]{3,4}", "a variant of torch, such as cu130")]
_Platform = Literal["linux-amd64", "linux-arm64", "windows-amd64", "windows-arm64"]
_Python = Annotated[str, matching(r"3\.[0-9]{1,2}t?", "a Python, such as 3.14 or 3.14t")]


class TorchPatch(Model):
    newest: Version = doc("Its newest patch release.", "")
    pypi: dict[_Platform, _Variant] = doc("The variant that PyPI has, for each platform.", {})
    pythons: dict[_Platform, Many[_Python]] = doc("The Pythons on PyPI, for each platform.", {})
    index_pythons: dict[_Platform, Many[_Python]] = doc("Those that only PyTorch's index has.", {})
    variants: dict[_Variant, dict[_Platform, Many[Minor]]] = doc(
        "Each variant's platforms, with the compute capabilities that it has code for, if known.",
        {},
    )
    guessed: Many[_Variant] = doc("The variants whose capabilities are not confirmed.", [])
    incomplete: bool = doc("It may have more variants.", False)


class CatalogPatch(Model):
    sources: Many[Text] = doc("Where these facts come from.", [])
    toolkits: dict[Minor, Annotated[ToolkitPatch, _MAY_BE_BARE]] = doc("Toolkit minors.", {})
    drivers: dict[Branch, DriverPatch] = doc("Driver branches.", {})
    gpus: dict[Name, GpuPatch] = doc(
        "GPUs, named by words of the name that the driver reports.", {}
    )
    jetpacks: dict[Minor, JetpackPatch] = doc("JetPack minors.", {})
    torch: dict[Minor, TorchPatch] = doc("PyTorch minors.", {})
