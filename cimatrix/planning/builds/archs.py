"""What a build's `archs` come to on its toolkit."""

from functools import cache

from ...runtime.gpucode.compilers import NEWEST, targets_of
from ...runtime.plan.facts import UNKNOWN
from ...runtime.plan.row import Row
from ...runtime.plan.versions import Version


def archs_of(written: list[str], ctk: Version, rows: list[Row]) -> list[str]:
    if written == ["tested"]:
        gpus = {row.expected.cc for row in rows}
        known = [cc for cc in gpus if isinstance(cc, Version)]
        return _all(ctk) if UNKNOWN in gpus or not known else _for_gpus(known, ctk)
    if written == ["all"]:
        return _all(ctk)
    return [arch for arch in written if _can_target(ctk, arch)]


def _all(ctk: Version) -> list[str]:
    """The first target of each major runs on all of that major, and the last one's PTX on GPUs yet to come."""
    *older, newest = sorted({cc.major: cc for cc in reversed(targets_of(ctk))}.values())
    return [*older, f"{newest}+PTX"]


def _for_gpus(gpus: list[Version], ctk: Version) -> list[str]:
    """A GPU that is newer than the toolkit gets the nearest code that it can run."""
    chosen: dict[Version, bool] = {}  # whether as PTX too
    for cc in gpus:
        target = cc
        if not _can_target(ctk, cc):
            target = max((one for one in targets_of(ctk) if one <= cc), default=cc)
        chosen[target] = chosen.get(target, False) or target.major != cc.major
    return [f"{cc}+PTX" if chosen[cc] else str(cc) for cc in sorted(chosen)]


@cache
def _can_target(ctk: Version, arch: str) -> bool:
    name = arch.removesuffix("+PTX")
    cc = Version(name.rstrip("af"))
    targets = targets_of(ctk)
    if ctk.minor > NEWEST:  # a toolkit that is newer than the table may know GPUs that are too
        return cc >= targets[0]
    if name.endswith("a"):
        return cc in targets and cc >= "9.0" and ctk >= "12.0"
    if name.endswith("f"):
        return cc in targets and cc >= "10.0" and ctk >= "12.9"
    return cc in targets
