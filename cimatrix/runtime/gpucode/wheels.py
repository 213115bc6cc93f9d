"""The GPU code in a wheel."""

import re
import zipfile
import zlib
from pathlib import Path

from ..report.errors import Diagnostic, Failure, Place
from .fatbin import Budget, code_in
from .sections import Damaged
from .targets import GpuCode

_LIBRARY = re.compile(r"\.(so(\.[^/]*)?|pyd|dll|exe)$|(^|/)[^./]+$", re.IGNORECASE)  # or a program
_STARTS = (b"\x7fELF", b"MZ")
_MOST_RATIO = 100  # real libraries unpack to a few times their size
_ALWAYS_FINE = 256 << 20  # bytes
_BAD_ZIP = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    ValueError,
    OSError,
)


def code_in_wheel(wheel: Path) -> dict[str, list[GpuCode]]:
    """Each library that has any."""
    name = ""
    try:
        with zipfile.ZipFile(wheel) as archive:
            members = [
                one
                for one in archive.infolist()
                if _LIBRARY.search(one.filename) and not one.is_dir()
            ]
            unpacked = sum(one.file_size for one in members)
            if unpacked > max(_ALWAYS_FINE, _MOST_RATIO * wheel.stat().st_size):
                raise Damaged(
                    f"its libraries unpack to {unpacked >> 20:,} MiB, which no real wheel of its size does"
                )
            budget = Budget()
            found = {}
            for member in members:
                name = member.filename
                found[name] = _code_of(archive, member, budget)
    except (Damaged, *_BAD_ZIP) as error:
        what = name or "the wheel"
        message = f"the GPU code of {what} cannot be read: {error or type(error).__name__}"
        raise Failure(
            Diagnostic(message, Place(wheel.name), help="the file is damaged; build it again")
        ) from None
    return {name: code for name, code in found.items() if code}


def _code_of(archive: zipfile.ZipFile, member: zipfile.ZipInfo, budget: Budget) -> list[GpuCode]:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Damaged("it is packed in a way that installers do not read")
    with archive.open(member) as file:
        is_binary = file.peek(4).startswith(_STARTS)  # type: ignore[attr-defined]
        return code_in(file, budget) if is_binary else []
