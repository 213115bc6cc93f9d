"""Keeping secrets out of a result, which is uploaded for anyone to read."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping

from ..report.output import without_logins
from .results import Result, Suite

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASS$|PASSPHRASE|CREDENTIAL|(?<!CACHE_)KEY($|_)|AUTH(?!OR_)|COOKIE|(^|_)PAT$",
    re.IGNORECASE,
)
_SHORTEST_SECRET = 6


def without_secrets(result: Result, env: Mapping[str, str], secrets: Collection[str]) -> Result:
    hide = _hider(
        value for name, value in env.items() if name in secrets or _SECRET_NAME.search(name)
    )
    # A reason is free text from the tests, so no variable's value at all is trusted in it.
    hide_any = _hider(value for name, value in env.items() if not name.startswith("CIMATRIX_"))

    def cleaned(suite: Suite) -> Suite:
        return suite._replace(
            tests={outcome: list(map(hide, tests)) for outcome, tests in suite.tests.items()},
            reasons={
                hide(test): hide(hide_any(reason))[:200] for test, reason in suite.reasons.items()
            },
        )

    return result._replace(
        problems=list(map(hide, result.problems)),
        remarks=list(map(hide, result.remarks)),
        suites={name: cleaned(suite) for name, suite in result.suites.items()},
    )


def _hider(values: Iterable[str]) -> Callable[[str], str]:
    """Replaces these values, as they stand and as pytest escapes them, and the password of any URL."""
    parts = {
        part
        for value in values
        for part in (value, *value.splitlines())
        if len(part) >= _SHORTEST_SECRET
    }
    parts |= {part.encode("unicode_escape").decode() for part in parts}
    ordered = sorted(parts, key=len, reverse=True)

    def hide(text: str) -> str:
        for part in ordered:
            if part in text:
                text = text.replace(part, "***")
        return without_logins(text, "***@") if "://" in text else text

    return hide
