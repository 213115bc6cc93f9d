"""GitHub's values and expressions, as far as a workflow's own text decides them."""

import re
from collections.abc import Callable

from ..config.nodes import Quoted

Values = dict[str, object]
_EXPRESSION = re.compile(r"\$\{\{((?:(?!\}\}).)*)\}\}", re.DOTALL)
_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w.-]+|[=!]=|&&|\|\||\S")
_LITERAL = re.compile(r"true|false|null|-?[0-9]+(\.[0-9]+)?")
_MOST_TOKENS = 200  # which also bounds how deep the reading goes
_FUNCTIONS: dict[str, Callable[[str, str], bool]] = {
    "contains": str.__contains__,
    "startswith": str.startswith,
    "endswith": str.endswith,
}


def mapping(value: object) -> Values:
    """Empty for anything else."""
    return value if isinstance(value, dict) else {}


def is_null(value: object) -> bool:
    if isinstance(value, str) and not isinstance(value, Quoted):
        return value in ("null", "Null", "NULL", "~")
    return value is None


def lowered(entry: object) -> Values:
    return {key.lower(): value for key, value in mapping(entry).items()}


def is_true(value: object) -> bool:
    if not isinstance(value, str | None):
        return True
    return bool(value) if _is_string(value) else _number(value) != 0


def equal(one: object, other: object) -> bool:
    """As `==` does: two strings compare without case, and anything else as numbers."""
    if not (isinstance(one, str | None) and isinstance(other, str | None)):
        return False
    if _is_string(one) and _is_string(other):
        return str(one).lower() == str(other).lower()
    return _number(one) == _number(other)


def _is_string(value: str | None) -> bool:
    return isinstance(value, Quoted) or (value is not None and _number(value) != _number(value))


def _number(value: str | None) -> float:
    if value is None or (
        not isinstance(value, Quoted) and value.lower() in ("true", "false", "null")
    ):
        return float(str(value).lower() == "true")
    return float(value or 0) if re.fullmatch(r"(-?[0-9]+(\.[0-9]*)?)?", value) else float("nan")


class _Undecided(Exception):
    """The expression needs something that only a run knows, or that is not read here."""


class _Evaluation:
    """One method for each level of the operators, from the loosest."""

    def __init__(self, expression: str, contexts: Values) -> None:
        self.tokens = _TOKEN.findall(expression)[::-1]
        self.contexts = contexts

    def whole(self) -> object:
        if len(self.tokens) > _MOST_TOKENS:
            raise _Undecided
        value = self.either()
        if self.tokens:
            raise _Undecided
        return value

    def takes(self, token: str) -> bool:
        found = self.tokens[-1:] == [token]
        if found:
            self.tokens.pop()
        return found

    def either(self) -> object:
        value = self.both()
        while self.takes("||"):
            other = self.both()
            value = value if is_true(value) else other
        return value

    def both(self) -> object:
        value = self.comparison()
        while self.takes("&&"):
            other = self.comparison()
            value = other if is_true(value) else value
        return value

    def comparison(self) -> object:
        value = self.term()
        if self.takes("=="):
            return _boolean(equal(value, self.term()))
        if self.takes("!="):
            return _boolean(not equal(value, self.term()))
        return value

    def term(self) -> object:
        if self.takes("!"):
            return _boolean(not is_true(self.term()))
        if self.takes("("):
            return self.up_to(")")
        token = self.tokens.pop() if self.tokens else ""
        if token.startswith("'") and len(token) > 1:
            return Quoted(token[1:-1].replace("''", "'"))
        if _LITERAL.fullmatch(token):
            return token
        if token.lower() in _FUNCTIONS and self.takes("("):
            return self.call(_FUNCTIONS[token.lower()])
        return self.look_up(token)

    def up_to(self, end: str) -> object:
        value = self.either()
        if not self.takes(end):
            raise _Undecided
        return value

    def call(self, function: Callable[[str, str], bool]) -> str:
        searched = self.up_to(",")
        wanted = self.up_to(")")
        if isinstance(searched, list) and function is str.__contains__:
            return _boolean(any(equal(item, wanted) for item in searched))
        return _boolean(function(_text(searched).lower(), _text(wanted).lower()))

    def look_up(self, path: str) -> object:
        context, *keys = path.lower().split(".")
        if context not in self.contexts:
            raise _Undecided
        found = self.contexts[context]
        for key in keys:
            found = lowered(found).get(key)
        # A step may set a variable, and a variable may hold an expression of its own.
        if context == "env" and (found is None or "${{" in str(found)):
            raise _Undecided
        return found


def _boolean(value: bool) -> str:
    return "true" if value else "false"


def _text(value: object) -> str:
    return "" if is_null(value) else str(value)


def filled(value: object, contexts: Values) -> object:
    """`value`, with each expression in it replaced that these contexts decide."""

    def evaluated(found: re.Match[str]) -> object:
        try:
            result = _Evaluation(found[1], contexts).whole()
        except _Undecided:
            return found[0]
        return "" if is_null(result) else result

    if isinstance(value, dict):
        return {key: filled(item, contexts) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, contexts) for item in value]
    text = str(value or "")
    if whole := _EXPRESSION.fullmatch(text.strip()):
        return evaluated(whole)
    return _EXPRESSION.sub(lambda found: str(evaluated(found)), text)


def holds(condition: object, contexts: Values) -> bool | None:
    """Of an `if`, which needs no braces. None where these contexts do not decide it."""
    text = str(condition).strip()
    result = filled(text if "${{" in text else f"${{{{ {text} }}}}", contexts)
    return None if "${{" in str(result) else is_true(result)
