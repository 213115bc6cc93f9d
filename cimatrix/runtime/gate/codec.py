"""A result's file: written whole or not at all, and read with suspicion."""

import json
import os
from pathlib import Path

from ..records import decode, encode_record
from .results import Result

FORMAT = 1


def write(result: Result, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{result.row}.partial"
    partial.write_text(
        json.dumps({"format": FORMAT, **encode_record(result)}) + "\n", encoding="ascii"
    )
    os.replace(partial, folder / f"{result.row}.json")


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
