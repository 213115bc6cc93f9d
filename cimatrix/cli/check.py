"""`check`."""

import datetime
from argparse import Namespace
from collections import Counter

from ..checks import lint
from ..runtime.plan.selection import select
from ..runtime.report.errors import BadInput, Diagnostic, count
from ..runtime.report.output import report, say
from . import matrix


def check(args: Namespace) -> int:
    if not args.resolve and (args.requirements or args.tier or args.where):
        raise BadInput(Diagnostic("requirements, --tier and --where are for resolving", help="add --resolve"))
    home = matrix.find(args.file)
    planned = matrix.planned(home)
    planned.tiers.check_sizes()
    findings = lint.findings(planned, datetime.date.today().isoformat())
    if (home.root / "uv.lock").is_file():
        from ..checks import lock

        findings += lock.findings(planned, home.root / "uv.lock")
    if args.resolve:
        from ..checks import resolve

        findings += resolve.findings(planned, select(planned.plan, args.tier, args.where), home.root, args.requirements)
    for finding in sorted(findings, key=lambda finding: finding.place or ()):
        report(finding, aside=False)
    found = Counter(finding.severity for finding in findings)
    say(
        f"{count(len(planned.plan.rows), 'row')}: "
        + ", ".join(count(found[level], level) for level in ("error", "warning", "note"))
    )
    return int(bool(found["error"] or (args.strict and found["warning"])))
