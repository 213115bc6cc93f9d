"""`update`."""

import json
import os
from argparse import Namespace
from functools import partial
from pathlib import Path

from ..catalog import facts, manifests, refresh
from ..catalog.torch_releases import TorchIndexes, TorchWheel
from ..checks.uv import Case, Uv
from ..config.nodes import texts_in
from ..config.reader import Source
from ..planning.settings import TORCH_INDEX
from ..project.index import index_url
from ..project.pyproject import table
from ..runtime.host.interpreter import wheels_minor
from ..runtime.plan.fields import TORCH
from ..runtime.plan.versions import Variant, Version
from ..runtime.report.errors import Failure, Severity
from ..runtime.report.github import report
from ..runtime.report.output import say
from . import matrix

_NEW_FILE = json.dumps(
    {
        "sources": [
            "`cimatrix update`: the wheels of cuda-toolkit and torch, and NVIDIA's driver manifests"
        ]
    }
)


def update(args: Namespace) -> int:
    home = None if args.built_in else matrix.find(args.file)
    file = home.learned if home else facts.RELEASES
    catalog = facts.Catalog(matrix.catalog_layers(home))
    index = args.index_url or index_url(home.root if home else None, os.environ)
    torch_index = _torch_index(Source.read(home.file).data) if home else TORCH_INDEX
    variant_of = partial(_variant_of, Uv(home.root if home else Path.cwd()), index)
    torch = TorchIndexes(torch_index, variant_of) if torch_index else None
    manifests_at = args.manifests_url or manifests.ADDRESS
    news = refresh.refresh(catalog, index, manifests_at, args.timeout, torch)
    if news.changes:
        _write(file, news)
        say("\n".join([*news.changes, f"wrote {file}; run `cimatrix render` and commit both"]))
    if any(problem.severity is Severity.ERROR for problem in news.problems):
        raise Failure(*news.problems)
    for problem in news.problems:
        report(problem)
    if not news.changes:
        say(f"nothing new: the catalog has every release up to CUDA {list(catalog.toolkits)[-1]}")
    return 0


def _write(file: Path, news: refresh.News) -> None:
    staged = file.with_suffix(".staged")
    earlier = file.read_text(encoding="utf-8-sig") if file.exists() else _NEW_FILE
    try:
        staged.write_bytes(refresh.updated(earlier, news).encode())
        os.replace(staged, file)
    finally:
        staged.unlink(missing_ok=True)


def _torch_index(data: object) -> str:
    """Empty for a matrix without the field. The matrix is not validated, since it may wait for this very update."""
    written = table(data)
    places = (
        where for _, where in texts_in(data) if where[:1] in (("axes",), ("defaults",), ("tiers",))
    )
    if TORCH in table(written.get("custom")) or not any(TORCH in where for where in places):
        return ""
    return str(table(written.get(TORCH)).get("index") or TORCH_INDEX)


def _variant_of(uv: Uv, index: str, wheel: TorchWheel) -> Variant | None:
    """By the toolkit that it needs. uv can read that without fetching the whole wheel."""
    wanted = (f"{TORCH}=={wheel.version}",)
    case = Case(wheel.python, wheel.platform, (), wanted, ("--default-index", index))
    packages = uv.solve(case, []).packages
    if packages is None:
        return None
    toolkit = packages.get("cuda-toolkit")
    return Variant.of(Version(toolkit) if toolkit else wheels_minor(packages))
