"""The gate's summary, for a terminal and for GitHub."""

import shlex
from collections.abc import Iterator, Sequence

from ..gpucode.targets import in_order
from ..plan.model import Plan
from ..plan.row import Row
from ..plan.store import DEFAULT_MATRIX
from ..report.document import Block, Code, Heading, Table, as_markdown
from ..report.errors import count, some
from ..verify.reports import OUTCOMES
from .judge import Judged, Judgement
from .results import RanOn

_GITHUB_LIMIT = 1_000_000  # bytes; a larger step summary is dropped whole
_CELL = 300
_MOST_TESTS = 100


def markdown(plan: Plan, judgement: Judgement) -> str:
    texts = (as_markdown(blocks(plan, judgement, most)) for most in (256, 50, 5))
    return next(
        text for text in texts if len(text.encode(errors="backslashreplace")) < _GITHUB_LIMIT
    )


def blocks(plan: Plan, judgement: Judgement, most: int = 256) -> Iterator[Block]:
    """No table has more than `most` lines."""
    most_tests = min(most, _MOST_TESTS)
    yield from _headline(judgement)
    header: Sequence[str] = ("build", "result", "toolkit", "files", "GPU code", "time")
    yield from _table("Builds", header, list(map(_build_line, judgement.builds)), most)
    header = ("row", "result", "gpu", "driver", "python", "toolkit", "tests", "time")
    yield from _table("Rows", header, list(map(_grid_line, judgement.rows)), most)
    yield from _red_rows(plan, judgement, most)
    yield from _table("Never started", ("row", "waited for"), _never_started(judgement), most)
    yield from _table(
        "Sticky CUDA errors",
        ("suite", "first test", "error", "then", "rows"),
        _sticky(judgement),
        most_tests,
    )
    yield from _failures(judgement, most_tests)
    yield from _table(
        "What red rows have and green rows of their kind lack",
        ("row", "packages"),
        _odd_packages(judgement),
        most,
    )
    yield from _table(
        "Tests that passed only on a retry",
        ("suite", "test", "rows"),
        _retried(judgement),
        most_tests,
    )
    yield from _table(
        "Test files that no suite collected",
        ("file",),
        [(file,) for file in judgement.uncollected],
        most_tests,
    )
    yield from _table(
        "Tests that ran on no row", ("suite", "test", "why"), judgement.never_run, most_tests
    )
    if judgement.narrowing.narrows:  # what it left out may be what a rule is for
        yield from _table(
            "Not needed for this change", ("kind", "name"), _left_out(judgement), most
        )
    else:
        yield from _table(
            "Skips that matched no test", ("skip", "selector"), _unmatched(plan, judgement), most
        )
        yield from _table(
            "Rules that apply to no row of this run",
            ("rule", "reason"),
            _unused(plan, judgement),
            most,
        )
    yield from _table("Notes", ("note", "rows"), _notes(plan, judgement), most)


def _table(
    title: str, header: Sequence[str], lines: Sequence[Sequence[str]], most: int, total: int = 0
) -> Iterator[Block]:
    if lines:
        yield Heading(title)
        yield Table(header, [list(map(_shortened, line)) for line in lines[:most]])
        if (rest := max(total, len(lines)) - most) > 0:
            yield f"And {rest} more, in the result files."


def _shortened(cell: str) -> str:
    return f"{cell[:_CELL]}..." if len(cell) > _CELL else cell


def _headline(judgement: Judgement) -> Iterator[Block]:
    on_cpus = judgement.rows and not any(judged.row.fields.has_gpu for judged in judgement.rows)
    caveat = " (CPU only)" if on_cpus and not judgement.problems else ""
    yield Heading(f"{judgement.request.tier}: {judgement.conclusion}{caveat}", 1)
    if judgement.problems:
        yield ". ".join(judgement.problems) + "."
    elif not judgement.rows:
        yield "This change needs no row, so nothing was tested."
    elif all(judged.optional for judged in judgement.rows):
        yield "Every row of this run is optional, so none had to pass."
    else:
        required = sum(not judged.optional for judged in judgement.rows)
        yield f"{count(required, 'required row')} verified and passed."
        if not any(one.row.fields.has_gpu and not one.problem for one in judgement.rows):
            yield "No GPU was tested: every row that passed ran on a CPU."
    if judgement.narrowing.why:
        yield judgement.narrowing.why
    yield from _minutes(judgement)
    if judgement.request.partial:
        yield "This run is filtered or leaves rules out, so it does not count as the required check."
    if judgement.held:
        yield from _fork(len(judgement.held))


