"""Starting commands so that none outlives the runner."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..report.errors import BadInput, Diagnostic

_GRACE = 3  # seconds between asking a command to stop and making it


class Ended(NamedTuple):
    status: int
    process: int  # its id, which is that of its session too


def run(
    argv: Sequence[str],
    env: Mapping[str, str],
    cwd: Path | None = None,
    on_interrupt: Callable[[], None] | None = None,
    minutes: float | None = None,
) -> Ended:
    """`on_interrupt` is called before the command is told to stop. After `minutes` it is, with TimeoutExpired."""
    program = shutil.which(argv[0], path=env.get("PATH"))
    if program is None:
        raise BadInput(
            Diagnostic(
                f"command not found: {argv[0]}", help="install it, or put its folder on PATH"
            )
        )
    child = None
    try:
        with _interrupts_deferred():
            # A session of its own lets one signal reach everything that the command starts.
            child = subprocess.Popen([program, *argv[1:]], env=env, cwd=cwd, start_new_session=True)
        return Ended(child.wait(minutes and minutes * 60), child.pid)
    except BaseException:
        try:
            if on_interrupt:
                on_interrupt()
        finally:
            if child:
                _end(child)
        raise


@contextlib.contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """An interrupt inside Popen would leave a command running whose id nobody has."""
    numbers = [
        one for one in signal.valid_signals() if signal.getsignal(one) is signal.default_int_handler
    ]
    caught: list[int] = []
    for number in numbers:
        signal.signal(number, lambda arrived, _: caught.append(arrived))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
    if caught:
        raise KeyboardInterrupt


def _end(child: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.run(
            ["taskkill", "/T", "/F", "/PID", str(child.pid)], capture_output=True, check=False
        )
        return
    try:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(child.pid, signal.SIGINT)
            child.wait(_GRACE)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)


def bash(script: str) -> list[str]:
    program = "bash"
    if sys.platform == "win32" and (git := shutil.which("git")):
        # The first bash on a Windows PATH may be WSL's launcher.
        beside_git = (folder / "bin" / "bash.exe" for folder in Path(git).parents)
        program = next((str(file) for file in beside_git if file.is_file()), program)
    return [program, "--noprofile", "--norc", "-eo", "pipefail", "-c", script]


def find_uv() -> str | None:
    return shutil.which("uv") or shutil.which("uv", path=os.path.dirname(sys.executable))
