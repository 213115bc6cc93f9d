"""What a user's repository says: its `pyproject.toml`, its package index and its install commands."""
