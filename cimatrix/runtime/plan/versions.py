"""Dotted numbers, as toolkits, drivers and Pythons spell them."""

import re
from functools import cache

NUMERIC = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9})*")


@cache
def numbers(version: str) -> tuple[int, ...]:
    """The leading numbers of a version: (3, 14) for `3.14t`, and none for a word."""
    found = NUMERIC.match(version)
    return tuple(map(int, found[0].split("."))) if found else ()


def major(version: str) -> str:
    return version.partition(".")[0]


def at_precision(version: tuple[int, ...], written: str) -> tuple[int, ...]:
    """`version`, cut or padded to as many numbers as `written` has."""
    size = len(numbers(written))
    return (version + (0,) * size)[:size]


def agrees(version: str, written: str) -> bool:
    return at_precision(numbers(version), written) == numbers(written)


class Version(str):
    """A version as it was spelled. It is ordered by its numbers, so 12.9 comes before 12.10."""

    __slots__ = ()

    @classmethod
    def from_cuda_number(cls, number: int) -> "Version":
        """13020 is 13.2."""
        return cls(f"{number // 1000}.{number % 1000 // 10}")

    @property
    def major(self) -> int:
        return numbers(self)[0]

    @property
    def minor(self) -> "Version":
        """The first two numbers: 12.9 for 12.9.1."""
        return minor(self)

    def __lt__(self, other: str) -> bool:
        return numbers(self) < numbers(other)

    def __le__(self, other: str) -> bool:
        return numbers(self) <= numbers(other)

    def __gt__(self, other: str) -> bool:
        return numbers(self) > numbers(other)

    def __ge__(self, other: str) -> bool:
        return numbers(self) >= numbers(other)


class PythonVersion(Version):
    """Such as 3.12, or 3.14t for a free-threaded build."""

    __slots__ = ()

    @property
    def free_threaded(self) -> bool:
        return self.endswith("t")

    @property
    def with_gil(self) -> Version:
        return Version(self.removesuffix("t"))


class Variant(str):
    """A build of torch, as its index names it: cu126 or cpu."""

    __slots__ = ()

    @classmethod
    def of(cls, ctk: Version | None) -> "Variant":
        return cls(f"cu{ctk.minor.replace('.', '')}" if ctk else "cpu")

    @property
    def ctk(self) -> Version | None:
        return None if self == "cpu" else Version(f"{self[2:4]}.{self[4:]}")


@cache
def minor(version: str) -> Version:
    return Version(".".join(version.split(".")[:2]))
