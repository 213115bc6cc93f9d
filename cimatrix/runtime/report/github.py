"""GitHub's annotations, and the files through which a step speaks to the job."""

import json
import os
import re
import sys
from collections.abc import Mapping

from .errors import BadInput, Diagnostic, Place, Severity
from .output import printable, say


def report(diagnostic: Diagnostic, *, aside: bool = True) -> None:
    """Print it, and in Actions also as an annotation."""
    say(str(diagnostic), aside=aside)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        print(_annotation(diagnostic), file=sys.stderr if aside else sys.stdout, flush=True)


def _annotation(diagnostic: Diagnostic) -> str:
    place = diagnostic.place
    properties = {"file": place.file, "line": place.line, "col": place.column} if place else {}
    properties["title"] = diagnostic.code or "cimatrix"
    listed = ",".join(
        f"{key}={_escaped(str(value), ':,')}" for key, value in properties.items() if value
    )
    level = "notice" if diagnostic.severity is Severity.NOTE else diagnostic.severity.value
    return f"::{level} {listed}::" + _escaped(
        "\n".join([diagnostic.message, *diagnostic.explanation()])
    )


def _escaped(text: str, also: str = "") -> str:
    return printable(re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text))


def of_the_event(*keys: str) -> object:
    """A part of the event that started the workflow; None where it has none, and outside Actions."""
    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        return None
    with open(path, "rb") as file:
        try:
            data = json.load(file)
        except ValueError as error:
            message = f"GitHub's event is not JSON: {error}"
            raise BadInput(
                Diagnostic(message, Place(path), help="mend it, or unset GITHUB_EVENT_PATH")
            ) from None
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def set_outputs(values: Mapping[str, str]) -> None:
    _append("GITHUB_OUTPUT", _assignments(values))


def set_variables(values: Mapping[str, str]) -> None:
    """For the job's later steps."""
    _append("GITHUB_ENV", _assignments(values))


def add_to_path(folder: str) -> None:
    _append("GITHUB_PATH", f"{folder}\n")


def unmaskable(value: object) -> str:
    """For a job's output, which GitHub drops if it holds any line of a secret, such as `{` or a common word.

    It is the value's JSON as a JSON text, with each bracket and the start of each word escaped.
    """
    text = json.dumps(value, separators=(",", ":"))
    escaped = re.sub(r"[][{}\\\"]|(?<![A-Za-z])[A-Za-z]", _as_escape, text)
    return f'"{escaped}"'


def _as_escape(found: re.Match[str]) -> str:
    return '\\"' if found[0] == '"' else f"\\u{ord(found[0]):04x}"


def add_to_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def _append(variable: str, text: str) -> None:
    """Outside Actions there is no such file, and nothing is written."""
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(text)


def _assignments(values: Mapping[str, str]) -> str:
    end = f"cimatrix-{os.urandom(16).hex()}"
    return "".join(
        f"{name}<<{end}\n{value}\n{end}\n"
        if "\n" in value or "\r" in value
        else f"{name}={value}\n"
        for name, value in values.items()
    )
