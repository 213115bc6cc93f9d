"""Doing without pydantic's plugins, and without what it costs to look for them."""

import importlib
import os
import sys
from types import ModuleType

_METADATA = "importlib.metadata"


def switch_off() -> None:
    """pydantic imports `entry_points` even so, which would be a twentieth of `check`."""
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    sys.modules.setdefault(_METADATA, _Deferred(_METADATA))


class _Deferred(ModuleType):
    """Stands for importlib.metadata, and imports it once something in it is used."""

    def entry_points(self, **selection: str) -> object:
        return self._real().entry_points(**selection)

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):  # the import system asks for these
            raise AttributeError(name)
        return getattr(self._real(), name)

    def _real(self) -> ModuleType:
        if sys.modules.get(_METADATA) is self:
            del sys.modules[_METADATA]
        return importlib.import_module(_METADATA)
