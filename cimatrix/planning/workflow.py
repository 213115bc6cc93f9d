"""What the user adds to the workflow in GitHub's own syntax: steps, checkout inputs, and the secrets in them."""

import re
from collections.abc import Iterator, Mapping

from ..config import model
from ..config.nodes import Where, texts_in, typed
from ..config.reader import Source
from ..runtime.records import Json
from ..runtime.report.errors import near_miss, suggest

OWN_TOKEN = "GITHUB_TOKEN"  # every called workflow has it, and none may declare it
_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
# A quoted text, or the context of secrets with the name that follows it.
_SECRET = re.compile(
    r"'[^']*'|(?<![\w.-])(secrets)(?![\w-])(?:\s*\.\s*(\w+)|\s*\[\s*'(\w+)'\s*\])?", re.IGNORECASE
)
_STEP_KEYS = (
    "name",
    "id",
    "if",
    "uses",
    "run",
    "with",
    "env",
    "shell",
    "working-directory",
    "timeout-minutes",
    "continue-on-error",
)
_IMPOSSIBLE: dict[tuple[str, str], str] = {
    ("contents", "none"): "the checkout has to read the contents",
    ("id-token", "read"): "`id-token` is either write or none",
    ("models", "write"): "`models` is either read or none",
}
ONLY_FOR_ROWS = ("submodules", "lfs", "fetch-depth", "fetch-tags")  # inputs of the checkout
_CHECKOUT_INPUTS = (
    "clean",
    "fetch-depth",
    "fetch-tags",
    "filter",
    "lfs",
    "persist-credentials",
    "ref",
    "repository",
    "sparse-checkout",
    "ssh-key",
    "submodules",
    "token",
)


def secrets_in(value: object) -> Iterator[str]:
    """The names in its expressions. An empty one stands for a use that names no secret."""
    for text, _ in texts_in(value):
        for expression in _EXPRESSION.findall(text):
            found = _SECRET.findall(expression)
            yield from (dotted or quoted for context, dotted, quoted in found if context)


def check_secrets(source: Source, value: object, where: Where) -> None:
    for name in secrets_in(value):
        _check_name(source, name, where)


def _check_name(source: Source, name: str, where: Where) -> None:
    if not name:
        message = "a secret is passed on only where it is named"
        source.error(where, message, "write ${{ secrets.NAME }}")
    elif name.upper().startswith("GITHUB_") and name.upper() != OWN_TOKEN:
        message = f"no secret can be named {name}"
        source.error(where, message, "GitHub keeps the names that start with GITHUB_")


def refuse_secrets(source: Source, value: object, where: Where, way_out: str) -> None:
    if list(secrets_in(value)):
        source.error(where, f"GitHub allows no secret in `{where[-1]}`", way_out)


def check_condition(source: Source, condition: object, where: Where) -> None:
    way_out = "put the secret in a variable, and test that in a script"
    refuse_secrets(source, f"${{{{ {expression_of(condition)} }}}}", where, way_out)


def check_tier_condition(source: Source, name: str, tier: model.Tier) -> None:
    where = ("tiers", name, "if")
    check_condition(source, tier.only_if, where)
    if "${{" in expression_of(tier.only_if):
        message = "GitHub reads several expressions as a text, which is always true"
        source.error(where, message, "write one expression, with no ${{ }} inside it")
    if tier.only_if and typed(tier.on) is False:
        message = "this has no effect: with `on: false` the tier has no workflow of its own"
        source.error(where, message, "put it on the job that calls the tier", key=True)


def expression_of(condition: object) -> str:
    """An `if`, without the braces that it may have."""
    text = str(condition).lower() if isinstance(condition, bool) else str(condition)
    return text.strip().removeprefix("${{").removesuffix("}}").strip()


def check_container(source: Source, container: model.WrittenContainer, where: Where) -> None:
    for key in ("image", "options", "volumes", "ports"):
        way_out = "use it in the container's `env` or `credentials`"
        refuse_secrets(source, getattr(container, key), (*where, key), way_out)
    check_secrets(source, container.env, (*where, "env"))
    check_secrets(source, container.credentials, (*where, "credentials"))
    given = [text for text in container.credentials.values() if text.strip()]
    if container.credentials and len(given) < 2:
        message = "`credentials` need both a username and a password"
        source.error((*where, "credentials"), message, "give both, or leave them out", key=True)


def check_settings(source: Source, workflow: model.Workflow) -> None:
    for index, name in enumerate(workflow.secrets):
        _check_name(source, name, ("workflow", "secrets", index))
    for scope, level in workflow.permissions.items():
        if message := _IMPOSSIBLE.get((scope, level)):
            source.error(("workflow", "permissions", scope), message, "change it, or leave it out")
    for key, value in workflow.checkout.items():
        _check_checkout_input(source, key, value)


def _check_checkout_input(source: Source, key: str, value: object) -> None:
    where = ("workflow", "checkout", key)
    close = None if key in _CHECKOUT_INPUTS else near_miss(key, _CHECKOUT_INPUTS, 0.85)
    if key == "path":
        message = "the checkout has to be the workspace itself"
        source.error(where, message, "check another folder out in a `before` step", key=True)
    elif close:
        source.error(where, f"checkout has no input '{key}'", f"did you mean '{close}'?", key=True)
    elif key not in ONLY_FOR_ROWS and re.search(r"\$\{\{.*(?<![\w.])matrix\b", str(value)):
        message = f"the plan and the gate use `{key}` too, and they have no matrix"
        source.error(where, message, "give all jobs the same value")
    elif not isinstance(value, str):
        source.error(where, f"`{key}` takes one value", "write it as in a GitHub workflow")
    check_secrets(source, value, where)


def step_body(source: Source, step: Mapping[str, object], where: Where) -> dict[str, Json]:
    """What GitHub gets of it."""
    body = {key: value for key, value in step.items() if key not in ("when", "unless")}
    for key in body.keys() - set(_STEP_KEYS):
        way_out = suggest(key, [*_STEP_KEYS, "when", "unless"])
        source.error((*where, key), f"a step has no key '{key}'", way_out, key=True)
    does = [body[key] for key in ("run", "uses") if key in body]
    if len(does) != 1 or not isinstance(does[0], str):
        message = "a step has either `run` or `uses`, as text"
        source.error(where, message, "write it as in a GitHub workflow")
    if "setup" in where and str(body.get("uses")).startswith("./"):
        message = "a local action is not there before the checkout"
        source.error((*where, "uses"), message, "move the step to `before`")
    check_condition(source, body.get("if", ""), (*where, "if"))
    check_secrets(source, body, where)
    return {
        str(key): str(value) if key in ("run", "name") else typed(value)
        for key, value in body.items()
    }
