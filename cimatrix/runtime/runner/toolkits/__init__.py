"""Where a row's toolkit comes from. Each source is one file, and `choice.py` lists them."""
