"""`update` learns releases of torch."""

import json

import pytest
from support import indexes, wheels

LINUX = "manylinux_2_28_x86_64"


def publish(folder, version, variant, pythons, platform=LINUX, requires=()):
    for python in pythons:
        made = indexes.torch(folder / "torch", version, variant, requires)
        made.rename(
            made.with_name(f"torch-{version}-cp3{python.rstrip('t')}-cp3{python}-{platform}.whl")
        )


@pytest.fixture
def server(repo, tmp_path):
    with indexes.serving(tmp_path / "served") as server:
        pypi = server.folder / "pypi"
        wheels.write(pypi / "cuda-toolkit", "cuda-toolkit", "13.5.1")
        wheels.write(pypi / "nvidia-cuda-runtime", "nvidia-cuda-runtime", "13.4.30")
        needs = ["nvidia-cuda-runtime==13.4.30; sys_platform == 'linux'"]
        publish(pypi, "2.17.0", "cu134", ["11", "12"], requires=needs)
        publish(pypi, "2.17.1", "cu134", ["12", "14", "14t"], requires=needs)
        publish(pypi, "2.17.1", "cpu", ["12"], "win_amd64", needs)
        publish(pypi, "2.18.0rc1", "cu134", ["12"])
        publish(server.folder / "whl/cu134", "2.17.1+cu134", "cu134", ["12", "15"])
        publish(server.folder / "whl/cu135", "2.17.1+cu135", "cu135", ["12"], "win_amd64")
        (server.folder / "drivers").mkdir()
        (server.folder / "drivers/redistrib_620.70.06.json").touch()
        del repo.env["UV_OFFLINE"]
        yield server


def update(repo, server):
    return repo.run(
        "update", "--index-url", f"{server.url}/pypi", "--manifests-url", f"{server.url}/drivers"
    )


def test_a_new_release_is_learned_with_its_variants_and_pythons(repo, server):
    head = f"axes: {{ctk: [13.4], python: [3.12], torch: [2.17]}}\ntorch: {{index: '{server.url}/whl/{{variant}}'}}\n"
    assert "not in the catalog" in repo.render(head, "{ctk: 13.0}").rows()[0]["notes"][0]
    assert "torch 2.17: cu134, cu135\n" in update(repo, server).out
    assert list(json.loads(repo.read("matrix.catalog.json"))["torch"]) == ["2.17"]
    assert "use ctk 13.4, or torch 2.14" in repo.refusal(head, "{ctk: 13.0}")
    assert "no wheel for Python 3.11" in repo.refusal(head, "{python: 3.11}")
    for row, source in {
        "{}": "pypi cu134",
        "{python: 3.15}": "index cu134",
        "{os: windows, ctk: 13.5}": "index cu135",
    }.items():
        assert source in repo.render(head, row).call("show", "torch").out
    assert "nothing new" in update(repo, server).out


def test_without_pytorchs_index_the_release_blocks_nothing(repo, server):
    head = "axes: {ctk: [13.0], python: [3.12], torch: [2.17]}\ntorch: {index: 'file:///none/{variant}'}\n"
    done = update(repo.matrix(head), server)
    assert "torch 2.17: cu134, and maybe more" in done.out
    assert "PyTorch's index could not be read" in done.err
    assert "not known to exist" in repo.render().rows()[0]["notes"][0]


def test_a_matrix_without_torch_does_not_ask_for_it(repo, server):
    update(repo.matrix(), server)
    assert not [path for path in server.asked if "torch" in path]
