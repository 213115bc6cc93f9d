"""What a release has stored opens whole in every later one."""

import pytest
from support import ROOT


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/stored").iterdir()), ids=lambda folder: folder.name)
def test_a_stored_plan_and_its_matrix(repo, folder):
    repo.write("matrix.yml", (folder / "matrix.yml").read_bytes())
    ids = repo.ids("--tier", "nightly")
    repo.write(".github/cimatrix/rows.json", (folder / "rows.json").read_bytes())
    assert [row["id"] for row in repo.call("plan", "--tier", "nightly").json()["include"]] == ids
    assert repo.call("gate", "--tier", "nightly", "results", code=1).out.count("MISSING") == len(ids) == 9
