"""What is known of a row and its host, for conditions to ask about."""

from collections.abc import Mapping
from enum import Enum
from functools import cache
from typing import NamedTuple

from .fields import flag
from .versions import Version

# A value, several names for one value, or None where only the host can tell.
Fact = str | tuple[str, ...] | None


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN


class HostFacts(NamedTuple):
    """What a host decides, as planned or as measured. None is a fact that it does not have."""

    jetson: bool
    nvml: bool
    cc: Version | Unknown | None = None
    driver_branch: Version | Unknown | None = None
    driver_cuda: Version | Unknown | None = None
    ptx_jit: bool | Unknown | None = None

    @property
    def known_branch(self) -> Version | None:
        return None if self.driver_branch is UNKNOWN else self.driver_branch

    @property
    def known_api(self) -> Version | None:
        return None if self.driver_cuda is UNKNOWN else self.driver_cuda

    def texts(self) -> Mapping[str, str | None]:
        return _texts(self)


class Facts(NamedTuple):
    keys: Mapping[str, Fact]  # a key that is absent is one that the row does not have
    packages: Mapping[str, str] | None = None  # None before the install

    def text(self, key: str) -> str:
        """The fact under its first name, or nothing."""
        fact = self.keys.get(key) or ""
        return fact if isinstance(fact, str) else fact[0]

    def with_python(self, version: str) -> "Facts":
        """Once it is measured, the Python has its patch release as a second name."""
        return self.with_key("python", (self.text("python"), version))

    def with_key(self, key: str, fact: Fact) -> "Facts":
        return self._replace(keys={**self.keys, key: fact})


def facts_of(
    fields: Mapping[str, Fact], host: HostFacts, name: str = "", optional: bool = False
) -> Facts:
    keys = {**fields, **host.texts()}
    keys["free-threaded"] = flag(str(fields["python"]).endswith("t"))
    if name:
        keys["name"] = name
    keys["optional"] = flag(optional)
    return Facts(keys)


@cache
def _texts(host: HostFacts) -> dict[str, str | None]:
    texts: dict[str, str | None] = {}
    for name, fact in host._asdict().items():
        key = name.replace("_", "-")
        if fact is UNKNOWN:
            texts[key] = None
        elif isinstance(fact, bool):
            texts[key] = flag(fact)
        elif fact is not None:
            texts[key] = str(fact)
    return texts
