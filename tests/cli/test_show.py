import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
from support import ROOT, tool


@pytest.fixture
def repo(repo):
    repo.write("matrix.yml", (ROOT / "docs/examples/incidents/matrix.yml").read_bytes())
    return repo


def on_a_terminal(repo, columns, *argv):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 50, columns, 0, 0))
    with (
        subprocess.Popen(
            [tool("cimatrix"), *argv],
            cwd=repo.path,
            env=repo.env | {"TERM": "xterm"},
            stdout=theirs,
        ),
        open(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError, match="Input/output"):
            while True:
                shown += screen.read(4096)
    return shown.decode()


@pytest.mark.parametrize("columns", [80, 160])
def test_a_terminal_gets_colour_and_whole_ids(repo, columns):
    shown = on_a_terminal(repo, columns, "show")
    lines = re.sub("\x1b\\[[0-9;]*m", "", shown).splitlines()
    assert "\x1b[" in shown
    assert max(map(len, lines)) <= columns
    assert [
        line.split()[0] for line in lines if line.startswith(("linux-", "windows-"))
    ] == repo.ids()
    assert any("earliest limited" in line for line in lines)
    assert any("jp6.2" in line and "jetson" in line for line in lines)
    assert any("no-nvml" in line for line in lines) == (columns == 160)


def test_a_pipe_gets_plain_text(repo):
    assert "\x1b" not in repo.run("show").out


def test_the_rendered_plan_gives_the_same_answers(repo):
    views = [
        ["show"],
        ["show", "--format", "json"],
        ["show", "--format", "markdown"],
        ["show", "v100"],
    ]
    before = [repo.call(*view).out for view in views]
    repo.render()
    assert [repo.call(*view).out for view in views] == before
    repo.write("matrix.yml", repo.read("matrix.yml").replace("v100", "p100"))
    assert "p100" in repo.call("show").out


def test_one_row(repo):
    shown = " ".join(repo.call("show", "v100").out.split())
    for part in (
        "matrix.yml:",
        "driver-branch 535",
        "runs-on self-hosted",
        "nvidia-nvjitlink-cu12 >=12.3",
        "skip kernel-arguments driver-cuda <12.4",
    ):
        assert part in shown


@pytest.mark.parametrize(
    ("argv", "why"),
    [
        (["linux"], "give more of the id"),
        (["nope"], "no row's id"),
        (["--tier", "nightl"], "'nightly'?"),
        (["--where", "gpo=l4"], "'gpu'?"),
        (["--where", "l4"], "KEY=VALUE"),
        (["--dropped", "--where", "gpo=l4"], "'gpu'?"),
        (["-f", "nope.yml"], "no such file"),
    ],
)
def test_bad_arguments(repo, argv, why):
    assert why in repo.call("show", *argv, code=2).err


def test_coverage(repo):
    repo.matrix(
        "axes: {ctk: [12.9, 13.0], python: [3.12], gpu: [v100, l4]}\nrunners: [{runs-on: '{gpu}', cost: 2.5}]",
        "{ctk: 12.9, gpu: all}",
    )
    assert repo.call("show", "--coverage").out == (
        "Coverage of pull-request\n\n"
        "2 of 3 possible pairs covered, 1 missing, 1 impossible (-). A number counts the rows that hold the pair.\n\n"
        "gpu / ctk  12.9  13.0\nv100       1     -\nl4         1     MISSING\n\n"
        "runner pool     jobs  cost\nl4              1     2.5\nv100            1     2.5\ntotal: 2 pools  2     5\n"
    )
    assert repo.call("show", "--coverage", "--format", "markdown").out in repo.render().read(
        ".github/cimatrix/README.md"
    )


def test_torch_has_a_column_and_conditions_are_shown_as_they_are_written(repo):
    text = (
        "custom: {n: [1]}\nskips: {s: {reason: r, tests: t, when: {tier: pull-request, n: none}}}"
    )
    repo.matrix(text, "{ctk: 13.0, python: 3.12, torch: 2.14}")
    assert repo.call("show").out.splitlines()[2].split()[3:5] == ["ctk", "torch"]
    assert "  tier pull-request, n none  " in repo.call("show", "torch").out


def test_a_mark_that_holds_in_only_some_tiers_names_them(repo):
    repo.matrix("tiers: {a: [{gpu: l4, first: true}, {gpu: t4}], b: [{gpu: l4, optional: true}]}")
    assert "first(a) optional(b)" in repo.call("show").out
    assert repo.call("show", "--tier", "b").out.split()[-1] == "optional"


def test_dropped_does_not_say_that_all_of_a_covered_product_is_possible(repo):
    entry = "{ctk: [12.9, 13.0], gpu: [v100, l4]%s}"
    assert "V100" in repo.matrix("", entry % "").call("show", "--dropped").out
    said = repo.matrix("", entry % ", cover: each").call("show", "--dropped").out
    assert said.startswith("No value was dropped. For an entry with `cover`")
