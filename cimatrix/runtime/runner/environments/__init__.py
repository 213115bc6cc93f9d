"""The Python environment under test. Each kind is one file, and `choice.py` lists them."""
