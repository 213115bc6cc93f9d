"""A fresh environment starts the witness and finds the plugin by itself, whatever variables a command drops."""

from pathlib import Path

from ...host.interpreter import Survey
from ...inject import INJECT


def start_witness_in(python: Survey, reports: Path) -> None:
    statements = [
        "import os, sys",
        # A pixi workspace outlives the run, and this file then does nothing.
        f"os.path.isdir({str(reports.parent)!a}) and sys.path.append({str(INJECT)!a})",
        f"os.path.isdir({str(reports)!a}) and __import__('cimatrix_witness').start({str(reports)!a})",
    ]
    home = Path(python.prefix).resolve()
    for folder in map(Path, python.installed):
        if folder.name == "site-packages" and folder.resolve().is_relative_to(home):
            (folder / "cimatrix.pth").write_text("; ".join(statements) + "\n", encoding="ascii")
