"""Running Windows programs under Wine, with no network. `windows.sh` sets it up."""

import json
import os
import subprocess
from pathlib import Path

from cimatrix.render.workflows import ACTION_FOLDER

from . import missing, tool
from .repo import Done

_WINE = "/usr/lib/wine/wine64"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    def __init__(self):
        self.home = Path(os.environ.get("TESTS_WINDOWS") or missing("TESTS_WINDOWS"))
        self.python = self.home / "python"
        self.driver = self.home / "prefix/drive_c/windows/system32/nvcuda.dll"
        self.folders = [
            self.python,
            self.python / "Library/bin",
            self.python / "Library/usr/bin",
            self.home / "uv",
        ]

    def start(self, repo, *argv, env=None, code=0, folders=None):
        variables = {
            "PATH": os.defpath,
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(self.home / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=;winedbg.exe=d",
            "WINEPATH": ";".join(map(windows_path, self.folders if folders is None else folders)),
            **(env or {}),
        }
        # Pipes, since Python under Wine takes a file or /dev/null for a closed stream.
        done = subprocess.run(
            [tool("unshare"), "-n", _WINE, *map(str, argv)],
            cwd=repo.path,
            env=variables,
            input=b"",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
        )
        said = done.stdout.decode(errors="replace")
        assert done.returncode == code, said
        return Done(done.returncode, said, "")

    def run_row(self, repo, row, env=None, code=0):
        """As the rendered action's own step does. The result goes to `results`."""
        links = [(self.home / "wheels"), repo.path.parent / "wheels"]
        listed = ", ".join(f"'{windows_path(folder)}'" for folder in links)
        settings = repo.write("../uv.toml", f"no-index = true\nfind-links = [{listed}]\n")
        offline = {
            "UV_CONFIG_FILE": windows_path(settings),
            "UV_PYTHON_DOWNLOADS": "never",
            "PIP_NO_INDEX": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_FIND_LINKS": " ".join(f"file:///Z:{folder}" for folder in links),
        }
        step = {
            "CIMATRIX_INPUTS": json.dumps({"command": "run", "row": row}),
            "CIMATRIX_FOLDER": windows_path(repo.path),
        }
        argv = [self.python / "python.exe", "-I", "-B", f"{ACTION_FOLDER}/runtime", "perform"]
        return self.start(repo, *argv, env=offline | step | (env or {}), code=code)
