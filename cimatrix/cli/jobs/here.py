"""`run --here`: there is no row, and this host's facts decide the rules."""

from argparse import Namespace
from pathlib import Path

from ...runtime.host.host import Host
from ...runtime.host.interpreter import Interpreter, inspect, wheels_minor
from ...runtime.host.probe import probe
from ...runtime.host.toolkit import conda_version
from ...runtime.plan import rules, store
from ...runtime.plan.conditions import TIER
from ...runtime.plan.facts import Fact, Facts, facts_of
from ...runtime.plan.fields import ANY, NONE, ToolkitKind, flag
from ...runtime.plan.model import Plan
from ...runtime.plan.versions import Version
from ...runtime.report.errors import BadInput, Diagnostic
from ...runtime.report.output import tell
from ...runtime.runner import processes, variables
from ...runtime.runner.environments.current import python_of

_SHOWN = ("os", "arch", "python", "ctk", "gpu", "driver-branch", "driver-cuda", "jetpack")


def run_here(args: Namespace) -> int:
    if (
        args.row
        or args.results
        or args.venv
        or args.builds
        or args.no_verify
        or not (args.command or args.dry_run)
    ):
        message = "`--here` takes a command, and no row, results, builds or environment"
        raise BadInput(Diagnostic(message, help="write `cimatrix run --here -- pytest`"))
    stored = store.load(args.file)
    plan = stored.plan
    without = plan.left_out(args.without)
    base = variables.inherited(stored)
    facts = _facts(plan, probe(plan.hardware, base), inspect(python_of(args.command, base), base))
    facts = facts.with_key(TIER, plan.tier_named(args.tier or plan.tiers[0]))
    decision = rules.decide(plan, None, facts, without)
    tell(
        "this host: " + ", ".join(f"{key} {facts.text(key)}" for key in _SHOWN if key in facts.keys)
    )
    for line in rules.explain(plan, decision, facts, without):
        tell(line)
    if args.dry_run:
        return 0
    env = base | variables.for_row(stored, None, facts, decision, None, base)
    return 1 if processes.run(args.command, env).status else 0


def _facts(plan: Plan, host: Host, python: Interpreter) -> Facts:
    sources = {
        ToolkitKind.WHEELS: wheels_minor(python.packages),
        ToolkitKind.CONDA: conda_version(Path(python.survey.prefix)),
        ToolkitKind.SYSTEM: host.headers,
    }
    kind = next((kind for kind, found in sources.items() if found), None)
    ctk = sources[kind] if kind else None
    fields: dict[str, Fact] = {
        "os": host.os,
        "arch": host.arch,
        "python": python.survey.python,
        "ctk": ctk or NONE,
        "gpu": NONE,
        "driver": _driver_names(plan, host, ctk),
        "jetpack": host.jetpack,
        "compat": flag(host.compat),
    }
    fields["toolkit"] = kind
    if host.gpus:
        fields["gpu"] = host.model or ANY
        fields["gpus"] = str(len(host.gpus))
    for axis, package in plan.custom.items():
        fields[axis] = python.packages.get(package, "").partition("+")[0]
    present = {key: value for key, value in fields.items() if value}
    facts = facts_of(present, host.facts(ctk)).with_python(python.survey.version)
    return facts._replace(packages=python.packages)


def _driver_names(plan: Plan, host: Host, ctk: Version | None) -> tuple[str, ...]:
    """This driver's version and branch, and what the rows on that branch call it."""
    if not host.driver_branch:
        return ()
    alike = [row.fields for row in plan.rows if row.expected.known_branch == host.driver_branch]
    if ctk:
        alike = [fields for fields in alike if fields.ctk and fields.ctk.major == ctk.major]
    names = {fields.driver for fields in alike if fields.driver[0].isalpha()}
    return (host.driver or host.driver_branch, host.driver_branch, *sorted(names))
