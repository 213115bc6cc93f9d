"""Whether the machine is the row's. This needs no install, so a wrong runner costs seconds."""

from collections.abc import Iterator

from ..host.host import Host
from ..plan.fields import ANY, Fields, System
from ..plan.hardware import DriverDemand, Hardware, Hold
from ..plan.row import Row
from ..plan.versions import Version, agrees
from ..report.errors import Diagnostic, count
from .difference import difference

_REROUTE = "send the row to another machine in `runners`"


def host_differences(row: Row, host: Host, hardware: Hardware) -> Iterator[Diagnostic]:
    fields = row.fields
    if row.portable:
        return
    builds_in_wsl = row.build and fields.os is System.LINUX and host.os == System.WSL
    if fields.os != host.os and not builds_in_wsl:
        yield difference("os", fields.os, host.os, _REROUTE)
    if fields.arch != host.arch:
        yield difference("arch", fields.arch, host.arch, _REROUTE)
    if not fields.has_gpu:
        return
    yield from _gpus(fields, host, hardware)
    yield from _memory(fields, host)
    yield from _jetson(fields, host)
    if host.driver_cuda:
        if row.driver:
            yield from _driver(row.driver, fields.driver, host, hardware)
        yield from _reach(row, host, host.driver_cuda)


def header_differences(fields: Fields, host: Host) -> Iterator[Diagnostic]:
    if fields.ctk and fields.needs_headers and host.headers != fields.ctk.minor:
        found = f"{host.headers} in" if host.headers else "no"
        way_out = "install that toolkit, and point CUDA_PATH or CUDA_HOME at it"
        yield difference(
            "toolkit headers", fields.ctk.minor, f"{found} {host.sources.headers}", way_out
        )


def _gpus(fields: Fields, host: Host, hardware: Hardware) -> Iterator[Diagnostic]:
    if not host.gpus:
        way_out = "check the driver and CUDA_VISIBLE_DEVICES; a container needs `--gpus all` or `--runtime nvidia`"
        if host.stub:
            way_out = f"take the folder of {host.library} off the library path"
        yield difference("gpu", fields.gpu, f"none: {host.error or 'no GPU is visible'}", way_out)
        return
    if len(host.gpus) < fields.gpus:
        yield difference(
            "gpus", f"at least {fields.gpus}", count(len(host.gpus), "visible GPU"), _REROUTE
        )
    least = hardware.least_cc.get(str(fields.ctk.major)) if fields.ctk else None
    # Tests take the first devices, so a right one further down the list does not help.
    for gpu in {gpu.name: gpu for gpu in host.gpus[: fields.gpus]}.values():
        if fields.gpu != ANY and not hardware.is_model(fields.gpu, gpu.name, gpu.cc):
            yield difference(
                "gpu", fields.gpu, gpu.name, f"{_REROUTE}, or choose with CUDA_VISIBLE_DEVICES"
            )
        elif least and gpu.cc < least:
            yield difference(
                "gpu", f"compute capability {least} or newer", f"{gpu.name} with {gpu.cc}", _REROUTE
            )


def _memory(fields: Fields, host: Host) -> Iterator[Diagnostic]:
    """A display takes a little. A process that an earlier job left behind takes most, as JAX's three quarters."""
    if host.jetson:  # there the GPU's memory is the system's
        return
    for index, memory in enumerate(host.memory[: fields.gpus]):
        if memory and memory.free * 4 < memory.total:
            found = f"{(memory.total - memory.free) >> 20:,} MiB of {memory.total >> 20:,} MiB in use before the row"
            way_out = "end what holds it; nvidia-smi on the host names the processes"
            yield difference(f"the memory of GPU {index}", "a quarter or more free", found, way_out)


def _jetson(fields: Fields, host: Host) -> Iterator[Diagnostic]:
    wanted = fields.jetpack
    if wanted is None:
        if host.jetson and fields.gpu == ANY:
            way_out = "give Jetson rows their `gpu` and `jetpack`"
            yield difference("gpu", "one that is not a Jetson", "a Jetson", way_out)
    elif not host.l4t:
        way_out = "in a container, mount /etc/nv_tegra_release" if host.jetson else _REROUTE
        yield difference("jetpack", wanted, "no /etc/nv_tegra_release", way_out)
    elif not host.jetpack:
        yield difference(
            "jetpack",
            wanted,
            f"the unknown L4T {host.l4t}",
            "add that release under `catalog.jetpacks`",
        )
    elif not agrees(host.jetpack, wanted):
        way_out = f"{_REROUTE}, or change the row's `jetpack`"
        yield difference("jetpack", wanted, f"{host.jetpack} (L4T {host.l4t})", way_out)


def _driver(
    demand: DriverDemand, name: str, host: Host, hardware: Hardware
) -> Iterator[Diagnostic]:
    branch = host.driver_branch
    if demand.hold is Hold.VERSION:
        wanted: str = demand.value
        met = bool(host.driver and agrees(host.driver, demand.value))
    elif demand.hold is Hold.BRANCH:
        wanted = f"R{name}" if name == demand.value else f"R{demand.value} ({name})"
        met = branch == demand.value
    else:
        wanted = f"R{demand.value} or newer ({name})"
        last = hardware.last_driver_of(host.model, host.gpus[0].cc) if host.gpus else None
        met = bool(branch and branch >= demand.value) or bool(last and last < demand.value)
    if not met:
        found = (
            f"{host.driver or 'a driver'} (R{branch})" if branch else "a driver of unknown version"
        )
        yield difference(
            "driver", wanted, found, f"{_REROUTE}, or say under `drivers` what this fleet has"
        )


def _reach(row: Row, host: Host, api: Version) -> Iterator[Diagnostic]:
    """Whether the driver's library is the one that the row means, and can run its toolkit."""
    ctk = row.fields.ctk
    if ctk and api.major < ctk.major:
        yield difference(
            "driver API", f"{ctk.major}.0 or newer, for CUDA {ctk.minor}", api, _REROUTE
        )
    elif ctk and row.fields.jetpack and api < ctk.minor and row.expected.known_api == ctk.minor:
        wanted = f"{ctk.minor}, from the upgrade package of that toolkit"
        way_out = "install cuda-compat and put its folder on LD_LIBRARY_PATH"
        yield difference("driver API", wanted, f"{api} in {host.library}", way_out)
    elif ctk and row.fields.compat and not (host.compat and api >= ctk.minor):
        wanted = f"the forward-compatibility library of {ctk.minor}"
        way_out = "install cuda-compat and put its folder on LD_LIBRARY_PATH"
        yield difference("compat", wanted, f"API {api} in {host.library}", way_out)
    if host.compat and not row.fields.compat and row.holds_driver:
        found = f"the forward-compatibility library {host.library}"
        way_out = "take it off the library path, or give the row `compat: true`"
        yield difference("driver", "the driver's own library", found, way_out)
