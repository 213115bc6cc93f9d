"""The edge of a process: the one place where an error becomes a message and an exit status."""

import io
import os
import signal
import sys
from collections.abc import Callable

from .report.errors import Diagnostic, Failure, Place


def guarded(command: Callable[[], int]) -> int:
    try:
        status = command()
        sys.stdout.flush()
        return status
    except Failure as failure:
        _report(*failure.diagnostics)
        return failure.exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141  # as if SIGPIPE had ended it
    except OSError as error:
        place = Place(str(error.filename)) if error.filename else None
        _report(Diagnostic(error.strerror or str(error), place))
        return 2
    except KeyboardInterrupt:
        return 130


def _report(*diagnostics: Diagnostic) -> None:
    from .report.github import report

    for diagnostic in diagnostics:
        report(diagnostic)


def prepare() -> None:
    """Make this process speak UTF-8 in any locale, and treat a cancelled job as Ctrl-C."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
