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


@cache
def minor(version: str) -> str:
    return ".".join(version.split(".")[:2])


def at_precision(version: str, written: str) -> tuple[int, ...]:
    """`version`, cut or padded to as many numbers as `written` has."""
    size = len(numbers(written))
    return (numbers(version) + (0,) * size)[:size]


def agrees(version: str, written: str) -> bool:
    return at_precision(version, written) == numbers(written)


def from_cuda_number(number: int) -> str:
    """13020 is 13.2."""
    return f"{number // 1000}.{number % 1000 // 10}"
