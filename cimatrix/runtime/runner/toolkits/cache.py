"""The machine's cache of what was fetched. An entry is whole or absent."""

import errno
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ...locks import locked
from ...report.errors import Diagnostic, NotTheRow
from ...report.output import tell, without_logins
from .. import pipconfig, processes
from ..caches import usual_cache

_OF_THE_PROJECT = ("UV_CONSTRAINT", "UV_OVERRIDE", "UV_REQUIRE_HASHES")
_ENDS = 6  # lines from each end of a failed program's output


def cache_folder(variables: Mapping[str, str]) -> Path:
    folder = variables.get("CIMATRIX_CACHE_DIR") or usual_cache("cimatrix", variables)
    return Path(folder).expanduser().absolute()


def cached(
    name: str, what: str, variables: Mapping[str, str], fill: Callable[[Path, Path], None]
) -> Path:
    """`fill` gets the folder to fill, and the path that it will have."""
    entry = cache_folder(variables) / f"{name}-{platform.machine().lower()}"
    if entry.is_dir():
        return entry

    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with locked(entry.with_name(f"{entry.name}.lock")):
            if not entry.is_dir():  # another row may have fetched it meanwhile
                tell(f"fetching {what}")
                _fill(entry, fill)
    except OSError as error:
        way_out = "free some space" if error.errno == errno.ENOSPC else "make it writable"
        message = f"{what} cannot be stored in {entry.parent}: {error.strerror or error}"
        raise NotTheRow(
            Diagnostic(message, help=f"{way_out}, or name another folder in CIMATRIX_CACHE_DIR")
        ) from None
    return entry


def _fill(entry: Path, fill: Callable[[Path, Path], None]) -> None:
    for killed in entry.parent.glob(f"{entry.name}.partial-*"):
        shutil.rmtree(killed, ignore_errors=True)
    # A name of its own, since the installer of a fetch that was killed may still be writing.
    partial = entry.with_name(f"{entry.name}.partial-{os.urandom(4).hex()}")
    try:
        fill(partial, entry)
        os.rename(partial, entry)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def download(
    what: str, argv: Sequence[str], variables: Mapping[str, str], cwd: Path | None = None
) -> None:
    """On a terminal the program shows its own progress. Elsewhere it is heard only if it fails."""
    heard = None if sys.stderr.isatty() else subprocess.PIPE
    done = subprocess.run(
        argv, env=variables, cwd=cwd, stdin=subprocess.DEVNULL, stdout=heard, stderr=heard
    )
    if done.returncode:
        said = (done.stderr or b"").decode(errors="replace").strip().splitlines()
        if len(said) > 2 * _ENDS:
            said[_ENDS:-_ENDS] = ["..."]
        detail = without_logins("\n".join(said))
        way_out = "check the network, the index or channel, and the free space"
        raise NotTheRow(Diagnostic(f"{what} could not be fetched", None, detail, way_out))


def install_with_uv(
    what: str,
    requirements: Sequence[str],
    folder: Path,
    repository: Path,
    variables: Mapping[str, str],
) -> None:
    """From the user's index, and free of any constraints that are meant for the project."""
    uv = processes.find_uv()
    if uv is None:
        raise NotTheRow(
            Diagnostic(f"{what} is fetched with uv, and there is none", help="put uv on PATH")
        )
    env = {name: value for name, value in variables.items() if name not in _OF_THE_PROJECT}
    env |= pipconfig.for_uv(variables)
    # Never symbolic links into uv's cache, which may be cleaned.
    env["UV_LINK_MODE"] = "copy" if env.get("UV_LINK_MODE") else "hardlink"
    argv = [uv, "pip", "install", "--python", sys.executable, "--target", str(folder)]
    download(what, [*argv, "--only-binary", ":all:", *requirements], env, repository)
