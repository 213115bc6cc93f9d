"""Which package index the user has chosen."""

import os
from collections.abc import Mapping
from pathlib import Path

from pypi_simple import PYPI_SIMPLE_ENDPOINT

from ..runtime.runner import pipconfig
from .pyproject import listed, table, toml


def index_url(root: Path | None, env: Mapping[str, str]) -> str:
    """Variables come before files, as they do for pip and uv."""
    chosen = env.get("UV_DEFAULT_INDEX") or env.get("UV_INDEX_URL") or env.get("PIP_INDEX_URL")
    return (
        chosen or _of_uv(root, env) or pipconfig.setting("index-url", env) or PYPI_SIMPLE_ENDPOINT
    )


def _of_uv(root: Path | None, env: Mapping[str, str]) -> str:
    settings = (
        [toml(root / "uv.toml"), table(table(toml(root / "pyproject.toml").get("tool")).get("uv"))]
        if root
        else []
    )
    user = env.get("XDG_CONFIG_HOME") or env.get("APPDATA") or os.path.expanduser("~/.config")
    for one in (*settings, toml(Path(user, "uv", "uv.toml")), toml(Path("/etc/uv/uv.toml"))):
        defaults = [
            table(index).get("url")
            for index in listed(one.get("index"))
            if table(index).get("default")
        ]
        if url := next(iter(defaults), one.get("index-url")):
            return str(url)
    return ""
