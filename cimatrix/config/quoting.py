"""A value as quoted YAML."""

import json


def as_yaml(value: object) -> str:
    """JSON, with escapes for the characters that JSON lets stand and YAML does not."""
    return "".join(
        c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False)
    )
