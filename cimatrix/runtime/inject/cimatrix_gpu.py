"""Whether this process holds a CUDA context. It asks only a driver that is loaded already, and starts nothing."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from .cimatrix_survey import mapped_files
    from .cimatrix_system import Real, state
else:
    from cimatrix_survey import mapped_files
    from cimatrix_system import Real, state

_NOW_IF_LOADED = 2 | 4  # RTLD_NOW | RTLD_NOLOAD
# A long suite does not ask the driver after a test that passed within this time, too short to make a context.
_QUICK = 3_000_000  # nanoseconds
_EAGER_TESTS = 200
_CC_MAJOR = 75  # CUdevice_attribute
_CC_MINOR = 76
_RELAXED = 2  # CUstreamCaptureMode
_CAPTURE_ERRORS = range(900, 909)
# After one of these, every call in the context fails.
_STICKY = (214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721)


class _LoadedDriver:
    """Built on _ctypes, since CUDA projects like to mock ctypes itself."""

    def __init__(self, file: str) -> None:
        imported = "_ctypes" in sys.modules
        raw = __import__("_ctypes")
        if not imported:
            del sys.modules["_ctypes"]
        self.raw = raw
        self.handle = raw.dlopen(file, _NOW_IF_LOADED)
        self.Int = type("Int", (raw._SimpleCData,), {"_type_": "i"})
        self.Pointer = type("Pointer", (raw._SimpleCData,), {"_type_": "P"})
        self.Text = type("Text", (raw._SimpleCData,), {"_type_": "z"})
        letter = type("Letter", (raw._SimpleCData,), {"_type_": "c"})
        self.Buffer = type("Buffer", (raw.Array,), {"_type_": letter, "_length_": 256})
        self.Function = type(
            "Function", (raw.CFuncPtr,), {"_flags_": raw.FUNCFLAG_CDECL, "_restype_": self.Int}
        )
        self.scratch = raw.byref(self.Int())
        self.other_mode = raw.byref(self.Int(_RELAXED))
        self.functions: "dict[str, Callable[..., int]]" = {}
        # These are called after every test.
        self.is_capturing = self.function("cuStreamIsCapturing")
        self.exchange_mode = self.function("cuThreadExchangeStreamCaptureMode")
        self.query = self.function("cuStreamQuery")

    def function(self, name: str) -> "Callable[..., int]":
        """It returns its status; -1 if the driver has no such function."""
        if name not in self.functions:
            try:
                self.functions[name] = self.Function(self.raw.dlsym(self.handle, name))
            except OSError:
                self.functions[name] = lambda *_: -1
        return self.functions[name]

    def call(self, name: str, *arguments: object) -> int:
        return self.function(name)(*arguments)

    def number(self, name: str, *arguments: object) -> int:
        """What the function writes to its first argument; -1 if it fails."""
        value = self.Int()
        return -1 if self.call(name, self.raw.byref(value), *arguments) else value.value

    def has_current_context(self) -> bool:
        context = self.Pointer()
        return not self.call("cuCtxGetCurrent", self.raw.byref(context)) and bool(context.value)

    def has_primary_context(self, device: int) -> bool:
        active = self.Int()
        status = self.call(
            "cuDevicePrimaryCtxGetState", device, self.raw.byref(self.Int()), self.raw.byref(active)
        )
        return not status and bool(active.value)

    def describe(self, device: int) -> "dict[str, str]":
        name = self.Buffer()
        self.call("cuDeviceGetName", name, len(name), device)
        cc = (self.number("cuDeviceGetAttribute", part, device) for part in (_CC_MAJOR, _CC_MINOR))
        return {"name": name.value.decode(errors="replace"), "cc": "{}.{}".format(*cc)}

    def pending_error(self) -> int:
        """Asking a stream would spoil a graph that a fixture is capturing, so that is ruled out first."""
        if self.is_capturing(None, self.scratch) in _CAPTURE_ERRORS:
            return 0
        self.exchange_mode(self.other_mode)
        error = self.query(None)
        self.exchange_mode(self.other_mode)
        return error

    def error_name(self, error: int) -> str:
        name = self.Text()
        self.call("cuGetErrorName", error, self.raw.byref(name))
        return name.value.decode() if name.value else f"CUDA error {error}"


class Lookout:
    def __init__(self, folder: str, wanted: bool) -> None:
        self.folder = folder
        self.done = not wanted  # once every device has had a context, there is no more to learn
        self.seen: "set[int]" = set()
        self.driver: "_LoadedDriver | None" = None
        self.size = 0  # of this process in pages, at the last search for the driver
        self.tests = 0
        self.was_quick = False
        self.last_test = 0  # when it ended
        self.sizes = -1  # the open file that tells the size
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget_the_size)

    def _forget_the_size(self) -> None:
        self.size = 0
        self.sizes = -1

    def after_a_test(self) -> None:
        now = Real.ticks()
        self.tests += 1
        self.was_quick = now - self.last_test < _QUICK and self.tests > _EAGER_TESTS
        self.last_test = now
        if not self.was_quick:
            self.look()

    def look(self) -> None:
        """Report each device that has a context now."""
        if self.done:
            return
        try:
            driver = self.driver or self._find_driver()
            if driver:
                self._look(driver)
        except Exception:  # whatever the suite has broken, its tests must not notice
            self.size = 0

    def _look(self, driver: _LoadedDriver) -> None:
        devices = driver.number("cuDeviceGetCount")
        if devices <= 0:
            return
        used = {device for device in range(devices) if driver.has_primary_context(device)}
        if driver.has_current_context():
            used.add(driver.number("cuCtxGetDevice"))
        for device in sorted(used - self.seen - {-1}):
            state(self.folder, {"context": driver.describe(device)})
            self.seen.add(device)
        self.done = len(self.seen) == devices

    def _find_driver(self) -> "_LoadedDriver | None":
        # Reading the list of loaded files takes as long as a small test. It changes only with the process's size.
        size = self._size()
        if size != self.size or not size:
            files = mapped_files(b"/libcuda.so")
            if files:
                self.driver = _LoadedDriver(files[0])

            self.size = size  # last, or another thread would take the search for done
        return self.driver

    def _size(self) -> int:
        try:
            if self.sizes < 0:
                self.sizes = Real.open("/proc/self/statm", 0)
            return int(Real.read_at(self.sizes, 32, 0).partition(b" ")[0])
        except (OSError, ValueError):  # a test has closed it
            return 0

    def sticky_error(self) -> str:
        """The name of the error that has ruined the current context, if there is one."""
        if not (self.seen and self.driver):
            return ""
        error = self.driver.pending_error()
        return self.driver.error_name(error) if error in _STICKY else ""
