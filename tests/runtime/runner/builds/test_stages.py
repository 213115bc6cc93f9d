"""Making builds and handing them to rows, through the command and real installers."""

import json
import shutil
import sys

import pytest
from support import PYTHON, builds, fatbins, hosts, large_download, tool
from support import wheels as wheel_maker

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the made-up nvcc is a script")

WHEEL = f"wheel-linux-amd64-py{PYTHON}-ctk12.9"
KEPT = ("--builds", "made", "--results", "results")
PLAIN = "defaults: {gpu: none, ctk: none}\n"


@pytest.fixture
def project(offline):
    offline.env |= builds.project(offline)
    return offline


@pytest.fixture
def l4(host):
    return host(**hosts.L4)


def test_a_row_makes_its_build_first(project, l4):
    said = project.render(builds.MATRIX, "{gpu: l4}").run("run", "l4", env=l4).err
    assert f"build {WHEEL}\n" in said
    assert "demo/_kernels.so has GPU code for 8.9\n" in said


@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_the_built_wheel_wins_over_a_newer_one_on_the_index(project, l4, wheels, installer):
    newer = wheel_maker.write(project.path / "index", "demo", "9.0", files={"demo.py": ""}).parent
    install = f'{installer} install --find-links {newer.name} "demo'
    project.render(builds.MATRIX.replace('uv pip install "demo', install), "{gpu: l4}")
    project.run("run", "wheel", *KEPT)
    assert "make.py" not in project.run("run", "l4", *KEPT, env=l4).err
    assert project.result("l4")["packages"]["demo"] == "1.0"


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (
            "install: ['unset UV_CONSTRAINT; uv pip install other/demo-1.0-*.whl pytest']\ntest: {unit: pytest}",
            "another copy, 1.0",
        ),
        (
            "install: uv pip install demo pytest\ntest: {unit: 'env -u UV_CONSTRAINT uv pip install other/demo*.whl; pytest'}",
            "another copy",
        ),
        (
            "install: uv pip install pytest\ntest: {unit: 'PYTHONPATH=src:$PYTHONPATH pytest'}",
            "imported demo from the checkout",
        ),
        ("test: {unit: 'cd src; python -c \"import demo\"'}", "imported demo from the checkout"),
        (
            "install: uv pip install other/renamed*.whl",
            "another package has installed its demo/__init__.py",
        ),
    ],
)
def test_another_copy_is_red(project, change, found):
    source = "MADE_BY = 'wheel-'"
    wheel_maker.write(project.path / "other", "demo", "1.0", files={"demo/__init__.py": source})
    wheel_maker.write(project.path / "other", "renamed", "1.0", files={"demo/__init__.py": source})
    project.write("src/demo/__init__.py", source)
    project.render(PLAIN + builds.MATRIX.partition("install: [")[0] + change)
    said = project.run("run", "cpu", code=3).err
    assert "wanted the built demo-1.0-py3-none-any.whl" in said
    assert found in said


@pytest.mark.parametrize(
    ("targets", "row", "why"),
    [
        (
            "75;90",
            "{gpu: l4}",
            "7.5, 9.0, and none of it runs on that GPU; add the target 8.9 (sm_89)",
        ),
        ("80-ptx", "{gpu: l4, driver: 535}", "a driver with API 12.2 cannot compile that PTX"),
    ],
)
def test_a_wheel_that_a_row_cannot_run_is_red_on_the_cpu(project, targets, row, why):
    project.render(builds.MATRIX, row, "{gpu: h100, driver: 580}")
    said = project.run("run", "wheel", *KEPT, env={"TARGETS": targets}, code=1).err
    assert f"1 row could not run this build ({project.ids()[0]})" in said
    assert why in said
    assert not (project.path / "made").exists()


def test_a_row_on_any_gpu_checks_the_code_against_the_one_it_has(project, l4):
    project.render(builds.MATRIX, "{gpu: any}").run("run", "wheel", *KEPT, env={"TARGETS": "90"})
    said = project.run("run", "wheels", *KEPT, env=l4, code=3).err
    assert f"build {WHEEL} cannot run here" in said
    assert "install:" not in said


def test_an_optional_row_does_not_fail_a_required_rows_build(project):
    project.render(builds.MATRIX, "{gpu: l4}", "{gpu: h100, optional: true}")
    assert "note: 1 row could not" in project.run("run", "wheel", env={"TARGETS": "89"}).err


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        ("echo > $CIMATRIX_OUT/.gitignore", 1, "the build left no file"),
        ("exit 7", 1, "the build failed with status 7"),
        ("cp a*.whl $CIMATRIX_OUT", 1, "left 2 wheels of a: a-1-"),
        (
            "echo > $CIMATRIX_OUT/a-1-py3-none-any.whl",
            1,
            "the GPU code of the wheel cannot be read",
        ),
        ("cp a-1*.whl $CIMATRIX_OUT/a-1-cp38-cp38-any.whl", 1, f"is not for Python {PYTHON}"),
        (
            "cp a-1*.whl $CIMATRIX_OUT/a-1-cp38-abi3-any.whl",
            0,
            "a-1-cp38-abi3-any.whl has no GPU code",
        ),
    ],
)
def test_what_a_build_leaves(offline, script, code, said):
    for version in "12":
        wheel_maker.write(offline.path, "a", version)
    offline.render(f"{PLAIN}builds: {{b: {{run: '{script}'}}}}")
    assert said in offline.run("run", "cpu", code=code).err


