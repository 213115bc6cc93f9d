"""Installing and verifying a row's torch, with a mock of PyTorch's index."""

import json
import shutil
import sys

import pytest
from support import PYTHON, hosts, indexes, wheels

from cimatrix.catalog.facts import Catalog, built_in

RELEASES = Catalog(built_in()).torch
OFF_PYPI = [
    (name, variant)
    for name, release in RELEASES.items()
    for variant, platforms in release.variants.items()
    if variant != release.pypi["linux-amd64"] and "linux-amd64" in platforms
]
REPORT = "test:\n  unit: python -c 'import torch; print(\"got\", torch.version.__version__, torch.version.cuda)'\n"


@pytest.fixture
def index(offline, tmp_path):
    """PyTorch's index, and beside it a folder that stands for PyPI."""
    with indexes.serving(tmp_path / "whl") as server:
        server.pypi = tmp_path / "pypi"
        wheels.write(server.pypi, "sympy", "1.0")
        offline.env["UV_FIND_LINKS"] = str(server.pypi)
        offline.env["PIP_FIND_LINKS"] += f" {server.pypi}"
        yield server


def publish(index, version, variant, built_as=None):
    """With a newer sympy, which must not be taken."""
    home = index.folder / variant
    indexes.torch(home / "torch", f"{version}+{variant}", built_as or variant, ["sympy"])
    wheels.write(home / "sympy", "sympy", "9.0")


def matrix(repo, index, text, row):
    """The mock has every release for the tests' own Python."""
    pythons = {
        name: {"pythons": {"linux-amd64": [PYTHON]}, "index-pythons": {"linux-amd64": []}}
        for name in RELEASES
    }
    settings = (
        f"torch: {{index: '{index.url}/{{variant}}'}}\ncatalog: {json.dumps({'torch': pythons})}\n"
    )
    return repo.render(settings + text, row)


def run(repo, code=0, env=None):
    return repo.run("run", "linux", "--results", "results", code=code, env=env)


@pytest.mark.parametrize(("release", "variant"), OFF_PYPI)
def test_each_variant_off_pypi_comes_from_the_index_and_nothing_else_does(
    offline, index, release, variant
):
    newest = RELEASES[release].newest
    publish(index, newest, variant)
    offline.env.pop("UV_FIND_LINKS")
    offline.write(
        "../uv.toml",
        offline.read("../uv.toml").replace("no-index = true", f'index-url = "{index.url}/pypi"'),
    )
    wheels.write(index.folder / "pypi/sympy", "sympy", "1.0")
    indexes.torch(
        index.folder / "pypi/torch", f"{release}.9", RELEASES[release].pypi["linux-amd64"]
    )
    row = f"{{gpu: none, torch: {release}, ctk: {variant.ctk}}}"
    matrix(offline, index, "install: [uv pip install torch sympy]\n" + REPORT, row)
    assert f"got {newest}+{variant} {variant.ctk}" in run(offline).out
    assert offline.result()["packages"]["sympy"] == "1.0"
    assert not [path for path in index.asked if path.startswith(f"/{variant}/sympy")]


def test_pypi_serves_its_own_variant(offline, index):
    indexes.torch(index.pypi, "2.14.1", "cu130")
    matrix(offline, index, REPORT, "{gpu: none, torch: 2.14, ctk: 13.0}")
    assert "got 2.14.1 13.0" in run(offline).out
    assert index.asked == []


@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_the_rows_own_commands_get_torchvision_of_that_variant(offline, index, installer):
    publish(index, "2.14.1", "cu126")
    wheels.write(
        index.folder / "cu126/torchvision", "torchvision", "0.29.1+cu126", ["torch==2.14.1"]
    )
    wheels.write(index.pypi, "torchvision", "0.29.1", ["torch==2.14.1"])
    install = f"install: [{installer} install --upgrade torch torchvision sympy]\n"
    matrix(offline, index, install + REPORT, "{gpu: none, torch: 2.14, ctk: 12.6}")
    run(offline)
    wanted = {"torch": "2.14.1+cu126", "torchvision": "0.29.1+cu126", "sympy": "1.0"}
    assert wanted.items() <= offline.result()["packages"].items()


