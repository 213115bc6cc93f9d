"""`update`."""

import json
import os
from argparse import Namespace

from ..catalog import facts, manifests, refresh
from ..project.index import index_url
from ..runtime.report.errors import Failure
from ..runtime.report.output import say
from . import matrix

_NEW_FILE = json.dumps(
    {"sources": ["`cimatrix update`: the cuda-toolkit wheels, and NVIDIA's driver manifests"]}
)


def update(args: Namespace) -> int:
    home = None if args.built_in else matrix.find(args.file)
    file = home.learned if home else facts.RELEASES
    catalog = facts.Catalog(matrix.catalog_layers(home))
    index = args.index_url or index_url(home.root if home else None, os.environ)
    news = refresh.refresh(catalog, index, args.manifests_url or manifests.ADDRESS, args.timeout)
    if news.changes:
        staged = file.with_suffix(".staged")
        try:
            staged.write_bytes(
                refresh.updated(
                    file.read_text(encoding="utf-8-sig") if file.exists() else _NEW_FILE,
                    news.toolkits,
                ).encode()
            )
            os.replace(staged, file)
        finally:
            staged.unlink(missing_ok=True)
        say("\n".join([*news.changes, f"wrote {file}; run `cimatrix render` and commit both"]))
    if news.problems:
        raise Failure(*news.problems)
    if not news.changes:
        say(f"nothing new: the catalog has every release up to CUDA {list(catalog.toolkits)[-1]}")
    return 0
