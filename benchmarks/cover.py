"""`cover: pairs` against covertable, as whole processes. Usage: cover.py [MODEL.json ...]

A model has `axes` and `forbidden`. Two seeded random ones are always timed.
"""

import json
import random
import subprocess
import sys
import tempfile
from itertools import combinations, product
from pathlib import Path

from timing import CIMATRIX, side_by_side

TESTS = str(Path(__file__).parents[1] / "tests/support")
PEER = f"""
import json, sys
sys.path.append({TESTS!r})
from models import by_covertable
print(len(by_covertable(json.load(open("model.json")))))
"""


def dense(seed):
    """16 axes of 5 values, with 400 of their 3,000 pairs excluded."""
    axes = {f"a{n}": [f"v{value}" for value in range(5)] for n in range(16)}
    pairs = [
        {one: value, other: other_value}
        for one, other in combinations(axes, 2)
        for value, other_value in product(axes[one], axes[other])
    ]
    return {"axes": axes, "forbidden": random.Random(seed).sample(pairs, 400)}


def main():
    sys.path.append(TESTS)
    from models import as_matrix, wide_model

    models = {Path(file).stem: json.loads(Path(file).read_text()) for file in sys.argv[1:]}
    print("| Model | Rows | covertable's | Time | covertable's |\n|---|---|---|---|---|")
    for name, model in (
        models | {f"random, {size} axes": wide_model(size) for size in (8, 16)}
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
    for seed in range(5):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "matrix.yml").write_text(as_matrix(dense(seed), "cover: pairs"))
            seconds, _ = side_by_side({"": ([CIMATRIX, "render", "--fresh"], folder)}, 3)[""]
        print(f"`render --fresh` with 400 exclusions, seed {seed}: {seconds:.2f} s")


if __name__ == "__main__":
    main()
