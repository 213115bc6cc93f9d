"""Keeping secrets out of a result, which is uploaded for anyone to read.

A result holds little free text. Skip reasons are cut to what the source says. That leaves the tests' parameters.
"""

import binascii
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache

from ..report.output import without_logins
from .results import Result, StickyError, Suite

_SECRET_NAME = re.compile(
    r"TOKEN(?!IZ)|SECRET|PASSW|PASS$|PASSPHRASE|_PWD?$|CREDENTIAL|(?<!CACHE_)KEY($|_)|AUTH(?!OR_)|COOKIE"
    r"|WEBHOOK|CONNECTION_?STRING|SIGNATURE|(^|_)(PAT|DSN|SAS|SIG|JWT)$",
    re.IGNORECASE,
)
_SETTING = re.compile(r"\b(\w+)=([^&;\s]+)")  # in a URL's query or a connection string
_SHORTEST_SECRET = 6
_PIECE = 8  # this many letters and digits of a secret in a row give it away
_ESCAPE = re.compile(r"%(?:25)*[0-9A-Fa-f]{2}|\\+(?:x[0-9a-f]{2}|u[0-9a-f]{4}|[nrt])|&#?\w+;")
_OPAQUE = re.compile(r"(?=[A-Za-z+/]*[0-9][A-Za-z+/]*[0-9][A-Za-z+/]*[0-9])[A-Za-z0-9+/]{32,}")
_HIDDEN = "***"


def without_secrets(result: Result, env: Mapping[str, str], named: Collection[str]) -> Result:
    hider = _hider(frozenset(_secrets(env, named)))
    return result._replace(
        problems=list(map(hider.text, result.problems)),
        remarks=list(map(hider.text, result.remarks)),
        suites={name: _cleaned(suite, hider) for name, suite in result.suites.items()},
    )


def _secrets(env: Mapping[str, str], named: Collection[str]) -> Iterator[str]:
    for name, value in env.items():
        if name in named or _SECRET_NAME.search(name):
            yield value
            yield from value.splitlines()
        yield from re.findall(r"://(?:[^/\s:@]*:)?([^/\s]*)@", value)
        yield from (inner for key, inner in _SETTING.findall(value) if _SECRET_NAME.search(key))


def _public_names(suite: Suite, hider: "_Hider") -> dict[str, str]:
    """For the tests whose names must change. Those that would look alike are numbered, so the gate tells them apart."""
    hidden = {
        test: hider.test(test)
        for tests in suite.tests.values()
        for test in tests
        if hider.secrets or "[" in test
    }
    taken: Counter[str] = Counter()
    names = {}
    for test in sorted(test for test, name in hidden.items() if name != test):
        name = hidden[test]
        taken[name] += 1
        names[test] = name if taken[name] == 1 else f"{name}#{taken[name]}"
    return names


def _cleaned(suite: Suite, hider: "_Hider") -> Suite:
    names = _public_names(suite, hider)
    reasons = {names.get(test, test): hider.text(reason) for test, reason in suite.reasons.items()}
    suite = suite._replace(problem=hider.text(suite.problem), reasons=reasons)
    if not names:
        return suite

    def hide(test: str) -> str:
        return names.get(test, test)

    return suite._replace(
        tests={outcome: list(map(hide, tests)) for outcome, tests in suite.tests.items()},
        retried=list(map(hide, suite.retried)),
        sticky=[
            StickyError(one.name, hide(one.test), list(map(hide, one.followers)))
            for one in suite.sticky
        ],
    )


class _Hider:
    def __init__(self, secrets: Collection[str]) -> None:
        self.secrets = sorted(
            (one for one in secrets if len(one) >= _SHORTEST_SECRET), key=len, reverse=True
        )
        forms = {_bare(form) for secret in self.secrets for form in _forms(secret)}
        self.short = [form for form in forms if _SHORTEST_SECRET <= len(form) < _PIECE]
        self.pieces = {piece for form in forms for piece in _pieces(form)}
        self.gives_away = cache(self._gives_away)

    def _gives_away(self, text: str) -> bool:
        if "://" in text and without_logins(text) != text:
            return True
        if not self.secrets:
            return False
        bare = _bare(text)
        known = not self.pieces.isdisjoint(_pieces(bare)) or any(
            form in bare for form in self.short
        )
        return known or bool(_OPAQUE.search(text))

    def test(self, name: str) -> str:
        function, bracket, parameters = name.partition("[")
        if bracket and self.gives_away(parameters):
            name = f"{function}[{_HIDDEN}]"
        if not self.secrets:
            return name
        # A file's name is in the repository for all to see, so a gap in it would give the secret away.
        file, colons, within = name.partition("::")
        return file + colons + self._as_they_stand(within)

    def text(self, text: str) -> str:
        """It may name tests."""
        text = re.sub(
            r"(?s)\[.*\]",
            lambda found: f"[{_HIDDEN}]" if self.gives_away(found[0]) else found[0],
            text,
        )
        return without_logins(self._as_they_stand(text), f"{_HIDDEN}@")

    def _as_they_stand(self, text: str) -> str:
        for secret in self.secrets:
            if secret in text:
                text = text.replace(secret, _HIDDEN)
        return text


_hider = cache(_Hider)


def _forms(secret: str) -> Iterator[str]:
    """Quoting and escaping leave its letters and digits as they are. These encodings do not."""
    raw = secret.encode(errors="surrogateescape")
    yield from (secret, secret[::-1], raw.hex())
    for shift in range(3):  # base64 depends on how many bytes come before
        yield binascii.b2a_base64(raw[shift:]).decode()


def _bare(text: str) -> str:
    return re.sub("[^a-z0-9]", "", _ESCAPE.sub("", text).lower())


def _pieces(text: str) -> Iterator[str]:
    return (text[start : start + _PIECE] for start in range(len(text) - _PIECE + 1))
