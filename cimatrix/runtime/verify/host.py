"""Whether the machine is the row's. This needs no install, so a wrong runner costs seconds."""

from collections.abc import Iterator

from ..host.probe import Host
from ..plan.hardware import Hardware
from ..plan.row import Row
from ..plan.versions import agrees, major, minor, numbers
from ..report.errors import Diagnostic, count

_REROUTE = "send the row to another machine in `runners`"


def difference(what: str, wanted: str, found: str, way_out: str) -> Diagnostic:
    return Diagnostic(f"{what}: wanted {wanted}, found {found}", help=way_out)


def host_differences(row: Row, host: Host, hardware: Hardware) -> Iterator[Diagnostic]:
    for field, found in (("os", host.os), ("arch", host.arch)):
        if row.fields.texts()[field] != found:
            yield difference(field, row.fields.texts()[field], found, _REROUTE)
    if row.fields.has_gpu:
        yield from _gpus(row, host, hardware)
        yield from _jetson(row, host)
        if host.driver_cuda:
            yield from _driver(row, host, hardware)
            yield from _reach(row, host, host.driver_cuda)
    if row.fields.texts().get("toolkit") in ("system", "both") and host.headers != minor(row.fields.texts()["ctk"]):
        found = f"{host.headers} in" if host.headers else "no"
        way_out = "install that toolkit, and point CUDA_PATH or CUDA_HOME at it"
        yield difference(
            "toolkit headers", minor(row.fields.texts()["ctk"]), f"{found} {host.sources['headers']}", way_out
        )


def _gpus(row: Row, host: Host, hardware: Hardware) -> Iterator[Diagnostic]:
    model, number = row.fields.texts()["gpu"], int(row.fields.texts()["gpus"])
    if not host.gpus:
        way_out = "check the driver and CUDA_VISIBLE_DEVICES; a container needs `--gpus all` or `--runtime nvidia`"
        way_out = f"take the folder of {host.library} off the library path" if host.stub else way_out
        yield difference("gpu", model, f"none: {host.error or 'no GPU is visible'}", way_out)
        return
    if len(host.gpus) < number:
        yield difference("gpus", f"at least {number}", count(len(host.gpus), "visible GPU"), _REROUTE)
    # Tests take the first devices, so a right one further down the list does not help.
    for gpu in {gpu["name"]: gpu for gpu in host.gpus[:number]}.values():
        least = hardware.least_cc.get(major(row.fields.texts()["ctk"]), "0")
        if model != "any" and not hardware.is_model(model, gpu["name"], gpu["cc"]):
            yield difference("gpu", model, gpu["name"], f"{_REROUTE}, or choose with CUDA_VISIBLE_DEVICES")
        elif numbers(gpu["cc"]) < numbers(least):
            yield difference("gpu", f"compute capability {least} or newer", f"{gpu['name']} with {gpu['cc']}", _REROUTE)


def _jetson(row: Row, host: Host) -> Iterator[Diagnostic]:
    wanted = row.fields.texts().get("jetpack")
    if wanted is None:
        if host.jetson and row.fields.texts()["gpu"] == "any":
            yield difference(
                "gpu", "one that is not a Jetson", "a Jetson", "give Jetson rows their `gpu` and `jetpack`"
            )
    elif not host.l4t:
        way_out = "in a container, mount /etc/nv_tegra_release" if host.jetson else _REROUTE
        yield difference("jetpack", wanted, "no /etc/nv_tegra_release", way_out)
    elif not host.jetpack:
        yield difference("jetpack", wanted, f"the unknown L4T {host.l4t}", "add that release under `catalog.jetpacks`")
    elif not agrees(host.jetpack, wanted):
        yield difference(
            "jetpack", wanted, f"{host.jetpack} (L4T {host.l4t})", f"{_REROUTE}, or change the row's `jetpack`"
        )


def _driver(row: Row, host: Host, hardware: Hardware) -> Iterator[Diagnostic]:
    name, branch = row.fields.texts().get("driver", ""), int(host.driver_branch or 0)
    found = f"{host.driver or 'a driver'} (R{branch})" if branch else "a driver of unknown version"
    way_out = f"{_REROUTE}, or say under `drivers` what this fleet has"
    if (version := _demanded(row, "version")) and not (host.driver and agrees(host.driver, version)):
        yield difference("driver", version, found, way_out)
    if (wanted := _demanded(row, "branch")) and branch != int(wanted):
        yield difference("driver", f"R{wanted}" + f" ({name})" * (name != wanted), found, way_out)
    if (least := _demanded(row, "least")) and branch < int(least):
        board = hardware.gpus.get(host.gpus[0]["model"]) if host.gpus else None
        if not (board and board.last_driver and board.last_driver < least):
            yield difference("driver", f"R{least} or newer ({name})", found, way_out)


def _reach(row: Row, host: Host, api: str) -> Iterator[Diagnostic]:
    """Whether the driver's library is the one that the row means, and can run its toolkit."""
    ctk, compat = row.fields.texts()["ctk"], row.fields.texts()["compat"] == "true"
    if ctk != "none" and numbers(api)[0] < numbers(ctk)[0]:
        yield difference("driver API", f"{major(ctk)}.0 or newer, for CUDA {minor(ctk)}", api, _REROUTE)
    elif compat and not (host.compat and numbers(api) >= numbers(ctk)[:2]):
        way_out = "install cuda-compat and put its folder on LD_LIBRARY_PATH"
        yield difference(
            "compat", f"the forward-compatibility library of {minor(ctk)}", f"API {api} in {host.library}", way_out
        )
    if host.compat and not compat and row.holds_driver:
        way_out = "take it off the library path, or give the row `compat: true`"
        yield difference(
            "driver", "the driver's own library", f"the forward-compatibility library {host.library}", way_out
        )


def _demanded(row: Row, hold: str) -> str:
    return row.driver.value if row.driver and row.driver.hold == hold else ""
