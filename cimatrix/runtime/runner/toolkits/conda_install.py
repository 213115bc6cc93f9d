"""Installs from conda-forge. Usage: conda_install.py LIBRARIES FOLDER FINAL_PATH SPEC...

It is a process of its own, since it needs py-rattler and PyYAML, which lie in LIBRARIES.
"""

import asyncio
import importlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

_NAME = "conda-forge"
_FILES = (
    "~/.mambarc",
    "~/.condarc",
    "~/.conda/.condarc",
    "~/.config/conda/.condarc",
    "/etc/conda/.condarc",
)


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


def _addresses(settings: dict[str, object]) -> Iterator[object]:
    """Each way in which one file can say where conda-forge is."""
    mirrored = settings.get("mirrored_channels")
    if isinstance(mirrored, dict):
        yield from mirrored.get(_NAME) or []
    custom = settings.get("custom_channels")
    if isinstance(custom, dict) and _NAME in custom:
        yield f"{custom[_NAME].rstrip('/')}/{_NAME}"
    channels = settings.get("channels")
    if isinstance(channels, list):
        yield from (
            one for one in channels if "://" in str(one) and str(one).rstrip("/").endswith(_NAME)
        )
    if alias := settings.get("channel_alias"):
        yield f"{str(alias).rstrip('/')}/{_NAME}"


async def install(folder: str, final: str, specs: list[str]) -> None:
    rattler = importlib.import_module("rattler")
    channel = next((str(one) for settings in _settings() for one in _addresses(settings)), _NAME)
    client = rattler.Client.from_config(rattler.Config.load_from_default_locations("pixi"))
    progress = sys.stderr.isatty()
    # A build machine's driver, if it has one, has no say in which toolkit it may get.
    os.environ["CONDA_OVERRIDE_CUDA"] = ""
    machine = rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env())
    gateway = rattler.Gateway(client=client, show_progress=progress)
    records = await rattler.solve(
        [os.path.expandvars(channel)], specs, gateway, virtual_packages=machine
    )
    await rattler.install(
        records, folder, client=client, show_progress=progress, alternative_target_prefix=final
    )


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    status = 0
    try:
        asyncio.run(install(sys.argv[2], sys.argv[3], sys.argv[4:]))
    except Exception as error:  # the library's own kinds, each with a message for people
        print(error, file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # the library's threads can crash an interpreter that is shutting down
