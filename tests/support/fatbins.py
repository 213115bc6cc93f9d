"""Libraries with GPU code, laid out as nvcc lays them out."""

import struct

CUBIN = b"\x7fELF.shstrtab\0.text.kernel\0\0\0\0\0\0"
EMPTY_CUBIN = b"\x7fELF.shstrtab\0\0\0"


def entry(target, ptx=None, payload=CUBIN):
    """`target` is such as 90 or 90a, and `ptx` an ISA version such as (9, 0)."""
    flags = 0x11 | {"a": 0x100000, "f": 0x200000}.get(target[-1], 0)
    major, minor = ptx or (1, 8)
    header = struct.pack(
        "<HHIQI4xHHI8xQ",
        1 if ptx else 2,
        0x101,
        72,
        len(payload),
        0,
        minor,
        major,
        int(target.rstrip("af")),
        flags,
    )
    return header.ljust(72, b"\0") + payload


def container(*entries):
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, sum(map(len, entries))) + b"".join(entries)


def elf(sections):
    names = b"\0" + b"".join(name.encode() + b"\0" for name in [*sections, ".shstrtab"])
    body, table = b"", bytes(64)
    for name, content in {**sections, ".shstrtab": names}.items():
        table += struct.pack(
            "<IIQQQQ24x", names.index(name.encode() + b"\0"), 1, 0, 0, 64 + len(body), len(content)
        )
        body += content
    number = len(sections) + 2
    header = b"\x7fELF\x02\x01".ljust(40, b"\0") + struct.pack(
        "<QIHHHHHH", 64 + len(body), 0, 64, 0, 0, 64, number, number - 1
    )
    return header + body + table


def pe(sections):
    start, table, body = 88 + 40 * len(sections), b"", b""
    for name, content in sections.items():
        table += struct.pack("<8s8xII16x", name.encode(), len(content), start + len(body))
        body += content
    return (
        b"MZ".ljust(60, b"\0")
        + struct.pack("<I4s2xH12xH2x", 64, b"PE", len(sections), 0)
        + table
        + body
    )


def library(*entries):
    return elf({".text": b"host code", ".nv_fatbin": container(*entries)})
