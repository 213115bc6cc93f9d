"""What of a project can be tried with no GPU."""

import ast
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


def has_unmarked_test(root: Path, markers: list[str]) -> bool:
    """Whether pytest would find a test without these markers. A suite in which nothing passes is red."""
    folders = [folder for folder in (root / "tests", root / "test") if folder.is_dir()]
    files = [*root.glob("*.py"), *(file for folder in folders for file in folder.rglob("*.py"))]
    texts = {file: file.read_text("utf-8", "replace") for file in files if file.is_file()}
    if any("add_marker" in text for file, text in texts.items() if file.name == "conftest.py"):
        return False
    marked = re.compile(rf"\b({'|'.join(markers)})\b")
    of_tests = (text for file, text in texts.items() if re.match(r"test_|.*_test$", file.stem))
    return any(_has_unmarked(text, marked) for text in of_tests)


def _has_unmarked(source: str, marked: re.Pattern[str]) -> bool:
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:
        return False
    assignments = (node for node in ast.walk(tree) if isinstance(node, ast.Assign))
    if any(
        "pytestmark" in ast.unparse(node) and marked.search(ast.unparse(node))
        for node in assignments
    ):
        return False
    return _holds_unmarked(tree.body, marked)


def _holds_unmarked(body: list[ast.stmt], marked: re.Pattern[str]) -> bool:
    for node in body:
        if not isinstance(node, ast.FunctionDef | ast.ClassDef) or not node.name.lower().startswith(
            "test"
        ):
            continue
        if any(marked.search(ast.unparse(decorator)) for decorator in node.decorator_list):
            continue
        if isinstance(node, ast.FunctionDef) or _holds_unmarked(node.body, marked):
            return True
    return False
