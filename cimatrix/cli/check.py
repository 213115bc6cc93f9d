"""`check`."""

import datetime
from argparse import Namespace
from collections import Counter

from ..checks import lint, lock, paths, resolve
from ..runtime.plan.selection import select
from ..runtime.report.errors import BadInput, Diagnostic, Severity, count
from ..runtime.report.github import report
from ..runtime.report.output import say
from . import matrix


def check(args: Namespace) -> int:
    if not args.resolve and (args.requirements or args.tier or args.where):
        raise BadInput(
            Diagnostic("requirements, --tier and --where are for resolving", help="add --resolve")
        )
    home = matrix.find(args.file)
    planned = matrix.planned(home)
    planned.tiers.check_sizes()
    findings = lint.findings(planned, datetime.date.today().isoformat())
    if (home.root / "uv.lock").is_file():
        findings += lock.findings(planned, home.root / "uv.lock")
    if any(suite.paths for suite in planned.plan.suites):
        findings += paths.findings(planned, home.root)
    if args.resolve:
        findings += resolve.findings(
            planned, select(planned.plan, args.tier, args.where), home.root, args.requirements
        )
    for finding in sorted(findings, key=lambda finding: finding.place or ()):
        report(finding, aside=False)
    found = Counter(finding.severity for finding in findings)
    totals = ", ".join(count(found[severity], severity.value) for severity in Severity)
    say(f"{count(len(planned.plan.rows), 'row')}: {totals}")
    failed = found[Severity.ERROR] or (args.strict and found[Severity.WARNING])
    return 1 if failed else 0
