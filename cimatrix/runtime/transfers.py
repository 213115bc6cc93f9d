"""What the action's steps are to move for a row: its builds, and the cache of its toolkit."""

import os
from pathlib import Path

from .plan import store
from .plan.model import Plan
from .plan.row import Row
from .plan.selection import with_own_jobs
from .report import github

_SHELF = "CIMATRIX__SHELF"


def remember_shelf(row: Row, folder: Path) -> None:
    if row.builds:
        github.set_variables({_SHELF: f"{row.id} {shelf_of(row, folder)}"})


def shelf_of(row: Row, folder: Path) -> Path:
    return earlier_shelf(row) or folder / "builds"


def earlier_shelf(row: Row) -> Path | None:
    """Where an earlier step of this job has put the row's builds."""
    id, _, folder = os.environ.get(_SHELF, "").partition(" ")
    return Path(folder) if id == row.id else None


def new_call(tier: str) -> str:
    """What tells this call of the workflow from others in its run. A tier's own workflow makes only one."""
    alone = os.environ.get("GITHUB_WORKFLOW") == f"cimatrix {tier}"
    return "" if alone else os.urandom(4).hex()


def artifact_of(build: str, call: str) -> str:
    return f"{build}+{call}" if call else build


def name_by_id(shelf: Path, call: str) -> None:
    """Downloading by a pattern has named each folder after its artifact."""
    for folder in shelf.glob(f"*+{call}"):
        folder.rename(shelf / folder.name.rpartition("+")[0])


def builds_to_download(plan: Plan, row: Row, shelf: Path, call: str) -> dict[str, str]:
    """A step for each name. A pattern puts each artifact in a folder of its own, unless it finds only one."""
    takers = [row, *(build for build in plan.builds_of([row]) if build.inline)]
    wanted = {id for taker in takers for id in taker.builds}
    names: dict[str, list[str]] = {}
    for build in with_own_jobs(build for build in plan.builds if build.id in wanted):
        names.setdefault(build.build, []).append(build.id)
    outputs: dict[str, str] = {}
    for slot, (name, ids) in enumerate(names.items()):
        if len(ids) == 1:
            outputs[f"build-{slot}-name"] = artifact_of(ids[0], call)
            outputs[f"build-{slot}-path"] = str(shelf / ids[0])
        else:
            outputs[f"build-{slot}-pattern"] = artifact_of(f"{name}-*", call)
            outputs[f"build-{slot}-path"] = str(shelf)
    return outputs


def toolkit_cache(plan: Plan, row: Row) -> dict[str, str]:
    """Other runners keep their disks."""
    ctk = row.fields.ctk
    if not (ctk and row.may_fetch and os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted"):
        return {}
    from .runner.toolkits.cache import cache_folder

    folder = str(cache_folder(os.environ))
    # The image decides whether a compiler is fetched too.
    image = row.container.image if row.container else os.environ.get("ImageOS", "")  # noqa: SIM112
    digest = store.digest(plan.version, folder, image, *plan.extras, size=8)
    key = f"cimatrix-{row.fields.platform}-ctk{ctk.minor}-{digest}"
    return {"cache-key": key, "cache-path": folder}
