import os
from pathlib import Path

import pytest
from support import wheels as wheel_maker
from support.hosts import Hosts
from support.repo import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "a repö")


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    return Hosts(tmp_path_factory.mktemp("hosts"))


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    wheel_maker.toolkit(folder)
    wheel_maker.repack(folder, "pip", "pytest", "pytest-xdist", "setuptools")
    wheel_maker.write(folder, "wheel", "1.0")  # uv seeds it on old Pythons
    return folder


@pytest.fixture
def offline(repo, wheels, tmp_path_factory):
    """A repository whose pip and uv see only the generated wheels."""
    settings = repo.write("../uv.toml", f'no-index = true\nfind-links = ["{wheels.as_posix()}"]\n')
    cache = tmp_path_factory.getbasetemp() / "uv-cache"
    repo.env |= {
        "PIP_FIND_LINKS": str(wheels),
        "UV_CONFIG_FILE": str(settings),
        "UV_CACHE_DIR": str(cache),
    }
    del repo.env["UV_OFFLINE"]
    return repo


@pytest.fixture(scope="session")
def samples():
    """Other projects' matrices, which are not ours to commit."""
    if not os.environ.get("TESTS_SAMPLES"):
        pytest.skip("needs TESTS_SAMPLES, a folder of sample matrices")
    return Path(os.environ["TESTS_SAMPLES"]).resolve()
