"""Holding every nvcc of a row to the row's toolkit, wherever it is found and whoever calls it.

nvcc takes more options from two variables. These include a header that stops an nvcc of another version.
"""

import contextlib
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..plan.row import Row
from ..plan.store import digest
from ..report.errors import BadInput, Diagnostic, Place
from ..verify.difference import difference

FLAGS = ("NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS")  # both, since a command may well replace one


class CompilerGuard:
    def __init__(self, wanted: str = "", header: Path | None = None) -> None:
        """With no header, it guards nothing."""
        self.wanted = wanted
        self.header = header
        self.tripped = threading.Event()
        self.closing = False

    def variables(self, current: Mapping[str, str]) -> dict[str, str]:
        if self.header is None:
            return {}
        return {name: f'{current.get(name, "")} -include "{self.header}"'.strip() for name in FLAGS}

    def differences(self) -> Iterator[Diagnostic]:
        if self.tripped.is_set():
            way_out = "use `toolkit: system` or `both`, and let the build take nvcc from CUDA_HOME"
            yield difference(
                "nvcc",
                f"that of CUDA {self.wanted}",
                "that another one was asked to compile",
                way_out,
            )


@contextmanager
def guarding(row: Row, root: Path) -> Iterator[CompilerGuard]:
    ctk = row.fields.ctk
    if ctk is None:
        yield CompilerGuard()
        return
    folder = _folder(row, root)
    guard = CompilerGuard(
        ctk.minor if row.fields.holds_minor else str(ctk.major), folder / "nvcc.h"
    )
    # A build may swallow the error and go on without CUDA. So the header first reads a pipe, which the runner sees.
    pipe = folder / "another-nvcc" if hasattr(os, "mkfifo") else None
    _write_if_changed(folder / "nvcc.h", _header(guard.wanted, pipe))
    if pipe is None:
        yield guard
        return
    with _listening(pipe, guard):
        yield guard


def _folder(row: Row, root: Path) -> Path:
    """The same for each run of a row, since ccache and ninja rebuild everything when an option changes."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    folder = Path(tempfile.gettempdir(), f"cimatrix-{user}-{digest(str(root), row.id, size=12)}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != user:
        raise BadInput(
            Diagnostic(
                "this folder is another user's",
                Place(str(folder)),
                help="set TMPDIR to one of yours",
            )
        )
    return folder


def _header(wanted: str, pipe: Path | None) -> str:
    macros = zip(("__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__"), wanted.split("."), strict=False)
    differs = " || ".join(f"{macro} != {number}" for macro, number in macros)
    lines = [f"#if defined(__CUDACC_VER_MAJOR__) && ({differs})"]
    lines.append(f"#error cimatrix: this row is CUDA {wanted}, and this nvcc is of another toolkit")
    if pipe:
        lines.insert(1, f'#include "{pipe.name}"')
    return "\n".join([*lines, "#endif", ""])


def _write_if_changed(file: Path, text: str) -> None:
    if not file.is_file() or file.read_text(encoding="ascii") != text:
        file.write_text(text, encoding="ascii")


@contextmanager
def _listening(pipe: Path, guard: CompilerGuard) -> Iterator[None]:
    pipe.unlink(missing_ok=True)
    os.mkfifo(pipe)

    def listen() -> None:
        with contextlib.suppress(OSError):  # once the pipe is gone
            while not guard.closing:
                writing = os.open(pipe, os.O_WRONLY)  # returns when someone opens it to read
                guard.tripped.set()
                os.close(writing)

    threading.Thread(target=listen, daemon=True).start()
    try:
        yield
    finally:
        guard.closing = True
        pipe.unlink(missing_ok=True)
