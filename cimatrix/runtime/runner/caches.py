"""Keeping apart what pip, uv and torch have built under different pins and hot-fixes.

They would reuse a build whatever it was compiled against. So each set of pins and variables gets a cache of its own
inside theirs, in which the folders of downloads are links to the shared ones.
"""

import contextlib
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..host.toolkit import read_text
from . import pipconfig

NAMES = ("PIP_CACHE_DIR", "UV_CACHE_DIR", "TORCH_EXTENSIONS_DIR")
_OURS = "cimatrix"
_FORCE = "[build_ext]\nforce = 1\n"
_BUILT_BY_UV = ("sdists-", "builds-", "built-wheels-", "environments-")


def variables(key: str, root: Path, env: Mapping[str, str]) -> dict[str, str]:
    pip = _absolute(pipconfig.setting("cache-dir", env) or usual_cache("pip", env))
    uv = _absolute(env.get("UV_CACHE_DIR") or _of_uv(root, env))
    torch = _absolute(env.get("TORCH_EXTENSIONS_DIR") or usual_cache("torch_extensions", env))
    with contextlib.suppress(OSError):  # the links only save downloads
        (pip / "http-v2").mkdir(parents=True, exist_ok=True)
        _link(pip, key, ["http-v2"])
    with contextlib.suppress(OSError):
        _link(
            uv,
            key,
            [name for name in os.listdir(uv) if "-v" in name and not name.startswith(_BUILT_BY_UV)],
        )
    own = {
        name: str(cache / _OURS / key) for name, cache in zip(NAMES, (pip, uv, torch), strict=True)
    }
    return own | _rebuilding(pip / _OURS / "setuptools.cfg", env)


def _rebuilding(file: Path, env: Mapping[str, str]) -> dict[str, str]:
    """setuptools would take an extension from the checkout's build/ folder, where another row has left it."""
    if env.get("DIST_EXTRA_CONFIG"):
        return {}
    try:
        if read_text(str(file)) != _FORCE:
            file.write_text(_FORCE, encoding="ascii")
    except OSError:
        return {}
    return {"DIST_EXTRA_CONFIG": str(file)}


def shared(cache: str) -> str:
    """The cache that a row's own lies in."""
    path = Path(cache)
    return str(path.parents[1]) if path.parent.name == _OURS else cache


def _absolute(cache: str | Path) -> Path:
    return Path(cache).expanduser().absolute()


def _link(cache: Path, key: str, names: Iterable[str]) -> None:
    own = cache / _OURS / key
    own.mkdir(parents=True, exist_ok=True)
    for name in set(names) - set(os.listdir(own)):
        (own / name).symlink_to(Path("..", "..", name), target_is_directory=True)


def usual_cache(program: str, env: Mapping[str, str]) -> Path:
    if sys.platform == "win32":
        return Path(env.get("LOCALAPPDATA", "~"), program, "cache")
    return Path(env.get("XDG_CACHE_HOME") or "~/.cache", program)


def _of_uv(root: Path, env: Mapping[str, str]) -> str | Path:
    """Starting uv would be a fifth of `env`, so it is asked only if one of its files may name a folder."""
    user = Path(env.get("XDG_CONFIG_HOME") or env.get("APPDATA") or "~/.config").expanduser()
    files = (
        env.get("UV_CONFIG_FILE", ""),
        root / "uv.toml",
        root / "pyproject.toml",
        user / "uv/uv.toml",
        "/etc/uv/uv.toml",
    )
    if not any("cache-dir" in read_text(str(file)) for file in files):
        return usual_cache("uv", env)
    import subprocess

    from .processes import find_uv

    uv = find_uv()
    said = (
        subprocess.run([uv, "cache", "dir"], env=env, cwd=root, capture_output=True).stdout
        if uv
        else b""
    )
    return root / os.fsdecode(said.strip()) if said else usual_cache("uv", env)
