"""Which commit is checked out."""

import os
import re
import subprocess
from pathlib import Path

from .toolkit import read_text

_COMMIT = re.compile("[0-9a-f]{40,64}")


def commit_of(root: Path) -> str:
    """Empty outside a repository. In an image with no git, GitHub's checkout leaves none, and its variable tells."""
    head = read_text(str(root / ".git" / "HEAD")).strip()
    if head.startswith("ref: "):
        head = read_text(str(root / ".git" / head.removeprefix("ref: "))).strip()
    if not _COMMIT.fullmatch(head) and (root / ".git").exists():
        head = _from_git(root)
    return head if _COMMIT.fullmatch(head) else os.environ.get("GITHUB_SHA", "")


def short(commit: str) -> str:
    return commit[:10] or "(unknown)"


def _from_git(root: Path) -> str:
    # Naming the folder also gets past git's refusal of a checkout that another user owns.
    argv = ["git", "--git-dir", str(root / ".git"), "rev-parse", "HEAD"]
    try:
        return subprocess.run(argv, capture_output=True, text=True, errors="replace").stdout.strip()
    except FileNotFoundError:
        return ""
