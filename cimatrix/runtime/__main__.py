"""Starts the action's runner from this folder, wherever it was copied to."""

import importlib
import os
import sys

sys.path[0], package = os.path.split(os.path.dirname(os.path.abspath(__file__)))
entry, action = (importlib.import_module(f"{package}.{name}") for name in ("entry", "action"))
entry.prepare()
sys.exit(entry.guarded(action.main))
