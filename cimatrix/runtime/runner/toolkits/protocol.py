"""What the runner needs of a source of toolkits."""

from collections.abc import Mapping
from typing import Protocol

from ...plan.versions import Version


class ToolkitSource(Protocol):
    def provide(self, ctk: Version, variables: Mapping[str, str]) -> Mapping[str, str] | None:
        """All the variables, with a toolkit of this minor active. None if this source has none."""
