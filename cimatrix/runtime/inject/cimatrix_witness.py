"""Each Python of a suite says what it was: as it runs tests, and at its end."""

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import cimatrix_gpu, cimatrix_hooks, cimatrix_survey
    from .cimatrix_system import Real, Report, state
else:
    import cimatrix_gpu
    import cimatrix_hooks
    import cimatrix_survey
    from cimatrix_system import Real, Report, state

_MARK = "CIMATRIX__TESTING"  # set while tests run, so that what they start knows that it is not the suite
_INNER = "inner"
_OWN_MODULES = (
    "cimatrix_system",
    "cimatrix_survey",
    "cimatrix_native",
    "cimatrix_gpu",
    "cimatrix_unittest",
    "cimatrix_hooks",
    "cimatrix_witness",
)
_JOINED = {"PYTHONPATH": os.pathsep, "PYTEST_PLUGINS": ","}
_LIBRARIES = ("cu", "nv", "npp") if sys.platform == "win32" else ("libcu", "libnv", "libnpp")
_HERE = os.path.dirname(__file__)


class Witness:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.at_start = dict(Real.environ)
        self.in_test = _MARK in self.at_start
        self.sessions = 0  # that are open
        self.lookout = cimatrix_gpu.Lookout(folder, self.at_start.get("CIMATRIX_GPU") != "none")
        plan = self.at_start.get("CIMATRIX_PLAN", "")
        self.root = os.path.dirname(os.path.dirname(os.path.dirname(plan))) + os.sep if plan else ""

    def variables(self) -> "dict[str, str]":
        """The row's variables, as they reached this process."""
        names = self.at_start.get("CIMATRIX__VARIABLES", "").split()
        return {name: self.at_start[name] for name in names if name in self.at_start}

    def pass_on(self, env: "dict[str, str]") -> None:
        own = {name: value for name, value in self.at_start.items() if name.startswith("CIMATRIX_")}
        for name, value in {**own, **self.variables()}.items():
            env.setdefault(name, value)
        for name, item in (("PYTHONPATH", _HERE), ("PYTEST_PLUGINS", "cimatrix_pytest")):
            if item not in env.get(name, "").split(_JOINED[name]):
                env[name] = _JOINED[name].join(filter(None, [item, env.get(name)]))

    def session(self, framework: str, *, listing: bool, plugin: bool = False) -> "Session":
        return Session(self, {"framework": framework, "listing": bool(listing), "plugin": plugin})

    def gpus_hidden(self) -> bool:
        return Real.environ.get("CUDA_VISIBLE_DEVICES", "0").strip()[:1] in ("", "-")

    def loaded(self) -> "dict[str, object]":

        self.lookout.look()
        return {
            "libraries": self.lookout.loaded.named(*_LIBRARIES),
            "modules": cimatrix_survey.modules_under(self.root) if self.root else {},
            "path": cimatrix_survey.search_path(),
            "gil": getattr(sys, "_is_gil_enabled", lambda: True)(),
        }

    def report_exit(self) -> None:
        try:
            record = {
                "survey": cimatrix_survey.survey(),
                "gpus_hidden": self.gpus_hidden(),
                "in_test": self.in_test,
            }
            state(self.folder, {**record, **self.loaded()})
        except Exception:  # it may have outlived the run, and must still end as it meant to
            return


class Session:
    """One run of pytest or unittest. It reports only if it is the suite's own, and not one that a test started."""

    def __init__(self, witness: Witness, record: "dict[str, object]") -> None:
        self.witness = witness
        self.outer = Real.environ.get(_MARK)
        self.report = None
        # xdist gives its workers a new id, and a process keeps its own when it restarts itself.
        process = str(Real.getpid())
        run = Real.environ.get("PYTEST_XDIST_TESTRUNUID", "")
        outer_process, _, outer_run = (self.outer or f"{process}:").partition(":")
        first = outer_process == process
        worker = self.outer not in (None, _INNER) and outer_run != run
        if (first or worker) and not witness.sessions:
            self.report = Report(witness.folder)
            self.write(**record, **self._origin(int(process)), worker=worker and not first)
        Real.environ[_MARK] = f"{process}:{run}" if first and self.report else _INNER
        witness.sessions += 1

    def _origin(self, process: int) -> "dict[str, object]":
        at_start = self.witness.at_start
        return {
            "pid": process,
            "variables": self.witness.variables(),
            "managed": "TOX_ENV_NAME" in at_start or "NOX_CURRENT_SESSION" in at_start,
            # With no variable left, only its ancestors can tell whether a test started it.
            "ancestors": [] if "CIMATRIX_ROW" in at_start else cimatrix_survey.ancestors(),
        }

    def write(self, **record: object) -> None:
        if self.report:
            self.report.write(record)

    def collected(self, **record: object) -> None:
        """Only now is the interpreter described, since a conftest.py can hide the GPU or bring other packages."""
        if self.report:
            self.witness.lookout.look()  # it opens a file, which a test that counts them must not see happen
            survey = cimatrix_survey.survey()
            self.write(
                **record, collected=True, survey=survey, gpus_hidden=self.witness.gpus_hidden()
            )

    def tested(self) -> None:
        if self.report:
            self.write(**self.witness.loaded())

    def close(self) -> None:
        self.write(ended=True)
        if self.report:
            self.report.close()
        self.witness.sessions -= 1
        Real.environ.pop(_MARK, None)
        if self.outer:
            Real.environ[_MARK] = self.outer

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.tested()
        self.close()


def start(folder: str) -> None:
    """Once in a process. The witness is then `sys._cimatrix`, and none of its modules is to be seen."""
    if not hasattr(sys, "_cimatrix"):
        witness = Witness(folder)
        sys._cimatrix = witness  # type: ignore[attr-defined]
        sys.meta_path.insert(0, cimatrix_hooks.Hooks(witness))
        atexit.register(witness.report_exit)
        _report_before_exit_now(witness)
    for name in _OWN_MODULES:
        sys.modules.pop(name, None)


def _report_before_exit_now(witness: Witness) -> None:
    """Forked children, and programs that are in a hurry, end without atexit."""
    real = os._exit

    def _exit(status: int) -> None:
        witness.report_exit()
        real(status)

    os._exit = _exit  # type: ignore[assignment]
