"""What the user told pip, in a variable or in a configuration file."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path


def setting(name: str, env: Mapping[str, str]) -> str:
    if value := env.get(f"PIP_{name.upper().replace('-', '_')}"):
        return value
    files = [file for file in _files(env) if os.path.isfile(file)]
    if not files:
        return ""
    import configparser

    config = configparser.RawConfigParser()
    try:
        config.read(files, encoding="utf-8")
    except (configparser.Error, UnicodeError):
        return ""  # pip itself stops on such a file, and says why
    found = (
        config.get(section, key, fallback="")
        for section in ("install", "global")
        for key in (name, name.replace("-", "_"))
    )
    return next(filter(None, found), "")


def for_uv(env: Mapping[str, str]) -> dict[str, str]:
    """uv reads none of pip's settings, so it is told of pip's index unless it has been given its own."""
    if not env.keys().isdisjoint({"UV_INDEX_URL", "UV_DEFAULT_INDEX"}):
        return {}
    index = setting("index-url", env)
    return {"UV_DEFAULT_INDEX": index} if index else {}


def _files(env: Mapping[str, str]) -> list[Path]:
    """In the order that pip reads them: later ones win."""
    chosen = env.get("PIP_CONFIG_FILE", "")
    home = Path(os.path.expanduser("~"))
    if chosen == os.devnull:
        return []
    if sys.platform == "win32":
        system = [Path(env.get("PROGRAMDATA", ""), "pip", "pip.ini")]
        user = [home / "pip" / "pip.ini", Path(env.get("APPDATA", ""), "pip", "pip.ini")]
    else:
        system = [
            Path(folder, "pip", "pip.conf")
            for folder in (env.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
        ]
        system.append(Path("/etc/pip.conf"))
        user = [
            home / ".pip" / "pip.conf",
            Path(env.get("XDG_CONFIG_HOME") or home / ".config", "pip", "pip.conf"),
        ]
    site = [Path(env["VIRTUAL_ENV"], system[0].name)] if env.get("VIRTUAL_ENV") else []
    return system + ([*site, Path(chosen)] if os.path.isfile(chosen) else user + site)
