"""`init`, `schema` and the hooks."""

import json

import jsonschema
import pytest
import yaml
from packaging.specifiers import SpecifierSet
from support import ROOT

PROJECTS = {
    "none": ("", ["12.9", "13.5"], ["3.11", "3.15"], "pip install pytest"),
    "extras": (
        '[project]\nname = "p"\nrequires-python = ">=3.10.2,<3.14"\n[project.optional-dependencies]\ncu12 = ["cuda-core[cu12]"]\ncu13 = ["cuda-core[cu13]"]\ntests = ["pytest"]',
        ["12.9", "13.5"],
        ["3.10", "3.13"],
        'pip install ".[cu${CIMATRIX_CTK_MAJOR},tests]"',
    ),
    "cupy": (
        '[project]\nname = "p"\nrequires-python = "==3.12.*"\ndependencies = ["cupy-cuda12x"]\n[dependency-groups]\ndev = ["pytest"]',
        ["12.9"],
        ["3.12"],
        "pip install . --group dev",
    ),
    "range": (
        '[project]\nname = "p"\ndependencies = ["cuda-bindings[all]>=12.8,<13"]',
        ["12.9"],
        ["3.11", "3.15"],
        "pip install . pytest",
    ),
    "torch": (
        '[project]\nname = "p"\ndependencies = ["torch>=2.11"]',
        ["12.6", "13.0"],
        ["3.11", "3.14"],
        "pip install . pytest",
    ),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_init_suits_the_project_and_renders_at_once(repo, name):
    text, toolkits, pythons, install = PROJECTS[name]
    if text:
        repo.write("pyproject.toml", text)
    repo.call("init")
    rows, written = repo.render().rows("--tier", "gpu"), repo.read("matrix.yml")
    on_cpus = {row["python"] for row in repo.rows("--tier", "pull-request")}
    assert len(on_cpus) == int(pythons[-1][2:]) - int(pythons[0][2:]) + 1
    assert [sorted({row[key] for row in rows}) for key in ("ctk", "python")] == [toolkits, pythons]
    assert rows[0]["driver"] == "earliest"
    assert f"  - uv {install}\n" in written
    assert ("cuda-toolkit[" in written) == (name in ("none", "cupy"))
    repo.call("check", "--strict")
    assert written.startswith("# yaml-language-server: $schema=matrix.schema.json")
    jsonschema.validate(yaml.safe_load(written), json.loads(repo.read("matrix.schema.json")))
    repo.write("matrix.yml", written.replace("# - {gpu: orin", "- {gpu: orin"))
    assert len(repo.rows("--where", "jetson=true")) == 1


def test_init_never_overwrites(repo):
    repo.write("matrix.yml", "mine")
    assert "never overwrites" in repo.call("init", code=2).err
    assert repo.read("matrix.yml") == "mine"


def test_a_broken_pyproject(repo):
    repo.write("pyproject.toml", "[project")
    assert "pyproject.toml: error: not valid TOML" in repo.call("init", code=2).err


def test_the_schema_describes_every_key_and_refuses_wrong_ones(repo):
    schema = repo.call("schema").json()
    keys = [
        key for model in (schema, *schema["$defs"].values()) for key in model["properties"].values()
    ]
    assert all(key.get("description") for key in keys)
    for wrong in (
        {"version": 1, "tier": {}},
        {"version": 2},
        {"version": 1, "skips": {"s": {"tests": "t"}}},
        {"version": 1, "catalog": {"gpu": {}}},
    ):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)


def test_the_hooks_run(repo):
    repo.matrix()
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert [repo.start(*hook["entry"].split()).out.split()[0] for hook in hooks] == [
        "wrote",
        "matrix.yml:2:1:",
    ]


@pytest.mark.parametrize(
    ("files", "install"),
    [
        (
            {"pyproject.toml": "[project]\nname = 'my_ext'", "src/k.cu": ""},
            "pip install my-ext pytest",
        ),
        ({"setup.py": "", "k.cu": ""}, 'pip install "$CIMATRIX_BUILDS"/wheel/*.whl pytest'),
        (
            {"setup.py": "", "tests/k.cu": "", "env/pyvenv.cfg": "", "env/lib/k.cu": ""},
            "pip install . pytest",
        ),
    ],
)
def test_a_project_with_cuda_sources_gets_a_build(repo, files, install):
    for name, text in files.items():
        repo.write(name, text)
    repo.call("init")
    assert f"  - uv {install}\n" in repo.read("matrix.yml")
    assert bool(repo.rows("--builds")) == ("install ." not in install)
    repo.call("check", "--strict")


@pytest.mark.parametrize("python", [">=3.8", ">=3.12", "==3.9.*", ">=3.14"])
@pytest.mark.parametrize("torch", ["", ">=2.1", "==2.7.0", ">=2.6,<2.9", "<2.6", ">=2.15", "<2"])
def test_a_torch_project_gets_rows_that_exist(repo, torch, python):
    project = (
        f"[project]\nname = 'e'\nrequires-python = '{python}'\ndependencies = ['torch{torch}']"
    )
    repo.write("pyproject.toml", project)
    repo.write("k.cu", "")
    repo.call("init")
    repo.call("check", "--strict")
    for row in repo.rows():
        assert not [note for note in row["notes"] if "torch" in note]
        assert "torch" not in row or any(
            f"{row['torch']}.{n}" in SpecifierSet(torch) for n in range(3)
        )


def test_a_torch_extension_is_built_against_the_torch_of_its_rows(repo):
    repo.write("setup.py", "from torch.utils.cpp_extension import CUDAExtension")
    repo.write("k.cu", "")
    repo.call("init")
    written = yaml.safe_load(repo.read("matrix.yml"))
    assert {key: written["axes"][key] for key in ("ctk", "torch")} == {
        "ctk": [12.6, 13.0],
        "torch": [2.12, 2.14],
    }
    assert written["builds"]["wheel"]["per"] == ["python", "ctk", "torch"]
    assert written["builds"]["wheel"]["run"][0] == "uv pip install setuptools numpy"
    assert "--no-build-isolation" in written["builds"]["wheel"]["run"][1]


@pytest.mark.parametrize(
    ("needs", "releases"),
    [
        (["torch==2.7.0+cu126"], ["2.7.0"]),
        (["torch<2.5; python_version<'3.12'", "torch>=2.8; python_version>='3.12'"], [2.8, 2.14]),
        (["torch; sys_platform=='darwin'"], None),
    ],
)
def test_variants_and_markers_in_a_projects_torch(repo, needs, releases):
    repo.write("pyproject.toml", f"[project]\nname = 'e'\ndependencies = {json.dumps(needs)}")
    repo.call("init")
    assert yaml.safe_load(repo.read("matrix.yml"))["axes"].get("torch") == releases