def _minutes(judgement: Judgement) -> Iterator[Block]:
    seconds = {"CPUs": 0.0, "GPUs": 0.0}
    for judged in judgement.builds + judgement.rows:
        seconds["GPUs" if judged.row.fields.has_gpu or judged.row.inline else "CPUs"] += (
            judged.seconds
        )
    if any(seconds.values()):
        spent = (f"{total / 60:.1f} minutes on {kind}" for kind, total in seconds.items())
        yield f"It took {' and '.join(spent)}."


def _fork(held: int) -> Iterator[Block]:
    yield (
        f"This pull request comes from a fork, so {count(held, 'self-hosted row')} did not start. "
        "A maintainer who has read the change can open a pull request for it from a branch of this repository:"
    )
    push = "git fetch origin pull/NUMBER/head\ngit push origin FETCH_HEAD:refs/heads/pull-request/NUMBER"
    yield Code(f"{push}\ngh pr create --head pull-request/NUMBER --fill")
    yield "To start such rows for every fork, set forks: allow."


def _build_line(judged: Judged) -> list[str]:
    result = judged.result
    line = [judged.row.id, _word(judged), result.ran_on.headers if result else ""]
    if not (result and result.built):
        return [*line, "", "", _time(judged)]
    codes = in_order(code for codes in result.built.libraries.values() for code in codes)
    targets = ", ".join(map(str, codes)) or "none"
    return [*line, some(result.built.files, 3), targets if result.built.code else "", _time(judged)]


def _time(judged: Judged) -> str:
    return f"{judged.seconds:.0f} s" if judged.result else ""


def _left_out(judgement: Judgement) -> list[Sequence[str]]:
    suites = [("suite", name) for name in judgement.narrowing.left_out]
    return [*suites, *((row.noun, row.id) for row in judgement.unneeded)]


def _never_started(judgement: Judgement) -> list[Sequence[str]]:
    waiting = (one for one in judgement.builds + judgement.rows if one.waited_for)
    return [(one.row.id, some(one.waited_for, 2)) for one in waiting]


def _grid_line(judged: Judged) -> list[str]:
    result = judged.result
    ran_on = result.ran_on if result else RanOn()
    toolkit = str(RanOn(headers=ran_on.headers, wheels=ran_on.wheels, conda=ran_on.conda))
    counts = judged.counts
    tests = ", ".join(
        f"{counts[outcome]} {outcome}" for outcome in reversed(OUTCOMES) if counts.get(outcome)
    )

    return [
        judged.row.id,
        _word(judged),
        ran_on.gpu,
        ran_on.driver,
        ran_on.python,
        toolkit,
        tests,
        _time(judged),
    ]


def _word(judged: Judged) -> str:
    word = "passed"
    if judged.waited_for:
        word = "NEVER STARTED"
    elif judged.problem:
        word = "FAILED" if judged.result else "MISSING"
    return f"{word.lower()} (optional)" if judged.optional else word


def _red_rows(plan: Plan, judgement: Judgement, most: int) -> Iterator[Block]:
    started = [
        judged
        for judged in judgement.builds + judgement.rows
        if not (judged.row.id in judgement.held or judged.waited_for)
    ]
    red = [judged for judged in started if judged.red or (judged.problem and judged.result)]
    if not red:
        return
    yield from _table(
        "Red rows", ("row", "why"), [(judged.row.id, judged.problem) for judged in red], most
    )
    options = [] if plan.inputs[0] == DEFAULT_MATRIX else ["-f", plan.inputs[0]]
    if plan.differs_by_tier:
        options += ["--tier", judgement.request.tier]
    for name in judgement.request.without:
        options += ["--without", name]
    yield "To reproduce one (add --no-verify on a machine of another kind):"
    yield Code(
        "\n".join(shlex.join(["cimatrix", "run", judged.row.id, *options]) for judged in red[:most])
    )


