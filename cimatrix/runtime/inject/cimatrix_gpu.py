"""Whether this process holds a CUDA context. It asks only a driver that is loaded already, and starts nothing."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .cimatrix_native import ON_WINDOWS, Loaded, Native
    from .cimatrix_system import Real, state
else:
    from cimatrix_native import ON_WINDOWS, Loaded, Native
    from cimatrix_system import Real, state

DRIVER = "nvcuda.dll" if ON_WINDOWS else "libcuda.so"
# A long suite does not ask the driver after a test that passed within this time, too short to make a context.
_QUICK = 3_000_000  # nanoseconds
_EAGER_TESTS = 200
_CC_MAJOR = 75  # CUdevice_attribute
_CC_MINOR = 76
_RELAXED = 2  # CUstreamCaptureMode
_CAPTURE_ERRORS = range(900, 909)
# After one of these, every call in the context fails.
_STICKY = (214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721)


class _LoadedDriver(Native):
    def __init__(self, file: str) -> None:
        super().__init__(file)
        self.Text = self.simple("z")
        self.Buffer = self.array(self.simple("c"), 256)
        self.scratch = self.raw.byref(self.Int())
        self.other_mode = self.raw.byref(self.Int(_RELAXED))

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
        if self.call("cuStreamIsCapturing", None, self.scratch) in _CAPTURE_ERRORS:
            return 0
        self.call("cuThreadExchangeStreamCaptureMode", self.other_mode)
        error = self.call("cuStreamQuery", None)
        self.call("cuThreadExchangeStreamCaptureMode", self.other_mode)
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
        self.loaded = Loaded()
        self.sign = 0  # of the loaded libraries, at the last search for the driver
        self.copies: "dict[str, _LoadedDriver]" = {}  # WSL has the driver's library twice
        self.driver: "_LoadedDriver | None" = None  # the copy that had a context
        self.tests = 0
        self.was_quick = False
        self.last_test = 0  # when it ended
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.loaded.after_a_fork)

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
            for driver in [self.driver] if self.driver else self._find_copies():
                self._look(driver)
        except Exception:  # whatever the suite has broken, its tests must not notice
            self.sign = 0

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
            self.driver = driver
        self.done = len(self.seen) == devices

    def _find_copies(self) -> "list[_LoadedDriver]":
        sign = self.loaded.sign()
        if sign != self.sign or not sign:
            for file in self.loaded.named(DRIVER):
                if file not in self.copies:
                    self.copies[file] = _LoadedDriver(file)
            self.sign = sign  # last, or another thread would take the search for done
        return list(self.copies.values())

    def sticky_error(self) -> str:
        """The name of the error that has ruined the current context, if there is one."""
        if not self.driver:
            return ""
        error = self.driver.pending_error()
        return self.driver.error_name(error) if error in _STICKY else ""
