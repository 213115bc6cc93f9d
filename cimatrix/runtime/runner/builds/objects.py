"""What a build compiled inside the checkout, which the next build, of another toolkit, must not reuse."""

import contextlib
import os
from pathlib import Path

_COMPILED = (".o", ".obj", ".a", ".lib", ".so", ".pyd", ".dll", ".cubin", ".fatbin", ".ptx")
_LONG_AGO = 315_619_200  # 1980, the earliest that a zip file can hold


def outdate(root: Path, since: float) -> None:
    """The files stay. make and its like compile them again, as they are now older than their sources."""
    for folder, folders, names in os.walk(root):
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        for name in names:
            if name.endswith(_COMPILED):
                _outdate(os.path.join(folder, name), since)


def _outdate(file: str, since: float) -> None:
    with contextlib.suppress(OSError):  # another user's, or a dead link
        if os.stat(file).st_mtime >= since:
            os.utime(file, (_LONG_AGO, _LONG_AGO))
