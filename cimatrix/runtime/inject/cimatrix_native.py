"""Calling a library that is loaded already, and listing those that are.

It is built on _ctypes, since CUDA projects like to mock ctypes itself.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from .cimatrix_system import Real, read_file
else:
    from cimatrix_system import Real, read_file

ON_WINDOWS = sys.platform == "win32"
_NOW_IF_LOADED = 2 | 4  # RTLD_NOW | RTLD_NOLOAD
_MOST_MODULES = 4096
_LONGEST_PATH = 4096


class Native:
    def __init__(self, file: str) -> None:
        imported = "_ctypes" in sys.modules
        raw = __import__("_ctypes")
        if not imported:
            del sys.modules["_ctypes"]
        self.raw = raw
        self._handle = raw.LoadLibrary(file) if ON_WINDOWS else raw.dlopen(file, _NOW_IF_LOADED)
        self.Int = self.simple("i")
        self.Pointer = self.simple("P")
        self.Function = type(
            "Function", (raw.CFuncPtr,), {"_flags_": raw.FUNCFLAG_CDECL, "_restype_": self.Int}
        )
        self.functions: "dict[str, Callable[..., int]]" = {}

    def simple(self, code: str) -> type:
        return type("Simple", (self.raw._SimpleCData,), {"_type_": code})

    def array(self, item: type, length: int) -> type:
        return type("Array", (self.raw.Array,), {"_type_": item, "_length_": length})

    def function(self, name: str) -> "Callable[..., int]":
        """It returns an int; -1 if the library has no such function."""
        if name not in self.functions:
            try:
                self.functions[name] = self.Function((name, self))  # this reads _handle
            except AttributeError:
                self.functions[name] = lambda *_: -1
        return self.functions[name]

    def call(self, name: str, *arguments: object) -> int:
        return self.function(name)(*arguments)


class _Kernel(Native):
    """Windows' own library."""

    def __init__(self) -> None:
        super().__init__("kernel32.dll")
        self.modules = self.array(self.Pointer, _MOST_MODULES)()
        self.name = self.array(self.simple("u"), _LONGEST_PATH)()
        self.size = self.Int()

    def count(self) -> int:
        """It also lists them in `modules`."""
        own_process = self.Pointer(-1)
        room = self.raw.sizeof(self.modules)
        self.call(
            "K32EnumProcessModules", own_process, self.modules, room, self.raw.byref(self.size)
        )
        each = room // _MOST_MODULES
        return int(min(self.size.value, room) // each)

    def files(self) -> "list[str]":
        found = []
        for module in self.modules[: self.count()]:
            if self.call("GetModuleFileNameW", self.Pointer(module), self.name, _LONGEST_PATH):
                found.append(self.name.value)
        return found


class Loaded:
    """The libraries of this process."""

    def __init__(self) -> None:
        self.kernel: "_Kernel | None" = None
        self.sizes = -1  # on Linux, the open file that tells the process's size

    def _windows(self) -> _Kernel:
        if self.kernel is None:
            self.kernel = _Kernel()
        return self.kernel

    def named(self, *starts: str) -> "list[str]":
        """The files whose names start with one of these."""
        if ON_WINDOWS:
            files = self._windows().files()
            return sorted(
                one for one in files if one.rpartition("\\")[2].lower().startswith(starts)
            )
        maps = read_file("/proc/self/maps")
        present = [mark for mark in (f"/{start}".encode() for start in starts) if mark in maps]
        lines = (line for mark in present for line in maps.split(b"\n") if mark in line)
        return sorted({Real.decode(line.split(None, 5)[-1]) for line in lines})

    def sign(self) -> int:
        """A number that changes when one is loaded, and is far quicker to get than their list. 0 if there is none."""
        if ON_WINDOWS:
            return self._windows().count()
        try:
            if self.sizes < 0:
                self.sizes = Real.open("/proc/self/statm", 0)
            return int(Real.read_at(self.sizes, 32, 0).partition(b" ")[0])
        except (OSError, ValueError):  # a test has closed it
            return 0

    def after_a_fork(self) -> None:
        self.sizes = -1
