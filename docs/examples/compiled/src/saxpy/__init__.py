"""a * x + y, on a GPU."""

from array import array

from . import _native

COMPILED_BY = _native.COMPILED_BY


def saxpy(a: float, x: list[float], y: list[float]) -> list[float]:
    result = array("f", y)
    _native.saxpy(a, array("f", x), result)
    return result.tolist()
