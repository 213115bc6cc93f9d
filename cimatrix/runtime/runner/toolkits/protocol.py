"""What the runner needs of a source of toolkits."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from ...plan.versions import Version


class Order(NamedTuple):
    """The toolkit that a row needs."""

    ctk: Version  # the minor
    components: list[str]  # besides nvcc, cudart and CCCL
    compiles: bool  # a build does; a row may need only the headers and libraries
    may_fetch: bool
    repository: Path  # whose settings for uv count
    scratch: Path  # a folder that lasts as long as the row


class Supply(NamedTuple):
    """The toolkit that a source has found or fetched."""

    root: Path  # with `bin` and `include`
    fetched: bool = True


class ToolkitSource(Protocol):
    def provide(self, order: Order, variables: Mapping[str, str]) -> Supply | None:
        """None if this source is not the one for it."""
