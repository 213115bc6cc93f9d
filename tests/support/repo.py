"""A scratch repository, and the command run in it."""

import contextlib
import io
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from cimatrix.cli.main import main

from . import BIN, PYTHON, tool

_INHERITED = ("SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "PATHEXT", "USERPROFILE")


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    def json(self):
        return json.loads(self.out)


class Repo:
    def __init__(self, path):
        self.path = path
        (path / ".git").mkdir(parents=True)
        self.env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "PATH": os.pathsep.join(
                [str(BIN), os.path.dirname(os.path.realpath(sys.executable)), os.defpath]
            ),
            "HOME": str(path.parent / "home"),
            "CUDA_HOME": str(path.parent / "no-toolkit"),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_OFFLINE": "1",
            "UV_PYTHON_DOWNLOADS": "never",
        }

    def online(self):
        """This machine's own variables, for a test that downloads."""
        own = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        return own | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}

    def write(self, name, text):
        file = Path(os.path.normpath(self.path / name))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(
            text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode()
        )
        return file

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def files(self):
        found = (file for file in (self.path / ".github").rglob("*") if file.is_file())
        return {file.relative_to(self.path).as_posix(): file.read_bytes() for file in found}

    def matrix(self, text="", *rows):
        """A matrix with this text and these entries. Its axes are the tests' own Python and CUDA 12.9, unless it has some."""
        text = textwrap.dedent(text).lstrip("\n").replace("THIS_PYTHON", PYTHON)
        axes = "" if "axes:" in text else f"axes: {{ctk: [12.9], python: [{PYTHON}]}}\n"
        rows = rows or ["{}"] * ("defaults:" in text and "tiers:" not in text and bool(axes))
        tiers = (
            "".join(
                ["\ntiers:\n  pull-request:\n    rows:\n", *(f"      - {row}\n" for row in rows)]
            )
            if rows
            else ""
        )
        self.write("matrix.yml", f"version: 1\n{axes}{text}{tiers}".encode())
        return self

    def call(self, *argv, code=0, env=None):
        """In this process, which is quicker. For commands that start no other."""
        out, err, before = io.StringIO(), io.StringIO(), os.getcwd()
        with (
            mock.patch.dict(os.environ, self.env | (env or {}), clear=True),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            os.chdir(self.path)
            try:
                status = main(list(map(str, argv)))
            finally:
                os.chdir(before)
        return _checked(Done(status, out.getvalue(), err.getvalue()), code)

    def run(self, *argv, code=0, env=None, cwd="."):
        """Through the installed command."""
        return self.start(tool("cimatrix"), *argv, code=code, env=env, cwd=cwd)

    def start(self, *argv, code=0, env=None, cwd="."):
        done = subprocess.run(
            list(map(str, argv)),
            cwd=self.path / cwd,
            env=self.env | (env or {}),
            capture_output=True,
            timeout=200,
        )
        return _checked(Done(done.returncode, done.stdout.decode(), done.stderr.decode()), code)

    def render(self, text=None, *rows):
        if text is not None:
            self.matrix(text, *rows)
        self.call("render")
        return self

    def rows(self, *argv):
        return self.call("show", "--format", "json", *argv).json()

    def ids(self, *argv):
        return [row["id"] for row in self.rows(*argv)]

    def refusal(self, text="", *rows):
        return self.matrix(text, *rows).call("render", code=2).err

    def result(self, part=""):
        """The latest."""
        files = (self.path / "results").glob(f"*{part}*.json" if part else "*.json")
        return max(
            (json.loads(file.read_text()) for file in files), key=lambda result: result["started"]
        )


def _checked(done, code):
    assert code is None or done.code == code, done.text
    return done
