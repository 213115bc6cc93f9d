"""The code blocks of the manual."""

import re

from . import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"))


def named(page, file):
    """The YAML block whose first line names this file."""
    (block,) = (block for block in blocks(page, "yaml") if block.startswith(f"# {file}\n"))
    return block


def follow(repo, page, python="3.12"):
    """Runs each console block beside the last files that the page has shown. A line of `...` stands for any lines."""
    text = page.read_text(encoding="utf-8").replace("3.12", python)
    for language, block in re.findall(r"(?ms)^```(yaml|console)\n(.*?)^```", text):
        if language == "yaml" and (name := re.match(r"# (\S+\.yml)\n", block)):
            repo.write(name[1], block.encode())
        if language == "console":
            for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
                _compare(repo, command, shown)


def _compare(repo, command, shown):
    code = 2 if ": error" in shown else 0
    printed = repo.start(
        "bash", "-c", f"exec 2>&1; {command}", env={"COLUMNS": "100"}, code=code
    ).out
    pattern = re.escape(shown).replace(re.escape("...\n"), r"(?:.*\n)*")
    assert re.fullmatch(pattern, printed), f"{command}\n{printed}"
