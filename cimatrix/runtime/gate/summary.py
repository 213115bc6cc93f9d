"""The gate's summary, for a terminal and for GitHub."""

import shlex
from collections.abc import Iterator, Sequence

from ..plan.model import Plan
from ..plan.store import DEFAULT_MATRIX
from ..report.document import Block, Code, Heading, Table, as_markdown
from ..report.errors import count, some
from ..verify.reports import OUTCOMES
from .judge import Judged, Request, Verdict

_GITHUB_LIMIT = 1_000_000  # bytes; a larger step summary is dropped whole
_CELL = 300


def markdown(plan: Plan, request: Request, verdict: Verdict) -> str:
    texts = (as_markdown(blocks(plan, request, verdict, most)) for most in (256, 50, 5))
    return next(text for text in texts if len(text.encode(errors="backslashreplace")) < _GITHUB_LIMIT)


def blocks(plan: Plan, request: Request, verdict: Verdict, most: int = 256) -> Iterator[Block]:
    yield Heading(f"{request.tier}: {verdict.word}", 1)
    required = sum(not judged.optional for judged in verdict.rows)
    yield (
        ". ".join(verdict.problems) + "."
        if verdict.problems
        else f"{count(required, 'required row')} verified and passed."
    )
    if request.partial:
        yield "This run is filtered or leaves rules out, so it does not count as the required check."
    if verdict.held:
        yield from _fork(verdict)
    header = ("row", "result", "gpu", "driver", "python", "toolkit", "tests", "time")
    yield from _table("Rows", header, [_grid_line(judged) for judged in verdict.rows], most)
    yield from _red_rows(plan, request, verdict, most)
    yield from _failures(verdict, min(most, 100))
    yield from _table("Tests that ran on no row", ("suite", "test", "why"), verdict.never_run, min(most, 100))
    yield from _idle_rules(plan, request, verdict, most)
    yield from _table("Notes", ("note", "rows"), _notes(plan, verdict), most)


def _table(
    title: str, header: Sequence[str], lines: Sequence[Sequence[str]], most: int, total: int = 0
) -> Iterator[Block]:
    if lines:
        yield Heading(title)
        yield Table(header, [[cell[:_CELL] + "..." * (len(cell) > _CELL) for cell in line] for line in lines[:most]])
        if (rest := max(total, len(lines)) - most) > 0:
            yield f"And {rest} more, in the result files."


def _fork(verdict: Verdict) -> Iterator[Block]:
    yield (
        f"This pull request comes from a fork, so {count(len(verdict.held), 'self-hosted row')} did not start. "
        "A maintainer who has read the change can open a pull request for it from a branch of this repository:"
    )
    push = "git fetch origin pull/NUMBER/head\ngit push origin FETCH_HEAD:refs/heads/pull-request/NUMBER"
    yield Code(f"{push}\ngh pr create --head pull-request/NUMBER --fill")
    yield "To start such rows for every fork, set forks: allow."


def _grid_line(judged: Judged) -> list[str]:
    result = judged.result
    ran_on = result.ran_on if result else {}
    word = "passed" if not judged.problem else "FAILED" if result else "MISSING"
    toolkit = ", ".join(f"{kind} {ran_on[kind]}" for kind in ("headers", "wheels") if kind in ran_on)
    tests = ", ".join(
        f"{judged.counts[outcome]} {outcome}" for outcome in reversed(OUTCOMES) if judged.counts.get(outcome)
    )
    seconds = f"{sum(result.seconds.values()):.0f} s" if result else ""
    measured = [ran_on.get(key, "") for key in ("gpu", "driver", "python")]
    return [
        judged.row.id,
        f"{word.lower()} (optional)" if judged.optional else word,
        *measured,
        toolkit,
        tests,
        seconds,
    ]


def _red_rows(plan: Plan, request: Request, verdict: Verdict, most: int) -> Iterator[Block]:
    red = [
        judged
        for judged in verdict.rows
        if judged.problem and judged.row.id not in verdict.held and (judged.result or not judged.optional)
    ]
    yield from _table("Red rows", ("row", "why"), [(judged.row.id, judged.problem) for judged in red], most)
    if red:
        options = ["-f", plan.inputs[0]] * (plan.inputs[0] != DEFAULT_MATRIX)
        options += [word for name in request.without for word in ("--without", name)]
        yield "To reproduce one (add --no-verify on a machine of another kind):"
        yield Code("\n".join(shlex.join(["cimatrix", "run", judged.row.id, *options]) for judged in red[:most]))


def _failures(verdict: Verdict, most: int) -> Iterator[Block]:
    tally, failures = verdict.tally, verdict.tally.failures()
    lines = [
        (suite, test, tally.in_common(suite, test), some(tally.named(mask), 2)) for suite, test, mask in failures[:most]
    ]
    yield from _table("Failed tests", ("suite", "test", "fails on", "rows"), lines, most, len(failures))


def _idle_rules(plan: Plan, request: Request, verdict: Verdict, most: int) -> Iterator[Block]:
    tally = verdict.tally
    unmatched = [
        (rule.name, selector)
        for rule in plan.skips
        for selector in (*rule.tests, *rule.markers)
        if rule.name in tally.matched
        and tally.ran.keys() | tally.idle.keys()
        and selector not in tally.matched[rule.name]
    ]
    yield from _table("Skips that matched no test", ("skip", "selector"), unmatched, most)
    # Where a row reported nothing, what it was expected to apply has to stand in.
    silent = [judged.row for judged in verdict.rows if judged.optional or not (judged.result and judged.result.facts)]
    applied = {
        *tally.matched,
        *tally.hotfixes,
        *request.without,
        *(name for row in silent for name in row.skips + row.hotfixes),
    }
    unused = [(rule.name, rule.reason) for rule in plan.skips + plan.hotfixes if rule.name not in applied]
    yield from _table("Rules that apply to no row of this run", ("rule", "reason"), unused, most)


def _notes(plan: Plan, verdict: Verdict) -> list[tuple[str, str]]:
    rows: dict[str, list[str]] = {}
    for judged in verdict.rows:
        notes = [
            f"{axis} is unverified: nothing measures it"
            for axis, package in plan.custom.items()
            if not package and axis in judged.row.fields.texts()
        ]
        for note in notes + (judged.result.remarks if judged.result else []):
            rows.setdefault(note, []).append(judged.row.id)
    return [(note, some(ids, 2)) for note, ids in rows.items()]
