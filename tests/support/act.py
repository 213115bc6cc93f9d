"""Executing workflows with act: on this machine, with no network, and with stand-ins for other people's actions."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from cimatrix.render.actions import PINS

from . import BIN, STANDINS, missing, tool
from .repo import Repo

_NOISE = re.compile("not located inside a git repository|unable to get git revision")


class Run(NamedTuple):
    code: int
    log: str
    jobs: dict  # by id; for a matrix, the worst of its results
    names: set
    results: dict  # the rows' result files, by id


def checkout(tmp_path):
    """A repository for act, without the empty `.git` of the others."""
    repo = Repo(tmp_path / "sample")
    (repo.path / ".git").rmdir()
    return repo


def act(repo, wheels, workflow, event="pull_request", payload=None, env=None):
    program, home = tool("act"), repo.path.parent / "act"
    if subprocess.run([tool("unshare"), "-n", "true"], capture_output=True).returncode:
        missing("the right to make a network namespace")
    store, tools = home / "store", home / "tools"
    if not home.exists():
        store.mkdir(parents=True)
        tools.mkdir()
        (tools / "uv").symlink_to(tool("uv"))
        python = Path(os.path.realpath(BIN / "python"))
        (tools / python.name).symlink_to(python)
        # The action takes the first `python3` for itself, so it runs on the oldest that it supports.
        (tools / "python3").symlink_to(os.environ.get("TESTS_PYTHON310", python))
        (home / "uv.toml").write_text(f'no-index = true\nfind-links = ["{wheels}"]\n')
    (home / "event.json").write_text(json.dumps(payload or {}))
    variables = {
        "PATH": "/usr/bin:/bin",
        "HOME": home,
        "ACT_DISABLE_VERSION_CHECK": "1",
        "GOMAXPROCS": "1",  # act's jobs share a map without a lock, which can crash it
        "DOCKER_HOST": f"unix://{home}/none.sock",
        "STANDIN_TOOLS": tools,
        "STANDIN_STORE": store,
        "UV_CONFIG_FILE": home / "uv.toml",
        "UV_PYTHON_DOWNLOADS": "never",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": wheels,
    }
    argv = [
        tool("unshare"),
        "-n",
        "env",
        "-i",
        *(f"{name}={value}" for name, value in variables.items()),
    ]
    argv += [
        program,
        event,
        "-W",
        f".github/workflows/{workflow}",
        "-e",
        home / "event.json",
        "--json",
    ]
    argv += [
        "--action-offline-mode",
        "--no-cache-server",
        "--artifact-server-addr",
        "127.0.0.1",
        "--cache-server-addr",
        "127.0.0.1",
    ]
    argv += [
        "--container-daemon-socket",
        "-",
        "-s",
        "GITHUB_TOKEN=not-a-real-token",
        "-s",
        "SAMPLE_TOKEN=a-made-up-secret",
    ]
    argv += ["-P", "ubuntu-24.04=-self-hosted", "-P", "self-hosted=-self-hosted", *_standins(repo)]
    argv += [word for name, value in (env or {}).items() for word in ("--env", f"{name}={value}")]
    done = subprocess.run(argv, cwd=repo.path, capture_output=True, text=True, timeout=400)
    records = [
        json.loads(line)
        for line in (done.stdout + done.stderr).splitlines()
        if line.startswith("{")
    ]
    records = [record for record in records if not _NOISE.search(record["msg"])]
    ends = sorted(
        (record for record in records if "jobResult" in record),
        key=lambda record: record["jobResult"] != "success",
    )
    results = sorted(store.glob("cimatrix-*/*.json"), key=os.path.getmtime)
    return Run(
        done.returncode,
        "\n".join(record["msg"].rstrip("\n") for record in records) + done.stderr,
        {record["jobID"]: record["jobResult"] for record in ends},
        {record["job"].strip().rpartition("/")[2] for record in ends},
        {file.stem: json.loads(file.read_text()) for file in results},
    )


def _standins(repo):
    """act would fetch an action that has none."""
    texts = (file.read_text() for file in repo.path.rglob("*.yml"))
    for ref in sorted(
        {ref for text in texts for ref in re.findall(r"uses: ([\w-]+/[\w.-]+@\S+)", text)}
    ):
        name = ref.partition("@")[0]
        assert name in PINS, f"no stand-in for {ref}"
        if name != "actions/checkout":  # act copies the work tree itself
            yield from ("--local-repository", f"{ref}={STANDINS / name.partition('/')[2]}")
