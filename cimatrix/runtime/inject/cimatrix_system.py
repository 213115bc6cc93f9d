"""The witness's way to the system. A suite may mock anything, so what is needed is taken before it starts."""

import marshal
import os
import time


class Real:
    """In a class, since pyfakefs also replaces what it finds among a module's own names."""

    environ = os.environ
    open = os.open
    read = os.read
    if hasattr(os, "pread"):  # Windows has none, and no /proc either
        read_at = os.pread
    write = os.write
    close = os.close
    stat = os.stat
    listdir = os.listdir
    getcwd = os.getcwd
    getpid = os.getpid
    decode = os.fsdecode
    dumps = marshal.dumps
    now = time.time_ns
    ticks = time.monotonic_ns
    sleep = time.sleep


_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
_FORMAT = 2  # of marshal: every Python reads it


def read_file(path: str) -> bytes:
    """Nothing if it cannot be read."""
    try:
        file = Real.open(path, 0)
    except OSError:
        return b""
    try:
        return b"".join(iter(lambda: Real.read(file, 65536), b""))
    finally:
        Real.close(file)


def encoded(record: object) -> bytes:
    return Real.dumps(record, _FORMAT)  # type: ignore[arg-type]


class Report:
    """A file for the runner. It is written as things happen, so that a crash loses nothing.

    It holds the items of one marshalled dict, without the two bytes around them. So each write adds keys or replaces
    them, and one call reads it all.
    """

    def __init__(self, folder: str) -> None:
        self.path = f"{folder}/{Real.now()}-{Real.getpid()}"
        self.file = Real.open(self.path, _APPEND)

    def write(self, items: object) -> None:
        Real.write(self.file, Real.dumps(items, _FORMAT)[1:-1])  # type: ignore[arg-type]

    def close(self) -> None:
        Real.close(self.file)


def state(folder: str, record: object) -> None:
    """A report of one record."""
    report = Report(folder)
    report.write(record)
    report.close()
