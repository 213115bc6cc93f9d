"""Solves, installs or activates a conda environment. Usage: conda_install.py LIBRARIES ACTION REQUEST

It is a process of its own, since it needs py-rattler and PyYAML, which lie in LIBRARIES. `rattler.py` calls it.
"""

import asyncio
import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

UNSOLVABLE = 4  # as its exit status
_FILES = (
    "~/.mambarc",
    "~/.condarc",
    "~/.conda/.condarc",
    "~/.config/conda/.condarc",
    "/etc/conda/.condarc",
)
_PRINT_VARIABLES = "import json, os; print(); print(json.dumps(dict(os.environ)))"


class Request(NamedTuple):
    specs: list[str] = []
    folder: str = ""
    final: str = ""  # the path that the folder will have, if it is to be moved
    channels: list[str] = ["conda-forge"]
    constraints: list[str] = []
    subdir: str = ""  # to solve for, in place of this machine's
    cuda: str = ""  # the driver's API that packages may ask for; with none, any will do


def _settings() -> Iterator[dict[str, object]]:
    """conda's and mamba's, from the one that wins."""
    for program in ("MAMBA", "CONDA"):
        channels = os.environ.get(f"{program}_CHANNELS", "").split(",")
        yield {"channel_alias": os.environ.get(f"{program}_CHANNEL_ALIAS"), "channels": channels}
    for name in filter(None, (os.environ.get("MAMBARC"), os.environ.get("CONDARC"), *_FILES)):
        file = Path(name).expanduser()
        read = (
            importlib.import_module("yaml").safe_load(file.read_bytes()) if file.is_file() else None
        )
        if isinstance(read, dict):
            yield read


def _addresses(name: str, settings: dict[str, object]) -> Iterator[object]:
    """Each way in which one file can say where a channel is."""
    mirrored = settings.get("mirrored_channels")
    if isinstance(mirrored, dict):
        yield from mirrored.get(name) or []
    custom = settings.get("custom_channels")
    if isinstance(custom, dict) and name in custom:
        yield f"{custom[name].rstrip('/')}/{name}"
    channels = settings.get("channels")
    if isinstance(channels, list):
        yield from (
            one
            for one in channels
            if "://" in str(one) and str(one).rstrip("/").endswith(f"/{name}")
        )
    if alias := settings.get("channel_alias"):
        yield f"{str(alias).rstrip('/')}/{name}"


def _address(channel: str) -> str:
    if "://" not in channel and not channel.startswith((".", "/")):
        named = (str(one) for settings in _settings() for one in _addresses(channel, settings))
        channel = next(named, channel)
    return os.path.expandvars(channel)


class Rattler:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.library = importlib.import_module("rattler")
        config = self.library.Config.load_from_default_locations("pixi")
        self.client = self.library.Client.from_config(config)
        self.progress = sys.stderr.isatty()

    def machine(self) -> list[object]:
        """The driver that this machine has, if any, has no say."""
        rattler = self.library
        if not self.request.subdir:
            os.environ["CONDA_OVERRIDE_CUDA"] = self.request.cuda
            return list(rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env()))
        versions = {"__unix": "0", "__linux": "5.15", "__glibc": "2.35"}
        if self.request.subdir.startswith("win"):
            versions = {"__win": "10"}
        versions["__cuda"] = self.request.cuda
        return [
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
            )
            for name, version in versions.items()
        ]

    async def solve(self) -> object:
        request = self.request
        files = Path(request.folder).glob("conda-meta/*.json") if request.folder else ()
        return await self.library.solve(
            list(map(_address, request.channels)),
            request.specs,
            self.library.Gateway(client=self.client, show_progress=self.progress),
            platforms=[request.subdir, "noarch"] if request.subdir else None,
            locked_packages=list(map(self.library.PrefixRecord.from_path, files)),
            virtual_packages=self.machine(),
            constraints=request.constraints,
        )

    async def install(self) -> None:
        await self.library.install(
            await self.solve(),
            self.request.folder,
            client=self.client,
            show_progress=self.progress,
            execute_link_scripts=not self.request.final,  # they would write down the wrong path
            alternative_target_prefix=self.request.final or None,
        )

    async def activate(self) -> None:
        """It prints the variables, with the environment active, as its last line."""
        shells = importlib.import_module("rattler.shell")
        on_windows = sys.platform == "win32"
        shell = shells.Shell.cmd_exe if on_windows else shells.Shell.bash
        script = shells.activate(
            Path(self.request.folder), shells.ActivationVariables(), shell
        ).script
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "activate.bat" if on_windows else "activate.sh")
            file.write_text(
                f'{script}\n"{sys.executable}" -I -c "{_PRINT_VARIABLES}"\n', encoding="utf-8"
            )
            subprocess.run(["cmd", "/d", "/c", file] if on_windows else ["bash", file], check=True)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    status = 0
    try:
        asyncio.run(getattr(Rattler(Request(*json.loads(sys.argv[3]))), sys.argv[2])())
    except Exception as error:  # the library's own kinds, each with a message for people
        print(error, file=sys.stderr, flush=True)
        status = UNSOLVABLE if type(error).__name__ == "SolverError" else 1
    os._exit(status)  # the library's threads can crash an interpreter that is shutting down
