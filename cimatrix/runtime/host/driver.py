"""Asking the driver, in a child process that may hang or crash."""

import json
import re
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..records import decode
from ..report.errors import BadInput, Diagnostic
from .host import Device, Memory

_TIMEOUT = "20"
_STEERS_THE_DRIVER = ("CUDA_", "NVIDIA_", "NVML_", "__NV", "LD_", "PATH")
_STUB = 34
_MEANINGS = {
    _STUB: "the library is the toolkit's stub, not a driver",
    100: "no GPU is visible",
    803: "the library does not match the kernel driver",
    804: "this GPU cannot use a forward-compatibility package",
}


class Answers(NamedTuple):
    """What `driver_query` told before it ended."""

    call: str = "the probe"  # the last that it began
    library: str = ""
    api: int = 0
    gpus: list[Device] = []
    status: int = 0  # of the CUDA call that failed
    cuda_error: str = ""
    driver: str = ""
    nvml: bool = False
    memory: list[Memory | None] = []
    nvml_error: str = ""

    @property
    def stub(self) -> bool:
        return self.status == _STUB

    @property
    def error(self) -> str:
        meaning = _MEANINGS.get(self.status)
        return f"{meaning} ({self.cuda_error})" if meaning else self.cuda_error


class Inquiry:
    """The child is started at once. The driver takes a while to wake, and the runner has other work meanwhile."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.steering = _steering(env)
        self.child = subprocess.Popen(
            [sys.executable, "-I", "-S", str(Path(__file__).with_name("driver_query.py"))],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )

    def under(self, env: Mapping[str, str]) -> "Inquiry":
        """This one, unless the driver could answer otherwise with those variables."""
        if _steering(env) == self.steering:
            return self
        self.drop()
        return Inquiry(env)

    def drop(self) -> None:
        self.child.kill()


def _steering(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name.startswith(_STEERS_THE_DRIVER)}


def ask_driver(env: Mapping[str, str], begun: Inquiry | None = None) -> Answers:
    seconds = env.get("CIMATRIX_PROBE_TIMEOUT") or _TIMEOUT
    if not re.fullmatch(r"[0-9]{1,5}(\.[0-9]+)?", seconds):
        raise BadInput(
            Diagnostic(f"CIMATRIX_PROBE_TIMEOUT is '{seconds}'", help="give a number of seconds")
        )
    child = (begun.under(env) if begun else Inquiry(env)).child
    heard, in_time = _listen(child, float(seconds))
    answers = decode(Answers, heard)
    ending = (
        f"crashed (status {child.returncode})" if in_time else f"did not answer within {seconds} s"
    )
    if "cuda_error" not in heard:
        return answers._replace(cuda_error=f"{answers.call} {ending}", nvml_error="not asked")
    if "nvml_error" not in heard:
        return answers._replace(nvml_error=f"{answers.call} {ending}")
    return answers


def _listen(child: "subprocess.Popen[bytes]", seconds: float) -> tuple[dict[str, object], bool]:
    """All that the child said, and whether it ended in time."""
    heard: dict[str, object] = {}
    done = threading.Event()

    def read() -> None:
        with child:
            for line in child.stdout or ():
                if re.fullmatch(rb'\{".*\}\s*', line):  # a driver may print lines of its own
                    heard.update(json.loads(line))
                if (
                    "nvml_error" in heard
                ):  # the last answer; the driver then takes a while to let the process go
                    done.set()
        done.set()

    # A thread that can be left behind: a process stuck in the kernel cannot even be killed.
    threading.Thread(target=read, daemon=True).start()
    try:
        in_time = done.wait(seconds)
    finally:
        child.kill()
    return dict(heard), in_time
