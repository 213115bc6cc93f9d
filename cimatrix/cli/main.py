"""The `cimatrix` command."""

import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Sequence

from ..runtime.entry import guarded, prepare
from .arguments import parse


def main(argv: Sequence[str]) -> int:
    return guarded(lambda: _dispatch(argv))


def _dispatch(argv: Sequence[str]) -> int:
    try:
        args = parse(argv)
    except SystemExit as end:  # argparse has printed its help or its complaint
        return int(end.code or 0)
    module, name = args.handler.rsplit(".", 1)
    return int(getattr(importlib.import_module(f"{__package__}.{module}"), name)(args))


def _may_wait(importer: str | None, imported: str, _: object) -> bool:
    """A library's own modules stay eager, since it may count on what importing them does."""
    is_standard = imported.partition(".")[0] in sys.stdlib_module_names
    return is_standard or (importer or "").startswith("cimatrix.")


def console() -> None:
    # A command uses little of what is imported, by us or by libraries, so imports wait for their first use.
    sys.set_lazy_imports_filter(_may_wait)
    sys.set_lazy_imports("all")
    # A command is short. Looking for cycles, and freeing every module at the end, would take a fifth of its time.
    gc.disable()
    prepare()
    status = main(sys.argv[1:])
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    os._exit(status)
