"""Reading a large file from front to back, in little memory."""

from typing import IO

_CHUNK = 1 << 20


class Stream:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.buffer = file.read(_CHUNK)
        self.head = self.buffer
        # The last two chunks are kept, so that the file's end can be looked at again.
        self.before = b""
        self.last = self.buffer
        self.start = 0  # of the buffer, in the file
        self.at = 0  # in the buffer

    @property
    def position(self) -> int:
        return self.start + self.at

    @property
    def tail(self) -> bytes:
        return self.before + self.last

    def _refill(self) -> bool:
        chunk = self.file.read(_CHUNK)
        if chunk:
            passed = min(self.at, len(self.buffer))
            self.buffer = self.buffer[passed:] + chunk
            self.start += passed
            self.at -= passed
            self.before = self.last
            self.last = chunk
        return bool(chunk)

    def find(self, mark: bytes) -> bool:
        """Move to where it next stands; False at the end of the file."""
        while (found := self.buffer.find(mark, self.at)) < 0:
            self.at = max(self.at, len(self.buffer) - len(mark) + 1)
            if not self._refill():
                self.at = len(self.buffer)
                return False
        self.at = found
        return True

    def peek(self, size: int) -> bytes:
        """Fewer at the end of the file."""
        while len(self.buffer) - self.at < size and self._refill():
            pass
        return self.buffer[self.at : self.at + size]

    def skip(self, size: int) -> bool:
        """False if the file ends first."""
        self.at += size
        while self.at > len(self.buffer):
            if not self._refill():
                self.at = len(self.buffer)
                return False
        return True
