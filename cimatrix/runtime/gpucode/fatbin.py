"""The GPU code in a library. NVIDIA does not document the format: this is what its compilers were seen to write.

A container is a header and a run of entries, each with a header that is never compressed. Containers can lie outside
their section, so the whole file is searched.
"""

import struct
from typing import IO, NamedTuple

from ..plan.versions import Version
from .sections import Damaged, sections
from .stream import Stream
from .targets import GpuCode, in_order

_MAGIC = struct.pack("<IHH", 0xBA55ED50, 1, 16)
_CONTAINER = struct.Struct("<8xQ")
_ENTRY = struct.Struct("<H2xIQI4xHHI8xQ8xQ")
_PTX = 1
_CUBIN = 2
_SUFFIXES = {0x100000: "a", 0x200000: "f"}
_COMPRESSED = 0x2000 | 0x8000
_OF_CODE = (b".nv_fatbin", b".nv_fatb")
_BEFORE_LINKING = (b"__nv_relfatbin", b"__nv_rel")
_SMALL = 8192  # bytes; a cubin with no kernel is well below this
MOST_ENTRIES = 200_000  # torch's largest library has some thousands


class _Found(NamedTuple):
    position: int
    code: set[GpuCode] | None  # None if its entries make no sense
    end: int


class Budget:
    """Shared by a wheel's libraries, so that a file made of nothing but headers ends quickly."""

    def __init__(self) -> None:
        self.left = MOST_ENTRIES

    def spend(self) -> None:
        self.left -= 1
        if self.left < 0:
            raise Damaged(f"it has more than {MOST_ENTRIES:,} pieces of GPU code")


def code_in(file: IO[bytes], budget: Budget) -> list[GpuCode]:
    """Raises Damaged."""
    stream = Stream(file)
    containers = []
    while stream.find(_MAGIC):
        budget.spend()
        start = stream.position
        code = _entries(stream, budget)
        containers.append(_Found(start, code, stream.position))
    named = sections(stream.head, stream.tail, stream.position)
    for section in (one for one in named if one.name in _OF_CODE and one.span):
        inside = [one for one in containers if one.position in section.span]
        broken = any(one.code is None or one.end > section.span.stop for one in inside)
        if broken or not inside or section.span.stop > stream.position:
            raise Damaged(f"its section {section.name.decode()} is not whole")
    unlinked = [one.span for one in named if one.name in _BEFORE_LINKING][:1]
    runnable = (one for one in containers if not any(one.position in span for span in unlinked))
    return in_order(code for one in runnable for code in one.code or ())


def _entries(stream: Stream, budget: Budget) -> set[GpuCode] | None:
    header = stream.peek(_CONTAINER.size)
    stream.skip(len(header))
    if len(header) < _CONTAINER.size:
        return None
    end = stream.position + _CONTAINER.unpack(header)[0]
    found = set()
    empty = set()
    while stream.position < end:
        budget.spend()
        header = stream.peek(_ENTRY.size)
        if len(header) < _ENTRY.size:
            return None
        kind, header_size, size, _, minor, major, arch, flags, _ = _ENTRY.unpack(header)
        if (
            header_size < _ENTRY.size
            or stream.position + header_size + size > end
            or not 10 <= arch < 1000
        ):
            return None
        suffix = next((letter for bit, letter in _SUFFIXES.items() if flags & bit), "")
        code = GpuCode(Version(f"{arch // 10}.{arch % 10}"), suffix)
        stream.skip(header_size)
        if (
            kind == _CUBIN
            and size < _SMALL
            and not flags & _COMPRESSED
            and _has_no_kernel(stream.peek(size))
        ):
            empty.add(code)
        elif kind == _CUBIN:
            found.add(code)
        elif kind == _PTX:
            found.add(code._replace(ptx=Version(f"{major}.{minor}")))
        if not stream.skip(size):
            return None
    # A source file with no kernel, and nvcc's link step, leave cubins with no code. Such a file's PTX has none either.
    return set() if empty and all(code.ptx for code in found) else found


def _has_no_kernel(cubin: bytes) -> bool:
    return b".shstrtab" in cubin and b".text" not in cubin
