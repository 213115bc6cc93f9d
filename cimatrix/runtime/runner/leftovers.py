"""What a row's commands leave running. One suite's server may serve the next, so it is ended only with the row."""

import contextlib
import os
import re
import signal
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_SETTLING = 0.3  # seconds for what is on its way out, or has only just been started
_GRACE = 2  # seconds between asking a process to stop and making it
_STEP = 0.01
_FORKED = 0x40  # PF_FORKNOEXEC
_RUNS_TESTS = re.compile(rb"(?:^|\0|/)(pytest|py\.test|unittest)\0")


class Running(NamedTuple):
    id: int
    born: int  # with the id, this tells it from any later process
    parent: int
    session: int
    name: str
    forked: bool  # so its command line is still its parent's


class Leftovers:
    """Only Linux lists its processes so. Elsewhere none is found."""

    def __init__(self, mark: str) -> None:
        self.mark = (
            os.fsencode(mark) + b"\0"
        )  # in the variables of every command, and so of a daemon too
        self.known: set[tuple[int, int]] = set()
        own = _running(os.getpid())
        self.since = own.born if own else None

    def after(self, session: int) -> list[Running]:
        """What is left of the command that led this session."""
        earlier = set(self.known)
        deadline = time.monotonic() + _SETTLING
        while (
            left := [one for one in self._find(session) if one[:2] not in earlier]
        ) and time.monotonic() < deadline:
            time.sleep(_STEP)
        return left

    def end(self) -> list[str]:
        """End them all, and give their names."""
        found = self._find(None)
        left = found
        _signal(left, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE
        while left and time.monotonic() < deadline:
            time.sleep(_STEP)
            left = self._find(None)
        if left:
            _signal(left, signal.SIGKILL)
        return sorted({one.name for one in found})

    def _find(self, session: int | None) -> list[Running]:
        found: dict[int, Running] = {}
        for one in sorted(self._younger(), key=lambda one: (one.born, one.id)):
            ours = one[:2] in self.known or one.session == session or one.parent in found
            if ours or self.mark in _read(one.id, "environ"):
                found[one.id] = one
                self.known.add(one[:2])
        return list(found.values())

    def _younger(self) -> Iterator[Running]:
        if self.since is None:
            return
        for entry in filter(str.isdigit, os.listdir("/proc")):
            one = _running(int(entry))
            if one and one.born >= self.since and one.id != os.getpid():
                yield one


def still_testing(left: Iterable[Running]) -> str:
    """The name of a test runner among these, if there is one."""
    found = (_RUNS_TESTS.search(_read(one.id, "cmdline")) for one in left if not one.forked)
    return next((one[1].decode() for one in found if one), "")


def _running(id: int) -> Running | None:
    name, _, rest = _read(id, "stat").partition(b"(")[2].rpartition(b")")
    fields = rest.split()  # as proc(5) lists them, from the state on
    if not fields or fields[0] == b"Z":
        return None
    return Running(
        id,
        born=int(fields[19]),
        parent=int(fields[1]),
        session=int(fields[3]),
        name=name.decode(errors="replace"),
        forked=bool(int(fields[6]) & _FORKED),
    )


def _read(id: int, name: str) -> bytes:
    try:
        with open(f"/proc/{id}/{name}", "rb", buffering=0) as file:
            return file.read()
    except OSError:  # it has ended, or is another user's
        return b""


def _signal(processes: Iterable[Running], number: int) -> None:
    for one in processes:
        with contextlib.suppress(OSError):
            os.kill(one.id, number)
