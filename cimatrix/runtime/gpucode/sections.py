"""Where the named sections of an ELF or a PE file lie, from the file's two ends."""

import struct
from typing import NamedTuple

_ELF64 = b"\x7fELF\x02\x01"


class Damaged(Exception):
    """Its argument says how."""


class Section(NamedTuple):
    name: bytes
    span: range


def sections(head: bytes, tail: bytes, size: int) -> list[Section]:
    """Empty where the table lies in neither end."""
    try:
        if head.startswith(_ELF64):
            return _of_elf(_Ends(head, tail, size))
        return _of_pe(head) if head.startswith(b"MZ") else []
    except struct.error:
        raise Damaged("its table of sections is cut off") from None


class _Ends(NamedTuple):
    head: bytes
    tail: bytes
    size: int

    def read(self, start: int, length: int) -> bytes | None:
        if start + length > self.size:
            raise Damaged("it ends before its table of sections does")
        if start + length <= len(self.head):
            return self.head[start : start + length]
        offset = start - (self.size - len(self.tail))
        return self.tail[offset : offset + length] if offset >= 0 else None


def _of_elf(ends: _Ends) -> list[Section]:
    start, _, _, _, _, each, number, of_names = struct.unpack_from("<QIHHHHHH", ends.head, 40)
    table = ends.read(start, each * number) if number else None
    if table is None:
        return []
    if each < 40 or of_names >= number:
        raise Damaged("its table of sections makes no sense")
    headers = [struct.unpack_from("<IIQQQQ", table, each * index) for index in range(number)]
    names = ends.read(*headers[of_names][4:]) or b""
    return [
        Section(names[name : name + 20].partition(b"\0")[0], range(offset, offset + size))
        for name, kind, _, _, offset, size in headers
        if kind != 8  # SHT_NOBITS has no bytes in the file
    ]


def _of_pe(head: bytes) -> list[Section]:
    (start,) = struct.unpack_from("<I", head, 60)
    if head[start : start + 4] != b"PE\0\0":
        return []
    number, optional = struct.unpack_from("<H12xH", head, start + 6)
    table = start + 24 + optional
    headers = (struct.unpack_from("<8s8xII", head, table + 40 * index) for index in range(number))
    return [
        Section(name.rstrip(b"\0"), range(offset, offset + size)) for name, size, offset in headers
    ]
