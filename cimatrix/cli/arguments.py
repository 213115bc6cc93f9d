"""The command line's grammar."""

import argparse
from collections.abc import Sequence
from typing import Any

from .. import __version__

_ROW = "a row's id, or any part of one that is unique"
_OPTIONS: dict[str, dict[str, Any]] = {
    "row": {"metavar": "ROW", "help": _ROW},
    "--tier": {"metavar": "T", "help": "a tier's name"},
    "--where": {
        "metavar": "K=V",
        "action": "append",
        "default": [],
        "help": "keep the rows that match, as in gpu=l4 or 'ctk=>=13'",
    },
    "--without": {
        "metavar": "RULE",
        "action": "append",
        "default": [],
        "help": "leave out this skip or hot-fix, or all",
    },
    "--forks": {
        "choices": ("deny", "allow"),
        "help": "in Actions, whether a fork's pull request gets self-hosted rows",
    },
}
_EPILOG = (
    "exit status: 0 fine; 1 a check or test failed, or the output is stale; 2 bad input; 3 the host is not the row"
)


class _Command:
    def __init__(self, commands: Any, name: str, handler: str, summary: str, *shared: str) -> None:
        self.parser = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
        )
        self.parser.set_defaults(handler=handler)
        self.add("-f", "--file", metavar="PATH", default=argparse.SUPPRESS, help="the matrix (default: matrix.yml)")
        for option in shared:
            self.add(option, **_OPTIONS[option])

    def add(self, *names: str, **settings: Any) -> "_Command":
        self.parser.add_argument(*names, **settings)
        return self

    def flag(self, name: str, help: str) -> "_Command":
        return self.add(name, action="store_true", help=help)

    def formats(self, *choices: str) -> "_Command":
        return self.add("--format", choices=choices, default=choices[0], help=f"default: {choices[0]}")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="cimatrix", description="CI matrices for CUDA Python libraries.", epilog=_EPILOG, allow_abbrev=False
    )
    top.add_argument("--version", action="version", version=f"cimatrix {__version__}")
    top.add_argument("-f", "--file", metavar="PATH", help="the matrix (default: matrix.yml)")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _for_authors(commands)
    _for_jobs(commands)
    return top


def _for_authors(commands: Any) -> None:
    _Command(commands, "init", "init.init", "write a matrix.yml that suits pyproject.toml")
    _Command(commands, "render", "render.render", "write the workflows, the plan and the pins").flag(
        "--check", "show the difference and write nothing"
    )
    show = _Command(commands, "show", "show.show", "list the rows, or one in detail", "--tier", "--where").add(
        "row", nargs="?", **_OPTIONS["row"]
    )
    show.flag("--dropped", "list what was left out, and why").flag(
        "--coverage", "show which pairs of values are tested"
    ).formats("table", "json", "markdown")
    check = _Command(commands, "check", "check.check", "find dead rules, gaps and conflicts", "--tier", "--where").flag(
        "--strict", "fail on warnings too"
    )
    check.flag("--resolve", "resolve the project under each row's pins; --tier and --where choose the rows")
    check.add("requirements", nargs="*", metavar="REQUIREMENT", help="what to resolve in place of the project")
    convert = _Command(commands, "import", "convert.convert", "print a matrix.yml for an existing matrix")
    convert.add("source", metavar="FILE", help="a workflow, or a file of rows").add(
        "--job", metavar="J", help="which of several matrices"
    )
    shrink = _Command(commands, "shrink", "shrink.shrink", "print fewer rows with the same coverage", "--tier").formats(
        "yaml", "json"
    )
    shrink.add(
        "--cover",
        metavar="FIELDS",
        action="append",
        default=[],
        help="each, pairs (the default), or a group such as os,arch,ctk",
    )
    update = _Command(commands, "update", "update.update", "learn new toolkits, their pins and driver branches")
    update.add("--index-url", metavar="URL", help="default: the index that pip or uv is set to use")
    update.add("--manifests-url", metavar="URL", help="a mirror of NVIDIA's driver manifests")
    update.add("--timeout", metavar="SECONDS", type=_positive, default=15.0, help="for each request (default: 15)")
    update.flag("--built-in", "refresh cimatrix's own catalog, in a checkout of it")
    _Command(commands, "schema", "init.schema", "print the JSON Schema of matrix.yml")


def _for_jobs(commands: Any) -> None:
    _Command(commands, "plan", "jobs.plan", "print a tier's rows for strategy.matrix", "--tier", "--where", "--forks")
    run = _Command(
        commands, "run", "jobs.run", "run a row; after --, one command in the current environment", "--without"
    ).add("row", nargs="?", **_OPTIONS["row"])
    run.flag("--here", "no row: this host's facts decide the rules").flag("--dry-run", "print what would be done")
    run.flag("--no-verify", "run on any machine, by the planned facts; the gate does not accept the result")
    run.add("--results", metavar="DIR", help="write the row's result here").add(
        "--venv", metavar="DIR", help="make the fresh environment here, and keep it"
    )
    _Command(
        commands,
        "env",
        "jobs.env",
        "print a row's variables for a shell, and append them to $GITHUB_ENV",
        "row",
        "--without",
    )
    _Command(commands, "probe", "probe.probe", "tell what this host is").formats("table", "json")
    _Command(
        commands, "verify", "jobs.verify", "tell whether this host and environment are the row", "row", "--without"
    )
    gate = _Command(
        commands, "gate", "jobs.gate", "judge a tier's results", "--tier", "--where", "--without", "--forks"
    )
    gate.add("folder", metavar="DIR", help="the results").add(
        "--jobs", metavar="RESULTS", default="", help="how GitHub says the jobs ended, as in 'success failure'"
    )


def _positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise ValueError
    return float(text)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    # argparse would take what follows `--` for the row.
    split = argv.index("--") if "--" in argv and "run" in argv[: argv.index("--")] else len(argv)
    top = parser()
    args = top.parse_args(argv[:split] or ["--help"])
    args.command = list(argv[split + 1 :])
    if split < len(argv) and not args.command:
        top.error("there is no command after --")
    return args
