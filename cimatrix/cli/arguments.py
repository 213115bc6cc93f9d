"""The command line's grammar."""

import argparse
import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .. import __version__

_ROW = "a row's id, or any part of one that is unique"
_FILE = "the matrix (default: matrix.yml)"
_EPILOG = (
    "exit status: 0 fine; 1 a check or test failed, or the output is stale; "
    "2 bad input; 3 the host is not the row"
)


def _flag(parser: ArgumentParser, name: str, help: str) -> None:
    parser.add_argument(name, action="store_true", help=help)


def _repeated(parser: ArgumentParser, name: str, metavar: str, help: str) -> None:
    parser.add_argument(name, metavar=metavar, action="append", default=[], help=help)


def _formats(parser: ArgumentParser, *choices: str) -> None:
    parser.add_argument(
        "--format", choices=choices, default=choices[0], help=f"default: {choices[0]}"
    )


def _tier(parser: ArgumentParser) -> None:
    parser.add_argument("--tier", metavar="T", help="a tier's name")


def _some_rows(parser: ArgumentParser) -> None:
    _tier(parser)
    _repeated(parser, "--where", "K=V", "keep the rows that match, as in gpu=l4 or 'ctk=>=13'")


def _since(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--since", metavar="REF", default="", help="only what the changes since this git ref need"
    )


def _without(parser: ArgumentParser) -> None:
    _repeated(parser, "--without", "RULE", "leave out this skip or hot-fix, or all")


def _one_row(parser: ArgumentParser) -> None:
    parser.add_argument("row", metavar="ROW", help=_ROW)
    _as_in_a_run(parser)


def _as_in_a_run(parser: ArgumentParser) -> None:
    parser.add_argument("--tier", default="", help="the tier to run in; by default the row's first")
    _without(parser)


def _nothing(_: ArgumentParser) -> None:
    pass


def _render(parser: ArgumentParser) -> None:
    _flag(parser, "--check", "show the difference and write nothing")
    _flag(
        parser,
        "--fresh",
        "choose the rows of `cover` anew, and not as near to the last render's as can be",
    )


def _show(parser: ArgumentParser) -> None:
    _some_rows(parser)
    parser.add_argument("row", nargs="?", metavar="ROW", help=_ROW)
    _since(parser)
    _flag(parser, "--builds", "list the builds that the rows need")
    _flag(parser, "--dropped", "list what was left out, and why")
    _flag(parser, "--coverage", "show which pairs of values are tested")
    _formats(parser, "table", "json", "markdown")


def _check(parser: ArgumentParser) -> None:
    _some_rows(parser)
    _flag(parser, "--strict", "fail on warnings too")
    _flag(
        parser,
        "--resolve",
        "resolve the project under each row's pins; --tier and --where choose the rows",
    )
    parser.add_argument(
        "requirements",
        nargs="*",
        metavar="REQUIREMENT",
        help="what to resolve in place of the project",
    )


def _import(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="FILE", help="a workflow, or a file of rows")
    _repeated(parser, "--job", "J", "which of several matrices")


def _shrink(parser: ArgumentParser) -> None:
    _tier(parser)
    _formats(parser, "yaml", "json")
    _repeated(
        parser, "--cover", "FIELDS", "each, pairs (the default), or a group such as os,arch,ctk"
    )


def _update(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--index-url", metavar="URL", help="default: the index that pip or uv is set to use"
    )
    parser.add_argument(
        "--manifests-url", metavar="URL", help="a mirror of NVIDIA's driver manifests"
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=_positive,
        default=15.0,
        help="for each request (default: 15)",
    )
    _flag(parser, "--built-in", "refresh cimatrix's own catalog, in a checkout of it")


def _positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise ValueError
    return float(text)


def _starting(parser: ArgumentParser) -> None:
    _some_rows(parser)
    _since(parser)
    parser.add_argument(
        "--forks",
        choices=("deny", "allow"),
        help="in Actions, whether a fork's pull request gets self-hosted rows",
    )


def _plan(parser: ArgumentParser) -> None:
    _starting(parser)
    _flag(parser, "--builds", "print the builds that the rows need, in place of the rows")


def _env(parser: ArgumentParser) -> None:
    _one_row(parser)
    parser.add_argument("--builds", metavar="DIR", help="take the row's builds from here")


