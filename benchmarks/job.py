"""What cimatrix adds to a job, and what the gate needs. Usage: job.py prepare|time FOLDER [ENTRY]

`prepare` renders a row, such as '{gpu: h100, ctk: 13.0, python: 3.12}', and `time` runs it on a machine that is that
row. `time` needs only the runner's own dependencies and pytest.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import added_share, once, side_by_side

COMMAND = [sys.executable, "-m", "cimatrix"]
RULES = """
skips:
  named: {reason: r, tests: ["tests/test_3.py::test_1*"]}
  marked: {reason: r, markers: [slow]}
"""
TAKE_A_CONTEXT = """
import contextlib, ctypes
with contextlib.suppress(OSError):
    cuda = ctypes.CDLL("libcuda.so.1")
    context = ctypes.c_void_p()
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
"""
CONFTESTS = {"no context": "", "with a context": TAKE_A_CONTEXT}
TESTS = 10_000
PAIRS = 40
LANES = max(1, len(os.sched_getaffinity(0)) // 3)
ROWS = 256
TESTS_A_ROW = 20_000


def prepare(folder, entry):
    for name, tiers in (
        ("row", f"tiers: {{t: [{entry}]}}"),
        (
            "gate",
            f"custom: {{n: {list(range(ROWS))}}}\naxes: {{ctk: none, python: 3.12, gpu: none}}",
        ),
    ):
        (folder / name / ".git").mkdir(parents=True, exist_ok=True)
        (folder / name / "matrix.yml").write_text(
            f"version: 1\n{tiers}{RULES}gate: {{gpu-use: report}}"
        )
        subprocess.run([*COMMAND, "render"], cwd=folder / name, check=True, capture_output=True)


def time_row(folder):
    (folder / "tests").mkdir(exist_ok=True)
    (folder / "pytest.ini").write_text("[pytest]\naddopts = -q")
    for file in range(100):
        tests = "".join(f"def test_{n}(): pass\n" for n in range(TESTS // 100))
        (folder / f"tests/test_{file}.py").write_text(tests)
    run = [*COMMAND, "run", "py", "--results", "results", "--"]
    print(f"run ROW -- true: {side_by_side({'': ([*run, 'true'], folder)}, 11)[''][0]:.2f} s")
    # Both run under the row, so that the difference is the plugin, the witness and reading their reports.
    pytest = [sys.executable, "-m", "pytest"]
    unwatched = ["env", "-u", "PYTEST_PLUGINS", "-u", "CIMATRIX_REPORTS"]
    for label, conftest in CONFTESTS.items():
        (folder / "conftest.py").write_text(conftest)
        with tempfile.TemporaryDirectory() as scratch:
            lanes = [shutil.copytree(folder, Path(scratch, str(n))) for n in range(LANES)]
            added, (least, most), seconds = added_share(
                [*run, *unwatched, *pytest], [*run, *pytest], lanes, PAIRS
            )
        share = f"{added:+.1%} ({least:+.1%} to {most:+.1%})"
        print(f"{TESTS} empty tests, {label}: {seconds:.2f} s, and {share} with the plugin")


def time_gate(folder, model):
    plan = json.loads((folder / ".github/cimatrix/rows.json").read_text())
    names = [
        f"tests/unit/test_module_{n // 100}.py::TestThing::test_something[case-{n}]"
        for n in range(TESTS_A_ROW)
    ]
    (folder / "results").mkdir(exist_ok=True)
    for number, row in enumerate(plan["rows"]):
        own = names[number:] + names[:number]  # each row skips and fails other tests
        tests = {"passed": own[2010:], "skipped": own[10:2010], "failed": own[:10]}
        suite = model["suites"]["command"] | {
            "problem": "failed",
            "seconds": 1,
            "tests": tests,
            "reasons": dict.fromkeys(tests["skipped"], "a reason"),
        }
        result = model | {
            "row": row["id"],
            "plan": plan["checksum"],
            "status": "failed",
            "suites": {"unit": suite},
        }
        (folder / f"results/{row['id']}.json").write_text(json.dumps(result))
    seconds, megabytes = once([*COMMAND, "gate", "results"], folder, status=1)
    print(f"gate, {ROWS} rows of {TESTS_A_ROW} tests: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    home = Path(sys.argv[2])
    if sys.argv[1] == "prepare":
        prepare(home, sys.argv[3])
    else:
        time_row(home / "row")
        time_gate(home / "gate", json.loads(next((home / "row/results").iterdir()).read_text()))
