"""The search for few rows: the space of combinations, the solver, `shrink` and the coverage report."""
