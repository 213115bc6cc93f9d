"""Starts the action from this folder, wherever it was copied to."""

import importlib
import os
import sys

sys.path[0], package = os.path.split(os.path.dirname(os.path.abspath(__file__)))
entry = importlib.import_module(f"{package}.entry")
entry.prepare()
sys.exit(entry.guarded(importlib.import_module(f"{package}.action").main))
