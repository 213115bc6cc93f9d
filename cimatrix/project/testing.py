"""What of a project can be tried with no GPU."""

import re
from pathlib import Path

from .pyproject import Project, listed, table, toml

_OF_A_GPU = re.compile(
    r"(?i)(?:(?:needs|requires?|uses?|multi|single)_?)?(?:m?gpus?|cuda)(?:_(?:only|required))?"
)
_INI_FILES = ("pytest.ini", "tox.ini", "setup.cfg")


def module_of(root: Path, project: Project) -> str:
    """The package that has the project's name, if there is one."""
    name = project.name.replace("-", "_")
    for module in (name, name.replace("_", ".")):
        path = module.replace(".", "/")
        files = [
            f"{folder}/{path}{end}" for folder in (".", "src") for end in ("/__init__.py", ".py")
        ]
        if all(map(str.isidentifier, module.split("."))) and any(
            (root / file).is_file() for file in files
        ):
            return module
    return ""


def gpu_markers(root: Path) -> list[str]:
    """The declared pytest markers whose names speak of a GPU."""
    settings = table(table(toml(root / "pyproject.toml").get("tool")).get("pytest"))
    settings |= table(settings.get("ini_options"))
    lines = list(map(str, listed(settings.get("markers"))))
    for file in filter(Path.is_file, (root / name for name in _INI_FILES)):
        found = re.search(
            r"(?m)^markers\s*=(.*(?:\n[ \t]+.*)*)", file.read_text("utf-8", "replace")
        )
        lines += found[1].splitlines() if found else []
    names = (re.split(r"[:(]", line)[0].strip() for line in lines)
    return list(dict.fromkeys(filter(_OF_A_GPU.fullmatch, names)))
