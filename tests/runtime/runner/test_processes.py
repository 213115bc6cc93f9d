"""No command outlives the runner."""

import json
import os
import signal
import subprocess
import time

import pytest
from support import tool

from cimatrix.runtime.runner import processes

CPU = "defaults: {gpu: none, ctk: none}\n"


def alive(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def started(repo, *argv):
    return subprocess.Popen(
        [tool("cimatrix"), "run", "cpu", "--results", "results", "--", *argv],
        cwd=repo.path,
        env=repo.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_run_ends_its_children_and_leaves_no_pass(repo, how):
    repo.render(CPU).run("run", "cpu", "--results", "results", "--", "true")
    with started(repo, "bash", "-c", "(trap '' INT TERM; exec sleep 100) & echo $!; wait") as child:
        grandchild = int(child.stdout.readline())
        os.kill(child.pid, how)
        assert b"Traceback" not in child.communicate(timeout=50)[1]
    while alive(grandchild) and child.returncode == 130:
        time.sleep(0.01)  # its pipe has closed, so it is on its way out
    assert (child.returncode, repo.result()["status"]) == (130, "unfinished")
    repo.call("gate", "results", code=1)


STUCK = """
import os, time
def test_bad(): assert False
def test_stuck():
    open("stuck", "w").write(str(os.getpid()))
    time.sleep(100)
"""


@pytest.mark.parametrize(
    ("how", "more"), [(signal.SIGTERM, []), (signal.SIGINT, ["-n", "1"]), (signal.SIGKILL, [])]
)
def test_a_stopped_job_names_the_running_test_and_the_failures_so_far(repo, how, more):
    repo.render(CPU).write("test_x.py", STUCK)
    with started(repo, "pytest", *more) as child:
        while not (repo.path / "stuck").exists() or not repo.read("stuck"):
            time.sleep(0.02)
        while how == signal.SIGKILL and "test_stuck" not in str(repo.result()["problems"]):
            time.sleep(0.02)  # until the next checkpoint
        os.kill(child.pid, how)
        if how == signal.SIGKILL:
            os.kill(int(repo.read("stuck")), how)
        child.communicate(timeout=50)
    summary = repo.call("gate", "results", code=1).out
    assert "it was stopped while running test_x.py::test_stuck" in summary
    assert "test_x.py::test_bad" in summary.partition("Failed tests")[2]


@pytest.mark.parametrize(
    "start", ["sleep 100", "setsid sleep 100", "env -i sleep 100", "(trap '' TERM; exec sleep 100)"]
)
def test_what_a_suite_leaves_running_serves_the_next_and_ends_with_the_row(offline, start):
    suites = {"one": f"{start} > /dev/null 2>&1 & echo $! > pid", "two": 'kill -0 "$(cat pid)"'}
    with subprocess.Popen(["sleep", "100"]) as bystander:
        offline.render(f"{CPU}test: {json.dumps(suites)}").run("run", "cpu", "--results", "results")
        survived = bystander.poll() is None
        bystander.kill()
    assert survived
    assert "left running, and ended with the row: sleep" in offline.call("gate", "results").out
    for _ in range(500):
        if alive(int(offline.read("pid"))):
            time.sleep(0.01)
    assert not alive(int(offline.read("pid")))


def test_an_interrupt_while_a_command_starts_still_ends_it(monkeypatch):
    started, real = [], subprocess.Popen

    def start_and_interrupt(*args, **more):
        started.append(real(*args, **more))
        signal.raise_signal(signal.SIGUSR1)
        return started[0]

    monkeypatch.setattr(subprocess, "Popen", start_and_interrupt)
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        processes.run(["sleep", "100"], os.environ)
    signal.signal(signal.SIGUSR1, before)
    assert started[0].wait(30) < 0
