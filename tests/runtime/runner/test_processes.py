"""No command outlives the runner."""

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


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_run_ends_its_children_and_leaves_no_pass(repo, how):
    repo.render(CPU).run("run", "cpu", "--results", "results", "--", "true")
    argv = [
        tool("cimatrix"),
        "run",
        "cpu",
        "--results",
        "results",
        "--",
        "bash",
        "-c",
        "(trap '' INT TERM; exec sleep 100) & echo $!; wait",
    ]
    with subprocess.Popen(
        argv,
        cwd=repo.path,
        env=repo.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        grandchild = int(child.stdout.readline())
        os.kill(child.pid, how)
        assert b"Traceback" not in child.communicate(timeout=50)[1]
    while alive(grandchild) and child.returncode == 130:
        time.sleep(0.01)  # its pipe has closed, so it is on its way out
    assert (child.returncode, repo.result()["status"]) == (130, "unfinished")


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
