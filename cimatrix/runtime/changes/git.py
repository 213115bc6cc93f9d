"""Asking git which files have changed."""

import os
import subprocess
from pathlib import Path
from threading import Thread

# A moved file counts under both names, and no setting of the user's may hide a change.
_DIFF = ("diff", "--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none")


class Doubt(Exception):
    """It cannot be told what changed. Its argument says why."""


class Git:
    def __init__(self, root: Path) -> None:
        self.root = root

    def ask(self, *arguments: str) -> str:
        # Naming the folder also gets past git's refusal of a checkout that another user owns.
        argv = ["git", "--git-dir", str(self.root / ".git"), *arguments]
        try:
            done = subprocess.run(
                argv, cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True
            )
        except OSError:
            raise Doubt("git is not installed") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise Doubt(f"git could not tell what changed ({said or 'there is no common history'})")
        return os.fsdecode(done.stdout)

    def parents(self) -> list[str]:
        """Of HEAD; none where the history ends there."""
        return self.ask("rev-list", "--parents", "--max-count=1", "HEAD").split()[1:]

    def between(self, commit: str) -> list[str]:
        """That commit and HEAD."""
        return self._changed("--end-of-options", commit, "HEAD")

    def since(self, ref: str) -> list[str]:
        """Where the checkout left that ref, with what is not committed yet."""
        if (
            self.root / ".git" / "shallow"
        ).exists():  # git might take the wrong commit for that place
            raise Doubt("the history is shallow")
        return self._changed("--merge-base", "--end-of-options", ref)

    def branch(self, name: str) -> str:
        """Its ref: the remote's, or else the local one."""
        refs = [f"refs/remotes/origin/{name}", f"refs/heads/{name}"]
        present = self.ask("for-each-ref", "--format=%(refname)", *refs).splitlines()
        for ref in refs:
            if ref in present:
                return ref
        raise Doubt(f"the checkout does not have the branch {name}")

    def _changed(self, *arguments: str) -> list[str]:
        return self.ask(*_DIFF, *arguments, "--").split("\0")[:-1]


class Since:
    """The files that have changed since a ref. Git is asked at once, and works while the plan is loaded."""

    def __init__(self, root: Path, ref: str) -> None:
        self._answer: list[str] | Doubt = Doubt("git gave no answer")
        self._asking = Thread(target=self._ask, args=(Git(root), ref), daemon=True)
        self._asking.start()

    def _ask(self, git: Git, ref: str) -> None:
        try:
            self._answer = git.since(ref)
        except Doubt as doubt:
            self._answer = doubt

    def files(self) -> list[str]:
        self._asking.join()
        if isinstance(self._answer, Doubt):
            raise self._answer
        return self._answer
