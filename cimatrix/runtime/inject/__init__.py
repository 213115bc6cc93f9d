"""What runs inside the interpreter under test, from PYTHONPATH. It needs only Python 3.8.

The witness (all but the pytest plugin) starts with every Python of a suite. It imports only what Python has loaded by
then, not even `__future__`, which is why its annotations are quoted.
"""

from pathlib import Path

INJECT = Path(__file__).resolve().parent
