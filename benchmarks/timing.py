"""Timing whole processes, in turns, so that a change in the machine's load falls on all of them alike."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

CIMATRIX = str(Path(sys.executable).with_name("cimatrix"))


def once(argv, cwd=None, before=None, status=0):
    """Seconds and peak megabytes."""
    if before:
        before()
    start = time.perf_counter()
    child = subprocess.Popen(argv, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, ended, usage = os.wait4(child.pid, 0)
    seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(ended)
    if child.returncode != status:
        sys.exit(f"{argv} ended with status {child.returncode}")
    return seconds, usage.ru_maxrss / 1024


def side_by_side(cases, rounds):
    """For each named case of `once`'s arguments: the median seconds, and the most megabytes."""
    runs = [{name: once(*case) for name, case in cases.items()} for _ in range(rounds + 1)][1:]
    return {
        name: (statistics.median(run[name][0] for run in runs), max(run[name][1] for run in runs))
        for name in cases
    }
