"""What a pull request of the compiled example costs on GPUs. Usage: pull_request.py CTK

It needs a GPU. Jobs are counted by `show`. One row of each kind is timed, on this GPU and with this toolkit.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from timing import side_by_side

COMMAND = [sys.executable, "-m", "cimatrix"]
PYTHON = "{}.{}".format(*sys.version_info)
EXAMPLE = Path(__file__).parents[1] / "docs/examples/compiled"
FLEET = "ctk: all, gpu: [t4, l4, a100], driver: [earliest, latest]"
COMPILING = """
version: 1
axes: {ctk: [12.6, 13.2], python: [3.12]}
defaults: {toolkit: both}
env: {CUDAARCHS: native}
install: ['pip install ".[cu$CIMATRIX_CTK_MAJOR]" pytest']
test: {loads: pytest tests/test_load.py, kernel: pytest tests/test_kernel.py}
"""
BUILDING = (EXAMPLE / "matrix.yml").read_text().partition("tiers:")[0]


class Setup(NamedTuple):
    head: str  # of the matrix
    cover: str = ""


SETUPS = {
    "Every combination, each row compiling through pip": Setup(COMPILING),
    "With `cover: each`": Setup(COMPILING, ", cover: each"),
    "And `builds`": Setup(BUILDING.replace("- uv pip", "- pip"), ", cover: each"),
    "And uv": Setup(BUILDING, ", cover: each"),
}


def ids(folder, head, entry):
    (folder / "matrix.yml").write_text(f"{head}tiers: {{pull-request: [{{{entry}}}]}}")
    shown = subprocess.check_output([*COMMAND, "show", "--format", "json"], cwd=folder)
    return [row["id"] for row in json.loads(shown)]


def timed_row(folder, head, ctk):
    """The command that runs it. Its build, if it has one, is made here and is not timed."""
    shutil.copytree(EXAMPLE, folder)
    (row,) = ids(folder, head, f"ctk: {ctk}, python: {PYTHON}")
    subprocess.run([*COMMAND, "render"], cwd=folder, check=True, capture_output=True)
    if "builds:" in head:
        build = [*COMMAND, "run", "wheel", "--builds", "made"]
        subprocess.run(build, cwd=folder, check=True, capture_output=True)
    return [*COMMAND, "run", row, "--builds", "made"], folder


def main(scratch, ctk):
    heads = dict.fromkeys(setup.head for setup in SETUPS.values())
    cases = {head: timed_row(scratch / str(at), head, ctk) for at, head in enumerate(heads)}
    times = side_by_side(cases, 3)
    print(
        "| | A job | Jobs | GPU seconds | Jobs on a fleet | GPU seconds |\n|---|---|---|---|---|---|"
    )
    for name, (head, cover) in SETUPS.items():
        seconds, _ = times[head]
        jobs = [len(ids(scratch, head, entry + cover)) for entry in ("ctk: all", FLEET)]
        cells = [f"{number} | {number * seconds:.1f}" for number in jobs]
        print(f"| {name} | {seconds:.1f} s | {' | '.join(cells)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1])
