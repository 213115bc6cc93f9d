"""Small changes to the programs that run tests, each made when and if that program is imported."""

import _thread
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, Callable

    from . import cimatrix_unittest
    from .cimatrix_system import Real
    from .cimatrix_witness import Witness
else:
    import cimatrix_unittest
    from cimatrix_system import Real

__unittest = True  # unittest leaves this module's frames out of its tracebacks
_GPU_LIBRARIES = (
    "torch",
    "cupy",
    "jaxlib",
    "numba",
    "cuda.bindings",
    "pycuda",
    "tensorflow",
    "warp",
)
_POLL = 0.02  # seconds


class Hooks:
    """An import hook that finds nothing by itself."""

    def __init__(self, witness: "Witness") -> None:
        self.witness = witness
        self.polling = False
        self.waiting: "dict[str, Callable[[Any], None]]" = {
            "_pytest.main": self.pytest,
            "unittest.case": self.unittest_case,
            "unittest.runner": self.unittest_runner,
            "multiprocessing.connection": self.connection,
            "tox": self.tox,
            "ctypes": self.ctypes,
            **dict.fromkeys(_GPU_LIBRARIES, self.poll),
        }

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        hook = self.waiting.pop(name, None)
        if hook is None:
            return None
        try:
            finders = (getattr(finder, "find_spec", None) for finder in sys.meta_path)
            spec = next(filter(None, (find(name, path, target) for find in finders if find)), None)
        finally:
            self.waiting[name] = hook
        # Only a loader of this one file may be changed.
        if spec and getattr(spec.loader, "name", None) == name:
            _after_loading(spec.loader, hook)
        return spec

    def pytest(self, module: "Any") -> None:
        """The plugin reports its own sessions. This reports those that have no plugin."""
        real = module.wrap_session

        def wrap_session(config: "Any", doit: "Any") -> object:
            if doit is not module._main or config.pluginmanager.has_plugin("cimatrix_pytest"):
                return real(config, doit)
            with self.witness.session("pytest", listing=config.option.collectonly) as session:
                session.collected()
                return real(config, doit)

        module.wrap_session = wrap_session

    def unittest_runner(self, module: "Any") -> None:
        cimatrix_unittest.watch(module.TextTestRunner, self.witness)

    def unittest_case(self, module: "Any") -> None:
        """tearDown may end the context that the test used."""
        self._look_before(module.TestCase, "_callTearDown")

    def connection(self, module: "Any") -> None:
        """A pool's worker is killed once it has sent its answer."""
        self._look_before(module.Connection, "_send_bytes")

    def _look_before(self, kind: type, name: str) -> None:
        real = getattr(kind, name)
        lookout = self.witness.lookout

        def looking(*arguments: object) -> object:
            lookout.look()
            return real(*arguments)

        if not lookout.done:
            setattr(kind, name, looking)

    def tox(self, _: object) -> None:
        """tox starts its commands with few variables. They get the row's all the same."""

        def on_event(event: str, arguments: "Any") -> None:
            if event == "subprocess.Popen" and isinstance(arguments[3], dict):
                self.witness.pass_on(arguments[3])

        if not self.witness.in_test:
            sys.addaudithook(on_event)

    def ctypes(self, module: "Any") -> None:
        real = module._dlopen

        def _dlopen(name: object, *more: object) -> object:
            if "libcuda.so" in str(name) or "nvcuda" in str(name):
                self.poll(None)
            return real(name, *more)

        if not (self.witness.sessions or self.witness.lookout.done):
            module._dlopen = _dlopen

    def poll(self, _: object) -> None:
        """A server that a test or a suite starts is often killed, with no time to report.

        Only a process with a GPU library gets this thread. It has threads of that library's anyway.
        """
        lookout = self.witness.lookout

        def until_seen() -> None:
            while not (lookout.done or lookout.seen or self.witness.sessions):
                lookout.look()
                Real.sleep(_POLL)

        if not (self.polling or self.witness.sessions or lookout.done):
            self.polling = True
            _thread.start_new_thread(until_seen, ())


def _after_loading(loader: "Any", hook: "Callable[[Any], None]") -> None:
    def exec_module(module: "ModuleType") -> None:
        del loader.exec_module
        loader.exec_module(module)
        try:
            hook(module)
        except Exception:  # a module of that name which is something else
            return

    loader.exec_module = exec_module
