"""Times the commands against B, the cost of importing the libraries. With --against, also against another cimatrix."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import CIMATRIX, side_by_side

BASELINE = "import yaml, jinja2, pydantic\nclass Model(pydantic.BaseModel): x: int"
EXAMPLE = Path(__file__).parents[1] / "docs/examples/incidents/matrix.yml"
HEAD = """
version: 1
axes:
  ctk: [12.0, 12.4, 12.6, 12.9, 13.0, 13.3, 13.5]
  python: [3.10, 3.11, 3.12, 3.13, 3.14, 3.14t]
  driver: [earliest, latest]
  arch: [amd64, arm64]
  gpu: [v100, t4, a100, l4, h100, rtxpro6000]
  toolkit: [wheels, system]
custom: {deps: [oldest, newest]}
drivers: {earliest: {12: 535, 13: 580}}
exclude: [{gpu: [v100, t4], arch: arm64}, {deps: oldest, python: ">=3.13"}]
runners:
  - {when: {jetson: true}, runs-on: [self-hosted, "jetson-{gpu}"]}
  - {when: {toolkit: system}, runs-on: "{os}-{arch}-{gpu}-r{driver_branch}", container: "cuda:{ctk_minor}"}
  - runs-on: "{os}-{arch}-{gpu}-r{driver_branch}"
builds:
  wheel: {per: [python, ctk], archs: tested, run: 'uv build --wheel --out-dir "$CIMATRIX_OUT"'}
"""
CHANGES = """
changes: {ignore: [docs/**, "*.md"]}
"""
TIERS = """
  pull-request@:
    rows:
      - {ctk: all, python: all, driver: all, gpu: l4, name: n@}
      - {ctk: [12.9, 13.5], python: all, gpu: [t4, a100], os: windows, name: n@}
      - {ctk: [12.6, 12.9, 13.0, 13.3, 13.5], python: all, gpu: rtxpro6000, name: n@}
      - {gpu: [orin, thor], jetpack: [6.2, 7.0], name: n@}
  nightly@:
    rows:
      - {ctk: all, python: [3.10, 3.14], driver: all, arch: all, gpu: [v100, t4, a100, l4],  name: n@, toolkit: system}
  weekly@:
    rows:
      - {ctk: all, python: all, deps: all, arch: all, gpu: [a100, h100], name: n@}
"""


def large(copies):
    example = EXAMPLE.read_text()
    return (
        HEAD
        + CHANGES
        + example[example.index("\nenv:") :]
        + "tiers:"
        + "".join(TIERS.replace("@", str(n or "")) for n in range(copies))
    )


def written_out(folder):
    """The large file again, with one entry for each row."""
    rows = json.loads(subprocess.check_output([CIMATRIX, "show", "--format", "json"], cwd=folder))
    keys = ("os", "arch", "python", "ctk", "toolkit", "gpu", "driver", "jetpack", "deps")
    tiers = {}
    for row in rows:
        entry = ", ".join(f"{key}: {row[key]}" for key in keys if row[key])
        tiers.setdefault(row["tiers"][0], []).append(f"      - {{{entry}}}\n")
    return large(0) + "".join(
        f"\n  {name}:\n    rows:\n{''.join(entries)}" for name, entries in tiers.items()
    )


def change_files(folder, number):
    """On top of `main`. All are ignored, so each has to be looked at."""
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org"]
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    run([*git, "init", "--initial-branch=main"])
    run([*git, "add", "matrix.yml"])
    run([*git, "commit", "--message=base"])
    run([*git, "checkout", "-b", "change"])
    for index in range(number):
        file = folder / f"packages/part{index // 100}/notes/page{index}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{index}\n")
    run([*git, "add", "packages"])
    run([*git, "-c", "gc.auto=0", "commit", "--quiet", "--message=change"])


def cases(name, text, scratch, cimatrix, changed=10_000):
    folder = scratch / name
    folder.mkdir(parents=True)
    (folder / "matrix.yml").write_text(text)
    subprocess.run([cimatrix, "render"], cwd=folder, check=True, capture_output=True)
    rows = json.loads(subprocess.check_output([cimatrix, "show", "--format", "json"], cwd=folder))
    change_files(folder, changed)
    commands = {
        "--help": ["--help"],
        "plan": ["plan", "--tier", rows[-1]["tiers"][0]],
        "plan --since": ["plan", "--tier", rows[-1]["tiers"][0], "--since", "main"],
        "env": ["env", rows[-1]["id"]],
        "run ROW -- true": [
            "run",
            rows[-1]["id"],
            "--no-verify",
            "--results",
            "results",
            "--",
            "true",
        ],
        **{
            line: line.split()
            for line in ("show", "show --format json", "render", "render --check", "check")
        },
    }
    column = f"{name}, {len(rows)} rows"
    found = {(column, command): ([cimatrix, *argv], folder) for command, argv in commands.items()}
    found[column, "render, the first"] = (
        [cimatrix, "render"],
        folder,
        partial(shutil.rmtree, folder / ".github"),
    )
    return found


def all_cases(small, scratch, cimatrix):
    wanted = cases("small", small + CHANGES, scratch, cimatrix, 100)
    wanted |= cases("large", large(1), scratch, cimatrix)
    wanted |= cases("a line a row", written_out(scratch / "large"), scratch, cimatrix)
    return wanted | cases("ten times", large(10), scratch, cimatrix, 100_000)


def print_table(keys, cell):
    columns, commands = (list(dict.fromkeys(part)) for part in zip(*keys, strict=True))
    print(f"\n| Command | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for command in commands:
        print(f"| `{command}` | {' | '.join(cell((column, command)) for column in columns)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", nargs="?", type=Path, default=EXAMPLE, help="a small matrix")
    parser.add_argument("--against", metavar="CIMATRIX", help="the command of another installation")
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        ours = all_cases(args.small.read_text(), Path(scratch, "ours"), CIMATRIX)
        theirs = (
            all_cases(args.small.read_text(), Path(scratch, "theirs"), args.against)
            if args.against
            else {}
        )
        wanted = {"B": ([sys.executable, "-c", BASELINE],)}
        for key, case in ours.items():
            wanted[key] = case
            if theirs:
                wanted["theirs", key] = theirs[key]
        times = side_by_side(wanted, args.rounds)
    base, _ = times["B"]
    print(f"B = {base * 1000:.0f} ms")
    print_table(ours, lambda key: f"{times[key][0] / base:.2f} B, {times[key][1]:.0f} MB")
    if theirs:
        print_table(ours, lambda key: f"{times[key][0] / times['theirs', key][0] - 1:+.0%}")


if __name__ == "__main__":
    main()
