"""The toolkit that the host has already."""

from collections.abc import Mapping

from ...host.toolkit import find_headers
from ...plan.versions import Version


class Installed:
    def provide(self, ctk: Version, variables: Mapping[str, str]) -> Mapping[str, str] | None:
        return variables if find_headers(variables).version == ctk else None
