"""Choosing the source of a row's toolkit."""

from collections.abc import Mapping

from ...plan.versions import Version


def with_toolkit(ctk: Version, variables: Mapping[str, str]) -> Mapping[str, str]:
    """The host's variables as they are, so that verifying tells what it has."""
    return variables
