"""Findings about builds and toolkits."""

from collections.abc import Iterator

from ..runtime.gpucode.compilers import nearest
from ..runtime.gpucode.targets import of_arch
from ..runtime.plan.row import Row
from ..runtime.plan.selection import is_hosted
from ..runtime.plan.versions import Version
from ..runtime.report.errors import Diagnostic, Severity, some
from ..runtime.runner.toolkits.components import can_be_fetched
from .linter import Linter


def dead_builds(lint: Linter) -> Iterator[Diagnostic]:
    made = {build.build for build in lint.builds}
    for name in lint.plan.recipes:
        if name not in made:
            message = f"no row needs the build '{name}'"
            way_out = "remove it, mend its condition, or name it in another build's `needs`"
            yield lint.finding("dead-build", ("builds", name), message, way_out)


def missing_needs(lint: Linter) -> Iterator[Diagnostic]:
    names = {build.id: build.build for build in lint.builds}
    for recipe in lint.planned.recipes:
        own = [build for build in lint.builds if build.build == recipe.name]
        for needed in recipe.needs:
            if bare := [build.id for build in own if needed not in map(names.get, build.builds)]:
                message = f"no build of '{needed}' agrees with {some(bare, 3)}"
                way_out = f"widen the condition of '{needed}', or narrow that of '{recipe.name}'"
                yield lint.finding(
                    "missing-need", ("builds", recipe.name, "needs"), message, way_out
                )


def missing_archs(lint: Linter) -> Iterator[Diagnostic]:
    stranded: dict[tuple[str, Version], list[Row]] = {}
    builds = {build.id: build for build in lint.builds if build.archs}
    for row in lint.rows:
        cc = row.expected.cc
        for build in filter(None, map(builds.get, row.builds)):
            if isinstance(cc, Version) and not _reaches(build, cc, row.expected.known_api):
                stranded.setdefault((build.build, cc), []).append(row)
    for (name, cc), rows in stranded.items():
        gpus = some(dict.fromkeys(row.fields.gpu for row in rows))
        yield lint.finding(
            "missing-arch",
            ("builds", name, "archs"),
            f"nothing that '{name}' is built for runs on the {gpus}, which has compute capability {cc}",
            f"add {cc}, or write `archs: tested`; the build's toolkit must be able to target it",
            Severity.WARNING if all(row.optional for row in rows) else Severity.ERROR,
            f"Rows: {some((row.id for row in rows), 3)}",
        )


def _reaches(build: Row, cc: Version, api: Version | None) -> bool:
    assert build.fields.ctk
    isa = Version(nearest(build.fields.ctk).ptx)
    return any(code.runs_on(cc, api) for arch in build.archs for code in of_arch(arch, isa))


def unfetchable_toolkits(lint: Linter) -> Iterator[Diagnostic]:
    found: dict[tuple[Version, bool], list[Row]] = {}
    for row in (*lint.builds, *lint.rows):
        ctk = row.fields.ctk
        if (
            ctk
            and row.may_fetch
            and not row.container
            and not can_be_fetched(ctk, lint.plan.extras)
        ):
            found.setdefault((ctk.minor, _is_bare(lint, row)), []).append(row)
    for (ctk, bare), rows in found.items():
        what = f"CUDA {ctk}"
        if can_be_fetched(ctk, []):
            what += " with these `components`"
        message = f"{what} cannot be fetched, so it must be the host's"
        if bare:
            message += ", and GitHub's own runners have none"
        way_out = "use a container or a machine that has it; `fetch: false` on its runner says that one does"
        severity = Severity.WARNING if bare or rows[0].build else Severity.NOTE
        yield lint.at_row("unfetchable-toolkit", rows, message, way_out, severity)


def _is_bare(lint: Linter, row: Row) -> bool:
    """A step or a workflow of the user's may install a toolkit."""
    prepared = any(step.is_for(row) for step in lint.settings.steps)
    return is_hosted(row) and bool(lint.settings.matrix.workflow) and not prepared
