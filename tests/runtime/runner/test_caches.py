"""A dependency that is built from its sdist is built again under other pins or hot-fixes."""

import shutil

import pytest
from support import wheels as wheel_maker

MATRIX = """
defaults: {gpu: none}
install: '%s install --find-links .. sample'
test: {t: 'python -c "import sample; print(sample.NVRTC, sample.FLAGS)"'}
hotfixes: {h: {reason: r, when: {name: fixed}, append: {CPPFLAGS: -DH}}}
"""


@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_a_build_is_reused_only_under_the_same_pins_and_hotfixes(offline, installer):
    wheel_maker.sample_project(offline)
    offline.write(
        "backend.py", offline.read("backend.py") + "open(os.environ['BUILDS'], 'a').write('.')\n"
    )
    source = shutil.copytree(offline.path, offline.path.parent / "sample-1.0")
    shutil.make_archive(source, "gztar", source.parent, source.name)
    builds = offline.write("builds", "")
    offline.env |= {"BUILDS": str(builds), "UV_CACHE_DIR": str(offline.path.parent / "uv-cache")}
    offline.render(
        MATRIX % installer, "{ctk: [12.6, 12.9], name: plain}", "{ctk: 12.9, name: fixed}"
    )
    printed = [offline.run("run", row).out.splitlines()[-1] for row in offline.ids()]
    assert printed == ["12.6.85 None", "12.9.86 None", "12.9.86 -DH"]
    before = offline.read("builds")
    offline.run("run", "12.6")
    assert offline.read("builds") == before


def test_downloads_stay_shared_and_env_does_not_nest_caches(repo):
    repo.write("../home/.cache/uv/wheels-v5/kept", "")
    repo.write("../home/.cache/uv/sdists-v9/built", "")
    repo.render("", "{ctk: [12.6, 12.9]}")
    script = 'eval "$(cimatrix env 12.6)"; eval "$(cimatrix env 12.9)"; cd "$UV_CACHE_DIR"; ls */* ../../*/kept'
    assert repo.start("bash", "-c", script).out.split() == [
        "../../wheels-v5/kept",
        "wheels-v5/kept",
    ]


def test_uvs_own_setting_says_where_its_cache_is(repo):
    repo.render("").write("uv.toml", 'cache-dir = "big-disk"')
    assert f"UV_CACHE_DIR='{repo.path}/big-disk/cimatrix/" in repo.run("env", "py").out
