"""Times builds, torch, conda and narrowed runs through each interface, at a usual size and at ten times that.

It needs what the tests need for act. `conda` uses conda-forge, and the workflow runs on a stand-in driver.
"""

import json
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support import PYTHON, hosts, wheels
from support.act import act, checkout
from support.history import History

from cimatrix.runtime.action import Inputs

TORCH = """
axes: {ctk: [12.6, 12.8, 13.0, 13.2], python: [3.11, 3.12, 3.13, 3.14], torch: [2.9, 2.11, 2.14]}
builds: {wheel: {archs: tested, run: make}}
changes: {ignore: [docs]}
test: {a: {paths: a, run: pytest a}, b: {paths: b, run: pytest b}}
tiers:
"""
TIER = """
  t@:
    - {ctk: 12.6, python: oldest, gpu: t4, first: true, name: n@}
    - {ctk: all, python: all, torch: all, gpu: [t4, l4, h100], cover: pairs, name: n@}
    - {ctk: all, python: all, torch: none, toolkit: conda, gpu: l4, name: n@}
"""
RUN = f"""
axes: {{ctk: [none], python: [{PYTHON}]}}
custom: {{n: NUMBERS}}
builds: {{b: {{per: [], run: 'touch "$CIMATRIX_OUT/b"'}}}}
changes: {{ignore: [docs]}}
test: {{a: {{paths: a, run: 'true'}}, b: {{paths: b, run: 'true'}}}}
tiers: {{pull-request: [{{gpu: l4, n: 0, first: true}}, {{gpu: l4, n: all}}]}}
"""
CONDA = [
    *("cuda-cudart", "numpy", "pytest", "ninja", "cuda-nvrtc"),
    *("setuptools", "rich", "packaging", "jinja2", "cmake"),
]


def median(work, before=None, rounds=5):
    times = []
    for _ in range(rounds + 1):
        if before:
            before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def action(repo, event, command):
    """The action's own step, without GitHub's around it."""
    inputs = dict.fromkeys(Inputs._fields, "") | {
        "command": command,
        "tier": "t0",
        "jobs": "success",
    }
    env = {
        "CIMATRIX_INPUTS": json.dumps(inputs),
        "CIMATRIX_FOLDER": str(repo.path.parent),
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_EVENT_PATH": str(repo.write("../event.json", json.dumps(event))),
    }
    argv = [sys.executable, "-I", "-B", ".github/actions/cimatrix/runtime", "perform"]
    return partial(repo.start, *argv, env=env, code=None)


def planning(folder, scale):
    repo = checkout(folder)
    text = TORCH + "".join(TIER.replace("@", str(n)) for n in range(scale))
    history = History(repo, text)
    history.commit(*(f"a/{n}.py" for n in range(100 * scale)))
    event = history.pull_request()
    yield "rows", len(repo.ids())
    yield "`render`", median(partial(repo.run, "render"))
    yield "`render --fresh`", median(partial(repo.run, "render", "--fresh"))
    yield "`show --since`", median(partial(repo.run, "show", "--since", "main"))
    yield "The action's `plan`", median(action(repo, event, "plan"))
    yield "The action's `gate`", median(action(repo, event, "gate"))
    repo.matrix(text.replace("3.11, ", "3.10, 3.11, "))
    yield "`show` after a new Python", median(partial(repo.run, "show"))


def conda(folder, scale):
    repo = checkout(folder)
    repo.env = repo.online()
    install = f"install: [{{conda: {json.dumps(CONDA[:scale])}}}]"
    repo.render(install, "{ctk: 12.9, toolkit: conda, gpu: none}")
    yield "`run`, a conda row", median(partial(repo.run, "run", "conda"), rounds=3)
    yield "`check --resolve`, that row", median(partial(repo.run, "check", "--resolve"), rounds=3)


def workflow(folder, scale):
    repo = checkout(folder)
    wheels.repack(folder / "wheels", "pip", "packaging", "setuptools")
    wheels.write(folder / "wheels", "wheel", "1.0")
    machine = hosts.Hosts(folder)(**hosts.L4)
    del machine["LD_PRELOAD"]
    history = History(repo, RUN.replace("NUMBERS", str(list(range(2 * scale)))))

    def run(event):
        done = act(repo, folder / "wheels", "cimatrix-pull-request.yml", payload=event, env=machine)
        assert done.jobs["gate"] == "success", done.log

    for name, file in (("only the docs", "docs/page.md"), ("one package", "a/code.py")):
        history.git("checkout", "topic")
        history.commit(file)
        yield (
            f"The workflow under act, {name}",
            median(partial(run, history.pull_request()), rounds=1),
        )


def main():
    print("| | Usual | Ten times |\n|---|---|---|")
    for part in (planning, conda, workflow):
        columns = []
        for scale in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                columns.append(dict(part(Path(folder), scale)))
        for name in columns[0]:
            values = (column[name] for column in columns)
            cells = (f"{one:.2f} s" if isinstance(one, float) else str(one) for one in values)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
