"""What a release has stored opens whole in every later one."""

import json

import pytest
from support import ROOT

from cimatrix.runtime.plan import codec, store
from cimatrix.runtime.plan.pins import as_lines, pins_of

each_release = pytest.mark.parametrize(
    "folder", sorted((ROOT / "tests/stored").iterdir()), ids=lambda folder: folder.name
)


@each_release
def test_a_stored_plan_and_its_matrix(repo, folder):
    repo.write("matrix.yml", (folder / "matrix.yml").read_bytes())
    ids = repo.ids("--tier", "nightly")
    repo.write(".github/cimatrix/rows.json", (folder / "rows.json").read_bytes())
    assert [row["id"] for row in repo.call("plan", "--tier", "nightly").json()["include"]] == ids
    judged = repo.call("gate", "--tier", "nightly", "results", code=1).out
    assert len([id for id in ids if f"\n{id} " in judged]) == 9


@each_release
def test_a_stored_plan_is_written_again_as_it_was(folder):
    text = (folder / "rows.json").read_text(encoding="utf-8")
    assert store.dump(codec.plan_of(text.partition("\n")[2].encode())) == text


@each_release
def test_a_stored_matrix_gives_the_rows_and_builds_that_it_gave(repo, folder):
    repo.write("matrix.yml", (folder / "matrix.yml").read_bytes())
    stored = json.loads((folder / "rows.json").read_bytes())
    rendered = json.loads(repo.render().read(store.PLAN_FILE))
    for key in ("rows", "builds"):
        assert [row["fields"] for row in rendered.get(key, [])] == [
            row["fields"] for row in stored.get(key, [])
        ]
    assert [rendered[key] for key in ("install", "suites")] == [
        stored[key] for key in ("install", "suites")
    ]


def test_a_repository_of_the_first_release_runs_and_one_render_updates_it(repo):
    for name, path in (("matrix.yml", "matrix.yml"), ("rows.json", store.PLAN_FILE)):
        repo.write(path, (ROOT / "tests/stored/1" / name).read_bytes())
    plan = store.load(str(repo.path / "matrix.yml")).plan
    row = plan.row("orin")
    copied = ".github/actions/cimatrix/runner"
    old = {f"{copied}/job.py": "", f"{copied}/inject/sitecustomize.py": ""}
    for path, text in (old | {row.constraints: "\n".join(as_lines(pins_of(plan, row)))}).items():
        repo.write(path, f"# {store.marker(path)}\n{text}\n")
    assert (
        repo.run("run", "orin", "--no-verify", "--", "printenv", "CIMATRIX_SKIPS").out
        == "no-nvml\n"
    )
    assert f"removed {copied}/\n" in repo.call("render").out
    assert not (repo.path / copied).exists()
    repo.call("render", "--check")
