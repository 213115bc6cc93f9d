"""Constrained pairwise models: axes, and combinations that are forbidden."""

import json
import random
from itertools import combinations, product


def random_model(seed):
    rng = random.Random(seed)
    axes = {
        f"a{n}": [f"v{value}" for value in range(rng.randint(2, 5))]
        for n in range(rng.randint(3, 6))
    }
    wide = [axis for axis in axes if len(axes[axis]) > 2]
    # The first value of each axis is never forbidden, so every allowed pair is part of some row.
    forbidden = [
        {axis: rng.choice(axes[axis][1:]) for axis in rng.sample(list(axes), rng.choice([2, 2, 3]))}
        for _ in wide
    ]
    return {"axes": axes, "forbidden": forbidden}


def wide_model(size):
    rng = random.Random(size)
    axes = {f"a{n}": [f"v{value}" for value in range(rng.randint(2, 8))] for n in range(size)}
    return {
        "axes": axes,
        "forbidden": [
            {axis: rng.choice(axes[axis][1:]) for axis in rng.sample(list(axes), 2)}
            for _ in range(size * 2)
        ],
    }


def as_matrix(model, goal):
    def renamed(mapping):
        return {f"x_{axis}": value for axis, value in mapping.items()}

    entry = ", ".join([*(f"x_{axis}: all" for axis in model["axes"]), goal])
    sections = f"custom: {json.dumps(renamed(model['axes']))}\nexclude: {json.dumps(list(map(renamed, model['forbidden'])))}"
    return (
        f"version: 1\naxes: {{ctk: 12.9, python: 3.12}}\n{sections}\ntiers: {{t: [{{{entry}}}]}}\n"
    )


def valid_rows(model):
    rows = (
        dict(zip(model["axes"], values, strict=True)) for values in product(*model["axes"].values())
    )
    return [
        row for row in rows if not any(rule.items() <= row.items() for rule in model["forbidden"])
    ]


def pairs_of(rows, keys=None):
    return {
        (a, str(row[a]), b, str(row[b])) for row in rows for a, b in combinations(keys or row, 2)
    }


def by_covertable(model):
    import covertable

    rules = [
        [{"operator": "ne", "left": axis, "value": value} for axis, value in rule.items()]
        for rule in model["forbidden"]
    ]
    return covertable.make(
        model["axes"], constraints=[{"operator": "or", "conditions": rule} for rule in rules]
    )


def most_pairs(model, rows, seconds):
    """The most pairs that an exact solver covers with this many rows in this time."""
    from ortools.sat.python import cp_model

    axes, problem, covered = model["axes"], cp_model.CpModel(), []
    has = {
        (row, axis, value): problem.new_bool_var("")
        for row in range(rows)
        for axis in axes
        for value in axes[axis]
    }
    for row in range(rows):
        for axis in axes:
            problem.add_exactly_one(has[row, axis, value] for value in axes[axis])
        for rule in model["forbidden"]:
            problem.add_bool_or([~has[row, axis, value] for axis, value in rule.items()])
    for a, b in combinations(axes, 2):
        pairs = {values: problem.new_bool_var("") for values in product(axes[a], axes[b])}
        for (one, other), pair in pairs.items():
            holders = [problem.new_bool_var("") for _ in range(rows)]
            for row, holder in enumerate(holders):
                problem.add_bool_and(has[row, a, one], has[row, b, other]).only_enforce_if(holder)
            problem.add_bool_or(~pair, *holders)
        problem.add(sum(pairs.values()) <= rows)
        covered += pairs.values()
    problem.maximize(sum(covered))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, 8
    assert solver.solve(problem) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return solver.objective_value
