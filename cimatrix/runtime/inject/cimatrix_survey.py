"""What this very interpreter is, and what it has loaded. The runner makes sense of it."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .cimatrix_system import Real, encoded, read_file
else:
    from cimatrix_system import Real, encoded, read_file

_FREE_THREADED = "t" in getattr(sys, "abiflags", "") or "free-threading" in sys.version
_INSTALLED = {"site-packages", "dist-packages"}
_IDENTITY = {
    "version": "{}.{}.{}".format(*sys.version_info) + ("t" if _FREE_THREADED else ""),
    "executable": sys.executable or "",
    "prefix": sys.prefix,
    "build": sys.version if sys.platform == "win32" else "",  # there it names the architecture
}


def survey() -> "dict[str, object]":
    installed = {}
    for folder in search_path():
        try:
            entries = Real.listdir(folder)
        except (OSError, ValueError):
            continue
        installed[folder] = [name for name in entries if name.endswith((".dist-info", ".egg-info"))]
    return {**_IDENTITY, "made": _made(), "installed": installed}


def _made() -> float:
    """When the virtual environment was made; 0 if this is none."""
    try:
        return Real.stat(f"{_IDENTITY['prefix']}/pyvenv.cfg").st_mtime
    except OSError:
        return 0


def search_path() -> "list[str]":
    return [folder or Real.getcwd() for folder in sys.path if type(folder) is str]


def modules_under(root: str) -> "dict[str, str]":
    """The modules that were imported from this folder, with their files."""
    found = {}
    # A pixi workspace has the whole of its Python in the checkout.
    python = sys.base_prefix + root[-1] if sys.base_prefix.startswith(root) else "\0"
    for name, module in list(sys.modules.items()):
        try:
            # A lazy module would load itself if it were asked in the usual way.
            file = object.__getattribute__(module, "__dict__").get("__file__")
        except AttributeError:
            continue
        if (
            type(name) is str
            and type(file) is str
            and file.startswith(root)
            and not file.startswith(python)
            and _INSTALLED.isdisjoint(file[len(root) :].replace("\\", "/").split("/"))
        ):
            found[name] = file
    return found


def ancestors() -> "list[int]":
    found = [Real.getpid()]
    while found[-1] > 1:
        status = read_file(f"/proc/{found[-1]}/stat").rpartition(b")")[2].split()
        found.append(int(status[1]) if status else 0)
    return found[1:]


def main() -> None:
    print(f"\n{encoded(survey()).hex()}")
