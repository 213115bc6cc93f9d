"""Whether each of a suite's `paths` matches a file. With a mistyped one, a change would not start that suite."""

from collections.abc import Iterator
from pathlib import Path

from ..planning.planner import Planned
from ..runtime.changes.git import Doubt, Git
from ..runtime.inject.cimatrix_paths import compile_paths
from ..runtime.report.errors import Diagnostic, Severity


def findings(planned: Planned, root: Path) -> Iterator[Diagnostic]:
    try:
        files = (
            Git(root)
            .ask("ls-files", "-z", "--cached", "--others", "--exclude-standard")
            .split("\0")
        )
    except Doubt:  # outside a repository, nothing is narrowed either
        return
    for suite in planned.plan.suites:
        for index, path in enumerate(suite.paths):
            if not any(map(compile_paths([path]).match, files)):
                place = planned.settings.source.place(("test", suite.name, "paths", index))
                way_out = "write it from the repository's root, or remove it"
                yield Diagnostic(
                    f"no file matches {path}", place, "", way_out, Severity.WARNING, "dead-path"
                )
