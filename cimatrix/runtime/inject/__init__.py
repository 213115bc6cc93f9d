"""What runs inside the interpreter under test, from PYTHONPATH. It needs only Python 3.8 and pytest."""

from pathlib import Path

INJECT = Path(__file__).resolve().parent
