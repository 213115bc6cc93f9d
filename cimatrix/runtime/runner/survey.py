"""A host with no row: what `probe` prints, and the facts of `run --here`."""

from collections.abc import Mapping
from typing import Any

from ..host.probe import Host
from ..plan.facts import Facts
from ..plan.fields import flag
from ..plan.model import Plan
from ..plan.versions import major, minor
from ..report.document import Table
from ..report.errors import count

# The toolkit's own wheels carry its minor, unlike cuBLAS and the other libraries.
_TELLING = ("nvidia-cuda-nvrtc", "nvidia-cuda-runtime", "nvidia-nvjitlink", "nvidia-cuda-nvcc")


def toolkit_wheel(packages: Mapping[str, str]) -> tuple[str, str] | None:
    """The installed wheel that tells which toolkit the wheels are of, with its version."""
    names = (name + suffix for name in _TELLING for suffix in ("", "-cu12", "-cu11"))
    return next(((name, packages[name]) for name in names if name in packages), None)


def as_json(host: Host, python: Mapping[str, Any]) -> dict[str, Any]:
    wheel, bindings = toolkit_wheel(python["packages"]), python["packages"].get("cuda-bindings")
    data = host.as_json() | {"python": python["python"], "toolkit": wheel and minor(wheel[1]), "bindings": bindings}
    data["sources"] = host.sources | {
        "python": python["executable"],
        "toolkit": " ".join(wheel) if wheel else "",
        "bindings": "cuda-bindings" if bindings else "",
    }
    return data


def as_table(host: Host, python: Mapping[str, Any]) -> Table:
    data = as_json(host, python)
    sources = data["sources"]
    gpus = ", ".join(dict.fromkeys(f"{gpu['name']} (cc {gpu['cc']})" for gpu in host.gpus))
    driver = " ".join(filter(None, [host.driver, host.driver_branch and f"R{host.driver_branch}"]))
    rows = [
        ("system", f"{host.os} {host.arch}", ""),
        ("gpus", f"{count(len(host.gpus), 'visible GPU')}: {gpus}" if gpus else "none", host.error or "the driver API"),
        ("driver", driver, sources["driver"]),
        ("driver API", host.driver_cuda and host.driver_cuda + ", forward compatibility" * host.compat, host.library),
        ("NVML", "works" if host.nvml else "does not work", sources["nvml"]),
        *[("Jetson", f"JetPack {host.jetpack or 'unknown'}, L4T {host.l4t or 'unknown'}", sources["l4t"])]
        * host.jetson,
        *(
            (label, data[key], sources[key])
            for label, key in (("headers",) * 2, ("toolkit wheels", "toolkit"), ("bindings",) * 2, ("python",) * 2)
        ),
    ]
    return Table(("fact", "found", "from"), [(fact, found or "none", source) for fact, found, source in rows])


def facts_here(plan: Plan, host: Host, python: Mapping[str, Any]) -> Facts:
    wheel = toolkit_wheel(python["packages"])
    ctk = minor(wheel[1]) if wheel else host.headers
    facts = {
        "os": host.os,
        "arch": host.arch,
        "python": python["python"],
        "free-threaded": flag(python["python"].endswith("t")),
        "ctk": ctk or "none",
        "toolkit": "wheels" if wheel else ctk and "system",
        "gpu": (host.gpus[0]["model"] or "any") if host.gpus else "none",
        "gpus": host.gpus and str(len(host.gpus)),
        "driver": _driver_names(plan, host, ctk),
        "jetpack": host.jetpack,
        "compat": flag(host.compat),
        "optional": "false",
        **{axis: python["packages"].get(package, "").partition("+")[0] for axis, package in plan.custom.items()},
        **host.facts(ctk),
    }
    return Facts({key: value for key, value in facts.items() if value}, python["packages"])


def _driver_names(plan: Plan, host: Host, ctk: str | None) -> tuple[str, ...]:
    """This driver's version and branch, and what the rows on that branch call it."""
    if not host.driver_branch:
        return ()
    rows = (row for row in plan.rows if row.expected.known_branch == host.driver_branch)
    named = {row.fields.texts()["driver"] for row in rows if not ctk or major(row.fields.texts()["ctk"]) == major(ctk)}
    return (host.driver or host.driver_branch, host.driver_branch, *sorted(name for name in named if name[0].isalpha()))
