"""`cover: pairs` against covertable, as whole processes. Usage: cover.py [MODEL.json ...]

A model has `axes` and `forbidden`. Two seeded random ones are always timed.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import CIMATRIX, side_by_side

TESTS = str(Path(__file__).parents[1] / "tests/support")
PEER = f"""
import json, sys
sys.path.append({TESTS!r})
from models import by_covertable
print(len(by_covertable(json.load(open("model.json")))))
"""


def generated(seed, size):
    rng = random.Random(seed)
    axes = {f"a{n}": [f"v{value}" for value in range(rng.randint(2, 8))] for n in range(size)}
    return {
        "axes": axes,
        "forbidden": [
            {axis: rng.choice(axes[axis][1:]) for axis in rng.sample(list(axes), 2)}
            for _ in range(size * 2)
        ],
    }


def main():
    sys.path.append(TESTS)
    from models import as_matrix

    models = {Path(file).stem: json.loads(Path(file).read_text()) for file in sys.argv[1:]}
    print("| Model | Rows | covertable's | Time | covertable's |\n|---|---|---|---|---|")
    for name, model in (
        models | {f"random, {size} axes": generated(size, size) for size in (8, 16)}
    ).items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "matrix.yml").write_text(as_matrix(model, "cover: pairs"))
            Path(folder, "model.json").write_text(json.dumps(model))
            cases = {
                "ours": ([CIMATRIX, "show", "--format", "json"], folder),
                "peer": ([sys.executable, "-c", PEER], folder),
            }
            ours, peer = (
                json.loads(subprocess.check_output(argv, cwd=folder)) for argv, _ in cases.values()
            )
            times = side_by_side(cases, 5)
        print(
            f"| {name} | {len(ours)} | {peer} | {times['ours'][0]:.2f} s | {times['peer'][0]:.2f} s |"
        )


if __name__ == "__main__":
    main()