def _failures(judgement: Judgement, most: int) -> Iterator[Block]:
    tally = judgement.tally
    failures = tally.failures()
    lines = [
        (suite, test, tally.in_common(suite, test), some(tally.named(mask), 2))
        for suite, test, mask in failures[:most]
    ]
    yield from _table(
        "Failed tests", ("suite", "test", "fails on", "rows"), lines, most, len(failures)
    )


def _sticky(judgement: Judgement) -> list[Sequence[str]]:
    tally = judgement.tally
    return [
        (*error, f"{count(followers, 'later test')} failed too", some(tally.named(rows), 2))
        for error, (followers, rows) in tally.sticky.items()
    ]


def _retried(judgement: Judgement) -> list[Sequence[str]]:
    tally = judgement.tally
    return [(*test, some(tally.named(rows), 2)) for test, rows in sorted(tally.retried.items())]


def _odd_packages(judgement: Judgement) -> list[Sequence[str]]:
    installed = [
        (one, one.result.packages) for one in judgement.rows if one.result and one.result.packages
    ]
    green: dict[object, set[tuple[str, str]]] = {}
    for judged, packages in installed:
        if not judged.problem:
            for kind in _kinds(judged.row):
                green.setdefault(kind, set()).update(packages.items())
    lines: list[Sequence[str]] = []
    for judged, packages in installed:
        nearest = next((green[kind] for kind in _kinds(judged.row) if kind in green), None)
        if judged.problem and nearest and (odd := sorted(packages.items() - nearest)):
            lines.append((judged.row.id, some((f"{name} {version}" for name, version in odd), 10)))
    return lines


def _kinds(row: Row) -> list[object]:
    """From the closest: rows that should have installed the same, down to those of one toolkit major."""
    fields = row.fields
    pinned_alike = (fields.platform, fields.toolkit, row.constraints)
    return [
        (*pinned_alike, fields.python),
        pinned_alike,
        (fields.toolkit, fields.ctk and fields.ctk.major),
    ]


def _unmatched(plan: Plan, judgement: Judgement) -> list[tuple[str, str]]:
    tally = judgement.tally
    if not (tally.ran or tally.idle):
        return []
    applied = [rule for rule in plan.skips if rule.name in tally.matched]
    return [
        (rule.name, selector)
        for rule in applied
        for selector in (*rule.tests, *rule.markers)
        if selector not in tally.matched[rule.name]
    ]


def _unused(plan: Plan, judgement: Judgement) -> list[tuple[str, str]]:
    applied = {*judgement.tally.matched, *judgement.tally.hotfixes, *judgement.request.without}
    for judged in judgement.builds + judgement.rows:
        # Where a row reported nothing, what it was expected to apply has to stand in.
        if judged.optional or not (judged.result and judged.result.facts):
            applied.update(judged.row.skips, judged.row.hotfixes)
    return [(rule.name, rule.reason) for rule in plan.rules if rule.name not in applied]


def _notes(plan: Plan, judgement: Judgement) -> list[tuple[str, str]]:
    rows: dict[str, list[str]] = {}
    for judged in judgement.builds + judgement.rows:
        custom = () if judged.row.build else judged.row.fields.custom
        unverified = (axis for axis, _ in custom if not plan.custom[axis])
        notes = [f"{axis} is unverified: nothing measures it" for axis in unverified]
        if judged.result:
            notes += judged.result.remarks
        if not (judged.problem or judged.row.build or judged.ran_a_suite):
            notes.append("no suite ran, so only the install was tried")
        for note in notes:
            rows.setdefault(note, []).append(judged.row.id)
    return [(note, some(ids, 2)) for note, ids in rows.items()]