def test_an_isolated_build_gets_the_same_torch(offline, index):
    publish(index, "2.14.1", "cu126")
    indexes.torch(index.pypi, "2.14.1", "cu130")
    backend = wheels.BACKEND.replace("'nvidia-cuda-nvrtc-cu12'", "'torch'")
    offline.write("backend.py", backend)
    offline.write(
        "pyproject.toml",
        '[build-system]\nrequires = ["torch"]\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    )
    text = """
    builds: {wheel: {per: [torch, python], run: 'uv build --wheel --out-dir "$CIMATRIX_OUT"'}}
    install: [uv pip install --no-deps sample]
    test:
      unit: python -I -c 'import sample; print("built with", sample.NVRTC)'
    """

    matrix(offline, index, text.replace("\n    ", "\n"), "{gpu: none, torch: 2.14, ctk: 12.6}")
    assert "built with 2.14.1+cu126" in offline.run("run", "ctk12.6").out


@pytest.mark.parametrize(
    ("built_as", "said"),
    [
        ("cpu", "wanted a CUDA build"),
        ("cu128", "wanted the variant cu126"),
        ("cu130", "wanted a build for CUDA 12"),
    ],
)
def test_another_build_of_torch_is_red_before_the_install(offline, index, host, built_as, said):
    publish(index, "2.14.1", "cu126", built_as)
    matrix(
        offline, index, "install: [touch installed]\n" + REPORT, "{gpu: l4, torch: 2.14, ctk: 12.6}"
    )
    assert f"torch: {said}" in run(offline, 3, host(**hosts.L4)).err
    assert not (offline.path / "installed").exists()


def test_a_command_that_swaps_in_a_cpu_torch_is_red(offline, index, host):
    publish(index, "2.14.1", "cu126")
    cpu = indexes.torch(index.folder / "other", "2.14.1+cpu", "cpu")
    install = f"install: [UV_CONSTRAINT=/dev/null uv pip install {cpu}]\n"
    matrix(offline, index, install + REPORT, "{gpu: l4, torch: 2.14, ctk: 12.6}")
    assert "which has no CUDA" in run(offline, 3, host(**hosts.L4)).err


def test_a_script_that_is_given_a_cpu_torch_is_red(offline, index, host):
    publish(index, "2.14.1", "cu126")
    shutil.unpack_archive(
        indexes.torch(index.folder, "2.14.1+cpu", "cpu"), index.folder / "cpu", "zip"
    )
    suite = (
        f"test: {{unit: 'PYTHONPATH={index.folder}/cpu:$PYTHONPATH python -c \"import torch\"'}}"
    )
    matrix(offline, index, suite, "{gpu: l4, torch: 2.14, ctk: 12.6}")
    assert "which has no CUDA" in run(offline, 3, host(**hosts.L4)).err


def test_an_index_without_the_variant_is_named(offline, index):
    matrix(offline, index, REPORT, "{gpu: none, torch: 2.14, ctk: 12.6}")
    assert f"torch 2.14 could not be installed from {index.url}/cu126" in run(offline, 1).err


@pytest.mark.parametrize("on_pypi", [True, False])
def test_a_release_that_the_catalog_lacks_is_looked_for_in_both_places(offline, index, on_pypi):
    if on_pypi:
        indexes.torch(index.pypi, "2.19.0", "cu134")
    else:
        publish(index, "2.19.0", "cu134")
    matrix(offline, index, REPORT, "{gpu: none, torch: 2.19, ctk: 13.5, toolkit: unpinned}")
    assert " 13.4" in run(offline).out


class TestTheMachinesOwn:
    @pytest.fixture
    def own(self, offline, index, tmp_path):
        """In the user's folder of packages, which a system-site environment sees."""
        site = tmp_path / "user/lib" / f"python{PYTHON}" / "site-packages"
        wheel = indexes.torch(tmp_path, "2.8.0a0+5228986c39.nv25.6", "cu129")
        offline.start("uv", "pip", "install", "--python", sys.executable, "--target", site, wheel)
        offline.env["PYTHONUSERBASE"] = str(tmp_path / "user")
        indexes.torch(index.pypi, "2.8.0", "cu128")
        wheels.write(index.pypi, "myext", "1.0", ["torch"])

        def render(command, release="2.8"):
            text = f"runners: [{{runs-on: a, environment: system-site}}]\ninstall: [{command}]\n"
            return matrix(
                offline, index, text + REPORT, f"{{gpu: none, torch: {release}, ctk: 12.9}}"
            )

        return render

    @pytest.mark.parametrize("installer", ["pip", "uv pip"])
    def test_it_is_not_replaced(self, own, installer):
        assert "got 2.8.0a0+" in run(own(f"{installer} install myext")).out

    def test_another_release_is_red(self, own):
        assert "torch: wanted 2.9, found 2.8.0a0" in run(own("'true'", "2.9"), 3).err

    def test_replacing_it_is_red(self, own):
        forced = own("PIP_CONSTRAINT= pip install --ignore-installed torch==2.8.0")
        assert "found that the install put 2.8.0 in" in run(forced, 3).err