def test_files_keep_their_modes_and_reach_the_builds_that_need_them(offline):
    offline.render(
        f"""
        {PLAIN}
        custom: {{n: [1, 2]}}
        builds:
          part:
            per: n
            when: {{build: tool}}
            run: 'echo "echo $CIMATRIX_BUILD $CIMATRIX_N" > "$CIMATRIX_OUT/lib"'
          tool:
            per: []
            needs: part
            run: 'cd "$CIMATRIX_OUT"; mkdir .bin; cat "$CIMATRIX_BUILDS"/part/*/lib > .bin/go; chmod +x .bin/go'
        test: {{unit: '"$CIMATRIX_BUILDS/tool/.bin/go"; ls "$CIMATRIX_BUILDS"'}}
    """,
        "{n: all}",
    )
    for id in offline.ids("--builds"):
        offline.run("run", id, *KEPT)
    (offline.path / "made/tool-linux-amd64/.bin/go").chmod(0o644)  # as an artifact does
    assert offline.run("run", "cpu-n1", *KEPT).out == "part 1\npart 2\ntool\n"
    assert offline.run("run", "cpu-n2").out == "part 1\npart 2\ntool\n"


@pytest.fixture
def made(offline):
    offline.write(".git/HEAD", "a" * 40)
    offline.render(
        f"{PLAIN}builds: {{b: {{per: [], run: 'echo > \"$CIMATRIX_OUT/f\"; exit ${{END:-0}}'}}}}"
    )
    offline.run("run", "b", *KEPT)
    return offline


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda repo: shutil.rmtree(repo.path / "made"), "is missing from"),
        (
            lambda repo: repo.write(".git/HEAD", "b" * 40),
            "is of commit aaaaaaaaaa, not of bbbbbbbbbb",
        ),
        (
            lambda repo: repo.write("made/b-linux-amd64/f", "other"),
            "is damaged: f is missing or was changed",
        ),
        (lambda repo: repo.write("made/b-linux-amd64/cimatrix-build.json", "[1]"), "is damaged"),
        (lambda repo: repo.run("run", "b", *KEPT, env={"END": "1"}, code=1), "did not pass when"),
        (
            lambda repo: (
                repo.write("matrix.yml", repo.read("matrix.yml") + "env: {A: b}"),
                repo.render(),
            ),
            "is of another plan",
        ),
    ],
)
def test_a_build_that_is_not_this_runs_is_refused(made, spoil, why):
    made.run("run", "cpu", *KEPT)
    spoil(made)
    assert f"build b-linux-amd64 {why}" in made.run("run", "cpu", *KEPT, code=1).err


def test_a_list_cannot_reach_outside_its_folder(made):
    file = made.path / "made/b-linux-amd64/cimatrix-build.json"
    listed = json.loads(file.read_text())
    made.write("made/outside", b"\n")
    file.write_text(json.dumps(listed | {"files": {"../outside": listed["files"]["f"]}}))
    assert "is damaged" in made.run("run", "cpu", *KEPT, code=1).err


def test_a_folder_of_the_users_is_not_replaced(made):
    (made.path / "made/b-linux-amd64/cimatrix-build.json").unlink()
    assert "will not replace it" in made.run("run", "b", *KEPT, code=2).err
    assert made.read("made/b-linux-amd64/f") == "\n"
    assert "this is a file" in made.run("run", "b", "--builds", "matrix.yml", code=2).err


def test_env_and_a_command_take_builds_too(project):
    project.render(PLAIN + builds.MATRIX).run("run", "wheel", *KEPT)
    script = f"""
        uv venv -q -p {PYTHON} mine; . mine/bin/activate; eval "$(cimatrix env cpu --builds made)"
        ls "$CIMATRIX_BUILDS/wheel"; uv pip install -q "demo[test]"
        cimatrix run cpu --builds made -- pytest -q
    """
    said = project.start("bash", "-ec", script).out
    assert said.startswith("demo-1.0-py3-none-any.whl\n")
    assert "1 passed" in said


def test_a_jetson_makes_its_own_build(project, host):
    project.env |= host(**hosts.ORIN) | builds.toolkits.installed(project, "12.6")
    project.render(
        builds.MATRIX.replace(" nvidia-cuda-nvrtc-cu12", ""),
        "{gpu: orin, jetpack: 6.2, python: newest}",
    )
    assert project.call("plan", "--builds").json() == {"include": []}
    assert "has GPU code for 8.7" in project.run("run", "orin", *KEPT).err


