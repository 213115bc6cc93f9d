"""Choosing the source of a row's toolkit."""

from collections.abc import Mapping

from ...plan.versions import Version
from .installed import Installed
from .protocol import ToolkitSource

SOURCES: list[ToolkitSource] = [Installed()]


def with_toolkit(ctk: Version, variables: Mapping[str, str]) -> Mapping[str, str]:
    """The variables as they were if no source has it, so that verifying tells what the host has in its place."""
    provided = (source.provide(ctk, variables) for source in SOURCES)
    return next(filter(None, provided), variables)
