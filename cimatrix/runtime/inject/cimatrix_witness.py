"""What this very interpreter is: its version, its packages, and the toolkit libraries that it has loaded."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from typing import Mapping

_LIBRARY = re.compile(
    r"/.*/lib(nvrtc|nvJitLink|nvvm|cuda|cudart|cublas|cufft|curand|cusolver|cusparse)(-[0-9a-f]+)?\.so[.0-9]*$"
)


def interpreter() -> dict[str, object]:
    import sysconfig

    build = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    return {
        "python": "{}.{}".format(*sys.version_info) + build,
        "version": "{}.{}.{}".format(*sys.version_info) + build,
        "executable": sys.executable,
        # Windows on Arm also runs x86-64 Pythons, with x86-64 wheels.
        "arch": sysconfig.get_platform().partition("-")[2] if os.name == "nt" else None,
        "gpus_hidden": hides_gpus(os.environ),
    }


def python() -> dict[str, object]:
    return {**interpreter(), "packages": packages()}


def hides_gpus(env: Mapping[str, str]) -> bool:
    return env.get("CUDA_VISIBLE_DEVICES", "0").strip()[:1] in ("", "-")


def packages() -> dict[str, str]:
    """Read from folder names, which is far quicker than importlib.metadata. The first on the path wins."""
    found: dict[str, str] = {}
    for folder in sys.path:
        if not (os.path.isdir(folder) and os.access(folder, os.R_OK)):
            continue
        for entry in sorted(os.listdir(folder)):
            stem, kind = os.path.splitext(entry)
            if kind in (".dist-info", ".egg-info"):
                name, *version = re.split(
                    r"-(?=[0-9])", re.sub(r"-py[0-9.]+(-.*)?$", "", stem), maxsplit=1
                )
                name = re.sub(r"[-_.]+", "-", name).lower()
                found.setdefault(
                    name, version[0].replace("_", "+") if version else _stated(folder, entry)
                )
    return found


def _stated(folder: str, entry: str) -> str:
    from importlib.metadata import Distribution

    return str(Distribution.at(os.path.join(folder, entry)).metadata.get_all("Version", [""])[0])


def libraries() -> dict[str, str]:
    """Each loaded toolkit library with its origin. Only Linux tells."""
    if not os.path.exists("/proc/self/maps"):
        return {}
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        files = {
            found[0]
            for found in map(_LIBRARY.search, (line for line in maps if ".so" in line))
            if found
        }
    return {file: _origin(file) for file in sorted(files)}


def _origin(file: str) -> str:
    inside = re.search(r"/(?:site|dist)-packages/(.+)", file) or re.search(
        r"/(nvidia/[^/]+/(?:nvvm/)?lib(?:64)?/[^/]+)$", file
    )
    if not inside:
        return "system"
    # Installers may link files in from a cache, so it is the path below site-packages that is compared.
    ours = any(os.path.realpath(os.path.join(folder, inside[1])) == file for folder in sys.path)
    if ours:
        return "wheel"
    return "other wheel" if "-packages/" in file else "system"


def open_report(folder: str) -> int:
    name = f"{time.time_ns()}-{os.getpid()}"
    return os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def write(report: int, record: dict[str, object]) -> None:
    os.write(report, f"\n{json.dumps(record)}\n".encode())


def report_exit(folder: str) -> None:
    """Every Python of a suite says what it was, since not all tests are run by pytest."""
    if not os.path.isdir(folder):  # it has outlived the run
        return
    main = getattr(getattr(sys.modules.get("__main__"), "__spec__", None), "name", "")
    record = {"unittest": python()} if main == "unittest.__main__" else {"process": interpreter()}
    report = open_report(folder)
    write(report, {**record, "libraries": libraries(), "tox": "tox" in sys.modules})
    os.close(report)


if __name__ == "__main__":
    print(json.dumps(python()))
