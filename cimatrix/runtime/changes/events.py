"""What a GitHub event has changed."""

import os
import re

from ..report.github import of_the_event
from .git import Doubt, Git

_COPY_OF_A_PULL_REQUEST = re.compile(r"refs/heads/pull-request/[0-9]+")


def changed_files(git: Git) -> list[str] | None:
    """None outside Actions, and for an event that is never narrowed."""
    name = os.environ.get("GITHUB_EVENT_NAME")
    if name == "pull_request":
        return _of_a_pull_request(git)
    if name == "merge_group":
        # Its `base_sha` is only the entry before it in the queue.
        return git.since(git.branch(_needed("merge_group", "base_ref").removeprefix("refs/heads/")))
    return _of_a_push(git) if name == "push" else None


def _needed(*keys: str) -> str:
    value = of_the_event(*keys)
    if not (value and isinstance(value, str)):
        raise Doubt(f"the event has no {'.'.join(keys)}")
    return value


def _of_a_pull_request(git: Git) -> list[str]:
    """GitHub checks out the merge of its base and its head, unless the matrix names another `ref`."""
    parents = git.parents()
    if len(parents) == 2 and of_the_event("pull_request", "head", "sha") in (None, parents[1]):
        return git.between(parents[0])
    return git.since(_needed("pull_request", "base", "sha"))


def _of_a_push(git: Git) -> list[str] | None:
    """All that the branch has changed counts, or a push to the docs would turn a red branch green."""
    ref = _needed("ref")
    default = _needed("repository", "default_branch")
    if not ref.startswith("refs/heads/") or ref == f"refs/heads/{default}":
        return None
    if _COPY_OF_A_PULL_REQUEST.fullmatch(ref):
        return git.since(git.branch(default))
    before = _needed("before")
    if not before.strip("0"):
        raise Doubt("the branch is new")
    return list(dict.fromkeys(git.between(before) + git.since(git.branch(default))))
