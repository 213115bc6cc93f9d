"""What this host is."""

import json
import os
import platform
import re
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..plan.conditions import spelling
from ..plan.fields import flag
from ..plan.hardware import Hardware
from ..plan.versions import Version, numbers
from ..report.errors import BadInput, Diagnostic

_TIMEOUT = "20"
_STUB = 34
_MEANINGS = {
    _STUB: "the library is the toolkit's stub, not a driver",
    100: "no GPU is visible",
    803: "the library does not match the kernel driver",
    804: "this GPU cannot use a forward-compatibility package",
}


class Host(NamedTuple):
    os: str
    arch: str
    gpus: list[dict[str, str]]  # the visible ones: name, cc, model
    error: str  # why CUDA did not start
    library: str
    stub: bool
    compat: bool
    driver: str | None
    driver_branch: str | None
    driver_cuda: str | None
    nvml: bool
    jetson: bool
    l4t: str | None
    jetpack: str | None
    headers: str | None
    sources: dict[str, str]  # where a fact came from

    def as_json(self) -> dict[str, Any]:
        return {key.replace("_", "-"): value for key, value in self._asdict().items()}

    def facts(self, ctk: str | None) -> dict[str, str]:
        """The condition keys that this host decides. Those that it does not have are left out."""
        facts = {
            "driver-branch": self.driver_branch,
            "driver-cuda": self.driver_cuda,
            "ptx-jit": ctk and self.driver_cuda and flag(numbers(self.driver_cuda) >= numbers(ctk)[:2]),
            "cc": self.gpus[0]["cc"] if self.gpus else None,
            "jetson": flag(self.jetson),
            "nvml": flag(self.nvml),
        }
        return {key: value for key, value in facts.items() if value}


def probe(hardware: Hardware, env: Mapping[str, str], *, driver: bool = True) -> Host:
    answers = _ask_driver(env) if driver else {}
    gpus = [gpu | {"model": hardware.model_of(gpu["name"], gpu["cc"]) or ""} for gpu in answers.get("gpus", [])]
    l4t, library = _l4t(), answers.get("library", "")
    jetson = (
        bool(l4t)
        or "tegra" in platform.release()
        or any(hardware.gpus[gpu["model"]].jetson for gpu in gpus if gpu["model"])
    )
    api = Version.from_cuda_number(answers["api"]) if answers.get("api") else None
    version, source, branch, compat = _driver(hardware, answers, api, jetson) if driver else (None, "", None, False)
    headers, header_file = _headers(env)
    return Host(
        os=_system(),
        arch=spelling("arch", platform.machine()),
        gpus=gpus,
        error=_error(answers),
        library=library,
        stub=answers.get("status") == _STUB,
        compat=compat,
        driver=version,
        driver_branch=branch,
        driver_cuda=api,
        nvml=answers.get("nvml", False),
        jetson=jetson,
        l4t=l4t,
        jetpack=hardware.jetpack_of(Version(l4t)) if l4t else None,
        headers=headers,
        sources={
            "driver": source,
            "driver-cuda": library,
            "nvml": answers.get("nvml_error") or "",
            "headers": header_file,
            "l4t": "/etc/nv_tegra_release" if l4t else "",
        },
    )


def _ask_driver(env: Mapping[str, str]) -> dict[str, Any]:
    seconds = env.get("CIMATRIX_PROBE_TIMEOUT") or _TIMEOUT
    if not re.fullmatch(r"[0-9]{1,5}(\.[0-9]+)?", seconds):
        raise BadInput(Diagnostic(f"CIMATRIX_PROBE_TIMEOUT is '{seconds}'", help="give a number of seconds"))
    argv = [sys.executable, "-I", "-S", str(Path(__file__).with_name("driver_query.py"))]
    child = subprocess.Popen(
        argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0
    )
    heard: dict[str, Any] = {}
    done = threading.Event()

    def listen() -> None:
        with child:
            for line in child.stdout or ():
                heard.update(json.loads(line) if re.fullmatch(rb'\{".*\}\s*', line) else {})
                if "nvml_error" in heard:  # the last answer; the driver then takes a while to let the process go
                    done.set()
        done.set()

    # A thread that can be left behind: a process stuck in the kernel cannot even be killed.
    threading.Thread(target=listen, daemon=True).start()
    try:
        in_time = done.wait(float(seconds))
    finally:
        child.kill()
    answers = dict(heard)
    ending = f"crashed (status {child.returncode})" if in_time else f"did not answer within {seconds} s"
    unfinished = f"{answers.get('call', 'the probe')} {ending}"
    return {"cuda_error": unfinished, "nvml_error": unfinished if "cuda_error" in answers else "not asked"} | answers


def _error(answers: Mapping[str, Any]) -> str:
    meaning = _MEANINGS.get(answers.get("status", 0))
    return f"{meaning} ({answers['cuda_error']})" if meaning else str(answers.get("cuda_error", ""))


def _driver(
    hardware: Hardware, answers: Mapping[str, Any], api: str | None, jetson: bool
) -> tuple[str | None, str, str | None, bool]:
    """The kernel driver's version, its source and its branch; and whether a compatibility library stands in front."""
    library = answers.get("library", "")
    compat = bool({"compat", "compat_orin"} & set(Path(library).parts))
    version, source = _driver_version(answers, "" if compat else library)
    if jetson or (compat and not version):
        return version, source, None, compat
    branch = hardware.branch_of(version) if version else hardware.branch_with(Version(api or ""))
    # A driver's own library has its branch's API, so a newer one is a compatibility package wherever it lies.
    own = hardware.branches.get(Version(branch or ""))
    compat |= bool(api and own and numbers(api) > numbers(own))
    return version, source or ("the driver's API version" if branch else ""), branch, compat


def _driver_version(answers: Mapping[str, Any], library: str) -> tuple[str | None, str]:
    kernel = "/proc/driver/nvidia/version"
    for source, text in (("NVML", answers.get("driver", "")), (kernel, _read(kernel)), (library, Path(library).name)):
        if found := re.search(r"(?:^|\s|\.so\.)([0-9]{3,4}\.[0-9]+(?:\.[0-9]+)?)(?:\s|$)", text):
            return found[1], source
    return None, ""


def _system() -> str:
    if sys.platform == "linux":
        return "wsl" if "microsoft" in platform.release().lower() or os.path.exists("/dev/dxg") else "linux"
    return platform.system().lower()


def _l4t() -> str | None:
    found = re.search(r"R([0-9]+) \(release\), REVISION: ([0-9.]*[0-9])", _read("/etc/nv_tegra_release"))
    return f"{found[1]}.{found[2]}" if found else None


def _headers(env: Mapping[str, str]) -> tuple[str | None, str]:
    """The toolkit that a build would use. A variable that is set has the last word, even where it is wrong."""
    root = env.get("CUDA_PATH") or env.get("CUDA_HOME") or "/usr/local/cuda"
    files = [Path(root, "include", "cuda.h"), *sorted(Path(root).glob("targets/*/include/cuda.h"))]
    for file in files:
        if found := re.search(r"#\s*define\s+CUDA_VERSION\s+([0-9]{4,6})", _read(str(file))):
            return Version.from_cuda_number(int(found[1])), str(file)
    return None, str(files[0])


def _read(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
