"""A result's file: written whole or not at all, and read with suspicion."""

import json
import os
from pathlib import Path

from ..records import decode, encode_record
from .results import Result

FORMAT = 1


def write(result: Result, folder: Path) -> None:
    """It replaces only the result of the same command."""
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{result.row}.{os.getpid()}.partial"
    partial.write_text(
        json.dumps({"format": FORMAT, **encode_record(result)}) + "\n", encoding="ascii"
    )
    os.replace(partial, _file(result, folder))


def _file(result: Result, folder: Path) -> Path:
    """A row's first command has the plain name."""
    plain = folder / f"{result.row}.json"
    further = folder / f"{result.row}+{result.command or 'suites'}.json"
    claim = f'"command": "{result.command}"'.encode()
    if further.exists():
        return further
    try:
        with plain.open("xb") as file:  # of two commands at once, only one can make it
            file.write(claim)
    except FileExistsError:
        with plain.open("rb") as file:
            start = file.read(1000)
        if claim not in start and (b'"command": "' in start or not start):
            return further
    return plain


def row_of(file: Path) -> str:
    return file.stem.partition("+")[0]


def read(file: Path) -> Result | None:
    """None if the file is damaged in any way."""
    try:
        data = json.loads(file.read_bytes())
        if not isinstance(data, dict) or data.pop("format", None) != FORMAT:
            return None
        result = decode(Result, data, sparse=False)
    except (OSError, ValueError, RecursionError):
        return None
    plausible = all(0 <= number < 1e12 for number in (result.started, *result.seconds.values()))
    return result if plausible else None
