"""Writing to a terminal or a job's log, so that users' text stays text."""

import re
import sys

# These are compiled on first use, since most text needs neither.
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]"
# GitHub obeys a line that starts with `::`, and `##[` anywhere in one.
_COMMAND = r"(?m)^([^\S\n]*:)(?=:)|(##)(?=\[)"


def printable(text: str) -> str:
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)


def without_logins(text: str, mark: str = "") -> str:
    """An address may hold a password."""
    return re.sub(r"://[^/\s]*@", f"://{mark}", text)


def say(text: str, *, aside: bool = False) -> None:
    """Print for people; an aside goes to standard error."""
    text = printable(text)
    if "::" in text or "##[" in text:
        text = re.sub(_COMMAND, lambda found: found[0] + " ", text)
    print(text, file=sys.stderr if aside else sys.stdout, flush=True)


def tell(text: str) -> None:
    """What the runner is doing, apart from what its commands print."""
    say(f"cimatrix: {text}", aside=True)
