import errno
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

WORKFLOW = ".github/workflows/cimatrix.yml"
CHECKOUT = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1"
OTHER = "f" * 40


def edit(repo, path, old, new):
    assert old in repo.read(path)
    repo.write(path, repo.read(path).replace(old, new).encode())


def test_check_shows_the_difference_and_writes_nothing(repo):
    before = repo.render("").files()
    repo.call("render", "--check")
    done = repo.matrix("workflow: {timeout-minutes: 5}").call("render", "--check", code=1)
    assert "+    timeout-minutes: 5" in done.out
    assert "cimatrix render" in done.err
    assert repo.files() == before


def test_outdated_files_go_and_other_peoples_stay(repo):
    repo.render("tiers: {a: [{ctk: 12.6}], b: [{}]}")
    theirs = {
        ".github/workflows/cimatrix-mine.yml": repo.read(".github/workflows/cimatrix-a.yml"),
        ".github/cimatrix/constraints/mine.txt": "a<2",
    }
    for path, text in theirs.items():
        repo.write(path, text)
    files = repo.render(
        f"tiers: {{b: [{{}}]}}\nworkflow: {{action: 'us/cimatrix@{OTHER}'}}"
    ).files()
    assert set(files) - set(theirs) == {
        WORKFLOW,
        ".github/workflows/cimatrix-b.yml",
        *(
            f".github/cimatrix/{name}"
            for name in ("README.md", "rows.json", "constraints/ctk12.9.txt")
        ),
    }
    assert theirs.keys() <= files.keys()
    assert not (repo.path / ".github/actions").exists()


def test_a_file_of_someone_elses_is_never_overwritten(repo):
    repo.write(WORKFLOW, "name: mine\n")
    assert "will not overwrite" in repo.refusal()
    assert repo.files() == {WORKFLOW: b"name: mine\n"}


@pytest.mark.parametrize("fresh", [True, False])
def test_a_full_disk_changes_nothing(repo, fresh):
    before = {} if fresh else repo.render("").files()
    repo.matrix("", "{ctk: [12.6, 13.0]}")
    write = Path.write_bytes

    def fill_up(file, content):
        write(file, content[:10] if "rows.json" in file.name else content)
        if "rows.json" in file.name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(file))

    with mock.patch.object(Path, "write_bytes", fill_up):
        assert "No space left" in repo.call("render", code=2).err
    assert repo.files() == before


def test_a_killed_render_leaves_whole_files_and_the_next_mends_it(repo):
    wanted = repo.render("", "{ctk: [12.6, 13.0]}").files()
    old = repo.render("").files()
    repo.matrix("", "{ctk: [12.6, 13.0]}")
    killer = "import os; from cimatrix.cli.main import main; real = os.replace; os.replace = lambda *a: (real(*a), os.kill(os.getpid(), 9)); main(['render'])"
    repo.start(sys.executable, "-c", killer, code=-9)
    assert all(
        content in (old.get(path), wanted.get(path))
        for path, content in repo.files().items()
        if path in old | wanted
    )
    assert "stale" in repo.call("plan", code=1).err
    assert repo.render().files() == wanted


def test_a_checkout_with_crlf_is_not_drift(repo):
    repo.render("")
    for path in (*repo.files(), "matrix.yml"):
        edit(repo, path, "\n", "\r\n")
    for argv in (["render", "--check"], ["plan"], ["env", "py"]):
        assert repo.call(*argv).out


def test_files_go_to_the_repositorys_root(repo):
    repo.matrix().path.joinpath("matrix.yml").rename(repo.write("ci/gpu.yml", ""))
    repo.run("render", "-f", "gpu.yml", cwd="ci")
    assert (
        len(repo.run("plan").json()["include"])
        == len(repo.run("show", "--format", "json", cwd="ci").json())
        == 1
    )
    edit(repo, "ci/gpu.yml", "12.9", "12.8")
    assert "cimatrix render -f ci/gpu.yml" in repo.run("plan", code=1).err


def test_a_matrix_in_a_subfolder_does_not_replace_the_repositorys_by_accident(repo):
    before = repo.render("").files()
    repo.write("sub/matrix.yml", repo.read("matrix.yml"))
    assert "rendered from matrix.yml" in repo.run("render", cwd="sub", code=2).err
    assert repo.files() == before


def test_dependabots_bump_is_kept(repo):
    repo.render("")
    edit(repo, WORKFLOW, CHECKOUT, f"actions/checkout@{OTHER} # v7.1.0")
    repo.call("render", "--check")
    repo.call("plan")
    repo.render("", "{}", "{gpu: t4, optional: true}")
    assert repo.read(WORKFLOW).count(f"{OTHER} # v7.1.0") == 4
    assert CHECKOUT not in repo.read(WORKFLOW)


@pytest.mark.parametrize(
    "new",
    [
        f"actions/checkout@{OTHER} # v6.0.0",
        f"actions/checkout@{OTHER} # v7.0.1",
        f"actions/checkout@{OTHER}",
        "actions/checkout@v8",
        f"them/checkout@{OTHER} # v8.0.0",
    ],
)
def test_any_other_edit_is_drift(repo, new):
    before = repo.render("").files()
    edit(repo, WORKFLOW, CHECKOUT, new)
    repo.call("render", "--check", code=1)
    assert repo.render().files() == before


def test_a_users_action_follows_dependabot_until_the_user_changes_it(repo):
    repo.render(f"workflow: {{before: [{{uses: 'a/b@{'1' * 40}'}}]}}")
    edit(repo, WORKFLOW, "1" * 40, "2" * 40)
    repo.call("render", "--check")
    assert "3" * 40 in repo.render(f"workflow: {{before: [{{uses: 'a/b@{'3' * 40}'}}]}}").read(
        WORKFLOW
    )


@pytest.mark.parametrize(
    ("path", "old", "new", "code", "why"),
    [
        ("matrix.yml", "12.9", "12.8", 1, "is stale"),
        (".github/cimatrix/rows.json", "amd64", "arm64", 1, "edited or damaged"),
        (".github/cimatrix/rows.json", '"rows": [', "<<<<<<< HEAD", 1, "edited or damaged"),
        (".github/cimatrix/rows.json", '"format": 1', '"format": 2', 2, "upgrade cimatrix"),
        (".github/cimatrix/constraints/ctk12.9.txt", "==12.9.*", "", 1, "was edited"),
    ],
)
def test_a_stale_plan_stops_a_run(repo, path, old, new, code, why):
    edit(repo.render(""), path, old, new)
    said = repo.call("run", "py", "--dry-run", code=code).err
    assert why in said
    assert code == 2 or "cimatrix render" in said


def test_rows_json_has_one_row_a_line(repo):
    lines = repo.render("", "{ctk: [12.6, 12.9]}").read(".github/cimatrix/rows.json").splitlines()
    assert [
        json.loads(line.rstrip(","))["id"] for line in lines if line.startswith('{"id"')
    ] == repo.ids()


def test_renders_at_once_all_succeed(repo):
    repo.matrix()
    with ThreadPoolExecutor(6) as pool:
        done = list(pool.map(lambda _: repo.run("render"), range(6)))
    assert sum("wrote" in one.out for one in done) == 1
    repo.call("render", "--check")
