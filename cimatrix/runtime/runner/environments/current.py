"""The environment that is active already."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...plan.row import Row
from .protocol import Active
from .virtual import PYTHON_IN_A_VENV


class Current(NamedTuple):
    command: Sequence[str]

    def serves(self, row: Row, variables: Mapping[str, str]) -> bool:
        return True

    def provide(self, row: Row, folder: Path, variables: Mapping[str, str]) -> Active:
        return Active(python_of(self.command, variables), variables)


def python_of(command: Sequence[str], variables: Mapping[str, str]) -> str | None:
    """The Python that `command` would use: itself, its virtual environment's, or the one on PATH."""
    path = variables.get("PATH")
    of_uv = Path(variables.get("UV_PROJECT_ENVIRONMENT") or ".venv", PYTHON_IN_A_VENV)
    if list(command[:2]) == ["uv", "run"] and of_uv.is_file():
        return str(of_uv.absolute())
    if command and (found := shutil.which(command[0], path=path)):
        program = Path(found).absolute()
        home = program.parent.parent
        if re.fullmatch(r"python[0-9.]*t?(\.exe)?", program.name, re.IGNORECASE):
            return str(program)
        if program.stem in ("pytest", "pip") and (home / "pyvenv.cfg").is_file():
            return str(home / PYTHON_IN_A_VENV)
    return shutil.which("python", path=path) or shutil.which("python3", path=path)
