"""Writing to a terminal and to GitHub, so that users' text stays text."""

import json
import os
import re
import sys
from collections.abc import Mapping

from .errors import Diagnostic, Severity

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
# GitHub obeys a line that starts with `::`, and `##[` anywhere in one.
_COMMAND = re.compile(r"(?m)^([^\S\n]*:)(?=:)|(##)(?=\[)")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def as_yaml(value: object) -> str:
    """JSON, with escapes for the characters that JSON lets stand and YAML does not."""
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False))


def without_logins(text: str, mark: str = "") -> str:
    """An address may hold a password."""
    return re.sub(r"://[^/\s]*@", f"://{mark}", text)


def say(text: str, *, aside: bool = False) -> None:
    """Print for people; an aside goes to standard error."""
    text = printable(text)
    if "::" in text or "##[" in text:
        text = _COMMAND.sub(lambda found: found[0] + " ", text)
    print(text, file=sys.stderr if aside else sys.stdout, flush=True)


def report(diagnostic: Diagnostic, *, aside: bool = True) -> None:
    say(str(diagnostic), aside=aside)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        print(annotation(diagnostic), file=sys.stderr if aside else sys.stdout, flush=True)


def annotation(diagnostic: Diagnostic) -> str:
    def escape(text: str, also: str = "") -> str:
        return printable(re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text))

    place = diagnostic.place
    properties = {"file": place.file, "line": place.line, "col": place.column} if place else {}
    properties["title"] = diagnostic.code or "cimatrix"
    listed = ",".join(f"{key}={escape(str(value), ':,')}" for key, value in properties.items() if value)
    level = "notice" if diagnostic.severity is Severity.NOTE else diagnostic.severity.value
    return f"::{level} {listed}::" + escape("\n".join([diagnostic.message, *diagnostic.explanation()]))


def to_github(variable: str, text: str) -> None:
    """Append to the file that a variable such as GITHUB_OUTPUT names, where there is one."""
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(text)


def assignments(values: Mapping[str, str]) -> str:
    """Values in the format of GITHUB_ENV and GITHUB_OUTPUT."""
    end = f"cimatrix-{os.urandom(16).hex()}"
    return "".join(
        f"{name}<<{end}\n{value}\n{end}\n" if "\n" in value or "\r" in value else f"{name}={value}\n"
        for name, value in values.items()
    )


def exports(values: Mapping[str, str]) -> str:
    """Values as POSIX shell. The empty quotes keep GitHub from reading a command in the printed text."""

    def quote(value: str) -> str:
        return re.sub(r"[\r\n]|##(?=\[)", r"\g<0>''", value.replace("'", "'\\''"))

    return "".join(f"export {name}='{quote(value)}'\n" for name, value in values.items())
