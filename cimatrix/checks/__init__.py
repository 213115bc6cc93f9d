"""Every finding of `check`: about the matrix, the lock file, and what the rows resolve to."""
