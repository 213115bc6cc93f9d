"""`init` and `schema`."""

import json
import os
from argparse import Namespace
from pathlib import Path

from ..catalog.facts import Catalog, built_in
from ..config.schema import json_schema
from ..project import starter
from ..runtime.plan import store
from ..runtime.report.errors import BadInput, Diagnostic, Place
from ..runtime.report.output import say


def _schema_text() -> str:
    return json.dumps(json_schema(), indent=2) + "\n"


def schema(_: Namespace) -> int:
    print(_schema_text(), end="")
    return 0


def init(args: Namespace) -> int:
    file = Path(args.file or store.DEFAULT_MATRIX)
    if os.path.lexists(file):
        raise BadInput(
            Diagnostic(
                "this file exists, and `init` never overwrites one",
                Place(file.as_posix()),
                help="edit it, or name another with -f",
            )
        )
    schema_file = file.with_name("matrix.schema.json")
    text = starter.matrix(store.root_of(file), Catalog(built_in()), schema_file.name)
    file.parent.mkdir(parents=True, exist_ok=True)
    for path, content in ((file, text), (schema_file, _schema_text())):
        if not os.path.lexists(path):
            path.write_bytes(content.encode())
            say(f"wrote {path.as_posix()}")
    say("Edit the matrix, look at it with `cimatrix show`, then run `cimatrix render`.")
    return 0
