"""Timing whole processes, in turns, so that a change in the machine's load falls on all of them alike."""

import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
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


def added_share(without, with_it, folders, pairs):
    """How much longer one command takes than another: the median of the pairs, its 95% interval, and the seconds.

    Each folder is a lane. The two commands of a pair follow each other in one lane, and take turns to go first.
    """

    def lane(folder):
        once(with_it, folder)
        found = []
        for turn in range(-(-pairs // len(folders))):
            order = (with_it, without) if turn % 2 else (without, with_it)
            seconds = {tuple(argv): once(argv, folder)[0] for argv in order}
            found.append((seconds[tuple(without)], seconds[tuple(with_it)]))
        return found

    with ThreadPoolExecutor(len(folders)) as lanes:
        times = [pair for found in lanes.map(lane, folders) for pair in found]
    shares = sorted(longer / plain - 1 for plain, longer in times)
    rank = max(0, int(len(shares) / 2 - 0.98 * len(shares) ** 0.5))  # by the sign test
    seconds = statistics.median(plain for plain, _ in times)
    return statistics.median(shares), (shares[rank], shares[-1 - rank]), seconds
