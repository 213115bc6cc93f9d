"""Deciding how far a run is narrowed."""

from ..plan.store import Stored
from .events import changed_files
from .git import Doubt, Git, Since
from .narrowing import Narrowing, everything, for_files


def decide(stored: Stored, since: Since | None) -> Narrowing:
    """By what changed since that ref, or else by GitHub's event."""
    try:
        files = since.files() if since else changed_files(Git(stored.root))
    except Doubt as doubt:
        return everything(str(doubt))
    if files is None:
        return Narrowing()
    if not (files or since):  # an empty commit is how people ask for a run
        return everything("no changed file was found")
    return for_files(stored.plan, files)
