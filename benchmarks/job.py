"""What cimatrix adds to a job, and what the gate needs. Usage: job.py prepare|time FOLDER [ENTRY]

`prepare` renders a row, such as '{gpu: h100, ctk: 13.0, python: 3.12}', and `time` runs it on a machine that is that
row. `time` needs only the runner's own dependencies and pytest.
"""

import json
import subprocess
import sys
from pathlib import Path

from timing import once, side_by_side

COMMAND = [sys.executable, "-m", "cimatrix"]
RULES = """
skips:
  named: {reason: r, tests: ["tests/test_3.py::test_1*"]}
  marked: {reason: r, markers: [slow]}
"""
TESTS, ROWS, TESTS_A_ROW = 10_000, 256, 20_000


def prepare(folder, entry):
    for name, tiers in (
        ("row", f"tiers: {{t: [{entry}]}}"),
        (
            "gate",
            f"custom: {{n: {list(range(ROWS))}}}\naxes: {{ctk: none, python: 3.12, gpu: none}}",
        ),
    ):
        (folder / name / ".git").mkdir(parents=True, exist_ok=True)
        (folder / name / "matrix.yml").write_text(f"version: 1\n{tiers}{RULES}")
        subprocess.run([*COMMAND, "render"], cwd=folder / name, check=True, capture_output=True)


def time_row(folder):
    (folder / "tests").mkdir(exist_ok=True)
    (folder / "pytest.ini").write_text("[pytest]\naddopts = -q")
    for file in range(100):
        (folder / f"tests/test_{file}.py").write_text(
            "".join(f"def test_{n}(): pass\n" for n in range(TESTS // 100))
        )
    run, pytest = (
        [*COMMAND, "run", "py", "--results", "results", "--"],
        [sys.executable, "-m", "pytest"],
    )
    print(f"run ROW -- true: {side_by_side({'': ([*run, 'true'], folder)}, 11)[''][0]:.2f} s")
    # Both run under the row, so that the difference is the plugin alone.
    cases = {
        "with": ([*run, *pytest], folder),
        "without": ([*run, "env", "-u", "PYTEST_PLUGINS", *pytest], folder),
    }
    times = side_by_side(cases, 7)
    on, off = times["with"][0], times["without"][0]
    print(
        f"{TESTS} empty tests: {off:.2f} s without the plugin, {on:.2f} s with it: {on / off - 1:+.1%}"
    )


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
        suite = {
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
