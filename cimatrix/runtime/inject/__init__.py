"""What runs inside the interpreter under test, from PYTHONPATH. It needs only Python 3.8 and pytest."""