def _run(parser: ArgumentParser) -> None:
    _as_in_a_run(parser)
    parser.add_argument(
        "--builds", metavar="DIR", help="take the row's builds from here; a build is put here"
    )
    parser.add_argument("row", nargs="?", metavar="ROW", help=_ROW)
    _since(parser)
    _flag(parser, "--here", "no row: this host's facts decide the rules")
    _flag(parser, "--dry-run", "print what would be done")
    _flag(
        parser,
        "--no-verify",
        "run on any machine, by the planned facts; the gate does not accept the result",
    )
    parser.add_argument("--results", metavar="DIR", help="write the row's result here")
    parser.add_argument(
        "--venv", metavar="DIR", help="make the fresh environment here, and keep it"
    )


def _probe(parser: ArgumentParser) -> None:
    _formats(parser, "table", "json")


def _gate(parser: ArgumentParser) -> None:
    _starting(parser)
    _without(parser)
    parser.add_argument("folder", metavar="DIR", help="the results")
    parser.add_argument(
        "--jobs",
        metavar="RESULTS",
        default="",
        help="how GitHub says the jobs ended, as in 'success failure'",
    )


class Subcommand(NamedTuple):
    handler: str  # a module of this package, and its function
    add_options: Callable[[ArgumentParser], None]
    summary: str


SUBCOMMANDS = {
    "init": Subcommand("init.init", _nothing, "write a matrix.yml that suits pyproject.toml"),
    "render": Subcommand("render.render", _render, "write the workflows, the plan and the pins"),
    "show": Subcommand("show.show", _show, "list the rows, or one in detail"),
    "check": Subcommand("check.check", _check, "find dead rules, gaps and conflicts"),
    "import": Subcommand("convert.convert", _import, "print a matrix.yml for an existing matrix"),
    "shrink": Subcommand("shrink.shrink", _shrink, "print fewer rows with the same coverage"),
    "update": Subcommand(
        "update.update", _update, "learn new toolkits, their pins and driver branches"
    ),
    "schema": Subcommand("init.schema", _nothing, "print the JSON Schema of matrix.yml"),
    "plan": Subcommand("jobs.shell.plan", _plan, "print a tier's rows for strategy.matrix"),
    "run": Subcommand(
        "jobs.shell.run",
        _run,
        "run a row or a build; after --, one command in the current environment",
    ),
    "env": Subcommand(
        "jobs.shell.env",
        _env,
        "print a row's variables for a shell, and append them to $GITHUB_ENV",
    ),
    "probe": Subcommand("jobs.probe.probe", _probe, "tell what this host is"),
    "verify": Subcommand(
        "jobs.shell.verify", _one_row, "tell whether this host and environment are the row"
    ),
    "gate": Subcommand("jobs.shell.gate", _gate, "judge a tier's results"),
}


def _formatter(prog: str) -> argparse.HelpFormatter:
    """Left to find the width itself, argparse imports shutil, which is a twentieth of a quick command."""
    columns = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    return argparse.HelpFormatter(prog, width=(columns or 80) - 2)


class _Parser(ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str | None = None, **_: object) -> None:
        super().__init__(
            prog, None, description, epilog, formatter_class=_formatter, allow_abbrev=False
        )


def parser(only: str | None = None) -> ArgumentParser:
    """With `only`, it knows that one command, which is quicker to set up."""
    top = _Parser(
        prog="cimatrix", description="CI matrices for CUDA Python libraries.", epilog=_EPILOG
    )
    top.add_argument("--version", action="version", version=f"cimatrix {__version__}")
    top.add_argument("-f", "--file", metavar="PATH", help=_FILE)
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [only] if only else SUBCOMMANDS:
        handler, add_options, summary = SUBCOMMANDS[name]
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description)
        command.set_defaults(handler=handler)
        command.add_argument("-f", "--file", metavar="PATH", default=argparse.SUPPRESS, help=_FILE)
        add_options(command)
    return top


def parse(argv: Sequence[str]) -> argparse.Namespace:
    own = list(argv) or ["--help"]
    command = None
    if (
        "--" in own and "run" in own[: own.index("--")]
    ):  # argparse would take what follows for the row
        command = own[own.index("--") + 1 :]
        own = own[: own.index("--")]
    top = parser(own[0] if own[0] in SUBCOMMANDS else None)
    args = top.parse_args(own)
    if command == []:
        top.error("there is no command after --")
    args.command = command or []
    return args
