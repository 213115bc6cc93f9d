"""What the jobs get from GitHub: secrets, and their token's permissions. A caller has to hand on both."""

from collections.abc import Iterable

from ..config.model import Workflow
from ..planning.settings import Step
from ..planning.workflow import OWN_TOKEN, secrets_in
from ..runtime.plan.row import Row

READING = {"contents": "read"}


def secrets_of(workflow: Workflow, steps: list[Step], rows: list[Row]) -> list[str]:
    """Those that these steps and the jobs of these rows use, and that have to be passed."""
    bodies = [step.body for step in steps]
    containers = {repr(row.container): row.container for row in rows if row.container}
    used = [*workflow.secrets, *secrets_in([workflow.checkout, bodies, *containers.values()])]
    spellings: dict[str, str] = {}  # GitHub ignores their case
    for name in used:
        spellings.setdefault(name.upper(), name)
    return [name for upper, name in spellings.items() if upper != OWN_TOKEN]


def handed_on(names: Iterable[str]) -> dict[str, str]:
    return {name: f"${{{{ secrets.{name} }}}}" for name in names}


def declared(names: Iterable[str]) -> dict[str, dict[str, bool]]:
    return {name: {"required": False} for name in names}


def permissions_of(workflow: Workflow, rows: Iterable[Row]) -> dict[str, str]:
    """Empty where reading the repository is enough."""
    more = {str(scope): str(level) for scope, level in workflow.permissions.items()}
    if any(row.container and row.container.image.lower().startswith("ghcr.io/") for row in rows):
        more.setdefault("packages", "read")  # the job's token pulls the image
    return READING | more if more else {}