def test_a_dry_run_names_the_builds(project):
    project.render(builds.MATRIX, "{gpu: l4}")
    assert f"make build {WHEEL}\n" in project.call("run", "l4", "--dry-run").out
    said = project.call("run", "wheel", "--dry-run").out
    assert "compile for 8.9\n" in said
    assert said.endswith("build: python -B make.py\n")


def test_setuptools_does_not_reuse_what_another_build_compiled(offline):
    tool("cc")
    offline.write("m.c", "const char *made = MADE;")
    offline.write(
        "setup.py",
        "from setuptools import *; setup(name='m', ext_modules=[Extension('m', ['m.c'])])",
    )
    offline.render(
        f"""
        {PLAIN}
        custom: {{n: [first, second]}}
        env: {{CPPFLAGS: '-DMADE=\\"{{n}}\\"'}}
        builds: {{w: {{per: n, run: 'uv build -q --wheel -o "$CIMATRIX_OUT"'}}}}
        install: uv pip install m
        test: {{unit: 'grep -q $CIMATRIX_N "$VIRTUAL_ENV"/lib/*/site-packages/m.*.so'}}
    """,
        "{n: all}",
    )
    for name in ("first", "second"):
        offline.run("run", f"cpu-n_{name}")


def test_cibuildwheel_selects_the_builds_python(repo):
    large_download("cibuildwheel")
    repo.env = repo.online() | builds.project(repo)
    repo.write("pyproject.toml", "[project]\nname = 'demo'\nversion = '1'")
    listing = 'uvx -q cibuildwheel --print-build-identifiers > "$CIMATRIX_OUT/ids"'
    repo.render(f"builds: {{wheel: {{run: '{listing}'}}}}", "{gpu: l4}").run("run", "wheel", *KEPT)
    assert repo.read(f"made/{WHEEL}/ids") == f"cp{PYTHON.replace('.', '')}-manylinux_x86_64\n"


def test_of_every_pythons_wheel_a_build_installs_its_own(offline):
    wheel = wheel_maker.write(offline.path, "a", "1")
    offline.render(
        f"""
        {PLAIN}
        custom: {{tag: [cp{PYTHON.replace(".", "")}, cp37]}}
        builds:
          wheel: {{per: tag, when: {{build: user}}, run: 'cp {wheel.name} "$CIMATRIX_OUT/a-1-${{CIMATRIX_TAG%t}}-$CIMATRIX_TAG-linux_$(uname -m).whl"'}}
          user: {{per: [], needs: wheel, run: 'uv pip install a; ls "$CIMATRIX_BUILDS/wheel" > "$CIMATRIX_OUT/got"'}}
    """,
        "{tag: all}",
    )
    offline.run("run", "user")


def test_a_command_may_move_what_it_was_given(project):
    moving = """test: {unit: 'mv "$CIMATRIX_BUILDS"/wheel/* .; pytest'}"""
    project.render(PLAIN + builds.MATRIX.replace("test: {unit: pytest}", moving)).run("run", "cpu")


def test_make_does_not_reuse_what_another_build_left_in_the_checkout(offline):
    tool("make")
    offline.write("k.cu", "")
    own = offline.write("mine.o", "").stat().st_mtime
    offline.write("Makefile", b"k.o: k.cu\n\techo $$CIMATRIX_N > k.o\n")
    build = "builds: {b: {per: n, run: 'make -s; cp k.o \"$CIMATRIX_OUT\"'}}"
    offline.render(f"{PLAIN}custom: {{n: [1, 2]}}\n{build}", "{n: all}")
    for n in "12":
        offline.run("run", f"b-linux-amd64-n{n}", *KEPT)
        assert offline.read(f"made/b-linux-amd64-n{n}/k.o") == f"{n}\n"
    assert (offline.path / "mine.o").stat().st_mtime == own


@pytest.mark.parametrize(
    ("names", "code"), [(("cu12/k", "cu13/k"), 0), (("k_cuda126", "k_cuda130"), 0), (("a", "b"), 1)]
)
def test_a_row_needs_only_its_own_majors_part_of_a_merged_wheel(offline, names, code):
    parts = (fatbins.library(fatbins.entry(target)) for target in ("70", "89"))
    files = {f"demo/{name}.so": part for name, part in zip(names, parts, strict=True)}
    wheel = wheel_maker.write(offline.path, "demo", "1", files=files)
    build = f"builds: {{merged: {{per: python, run: 'cp {wheel.name} \"$CIMATRIX_OUT\"'}}}}"
    offline.render(build, "{ctk: 12.9, gpu: v100}", "{ctk: 13.0, gpu: l4}").run(
        "run", "merged", code=code
    )
