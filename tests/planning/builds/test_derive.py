"""The builds that follow from the rows."""

import random

import pytest

AXES = "axes: {ctk: [12.6, 12.9, 13.0], python: [3.11, 3.12, 3.14t]}\n"


def builds(repo, settings, *rows, more=""):
    repo.matrix(f"{AXES}builds: {{wheel: {{run: make, {settings}}}}}\n{more}", *rows)
    return {build["id"]: build for build in repo.rows("--builds")}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (
            "",
            {
                "wheel-linux-amd64-py3.12-ctk12.6": ("3.12", "12.6"),
                "wheel-linux-amd64-py3.11-ctk12.9": ("3.11", "12.9"),
            },
        ),
        ("per: ctk-major", {"wheel-linux-amd64-ctk12": ("3.11", "12.6")}),
        ("per: ctk-major, ctk: newest", {"wheel-linux-amd64-ctk12": ("3.11", "12.9")}),
        (
            "per: ctk-major, ctk: {12: 12.4, 13: 13.0}",
            {"wheel-linux-amd64-ctk12": ("3.11", "12.4")},
        ),
        ("per: [], portable: true", {"wheel": ("3.11", "none")}),
        ("per: python, unless: {ctk: 12.9}", {"wheel-linux-amd64-py3.12": ("3.12", "none")}),
    ],
)
def test_what_builds_differ_by(repo, settings, expected):
    rows = "{ctk: 12.6, python: 3.12, os: [linux, wsl]}", "{ctk: 12.9, python: 3.11, gpu: [t4, l4]}"
    found = builds(repo, settings, *rows)
    assert {id: (build["python"], build["ctk"]) for id, build in found.items()} == expected
    assert {build["gpu"] for build in found.values()} == {"none"}


@pytest.mark.parametrize("seed", range(10))
def test_each_row_has_the_one_build_that_agrees_with_it(repo, seed):
    rng = random.Random(seed)
    choices = {
        "ctk": ["12.6", "12.9", "13.0"],
        "python": ["3.11", "3.12"],
        "arch": ["amd64", "arm64"],
        "mpi": ["a", "b"],
    }
    entries = [
        ", ".join(f"{key}: {rng.choice(one)}" for key, one in choices.items()) for _ in range(9)
    ]
    per = rng.sample(["python", "ctk", "mpi"], rng.randint(0, 3))
    found = builds(
        repo, f"per: {per}", *(f"{{{one}}}" for one in entries), more="custom: {mpi: [a, b]}"
    )
    keys = ["arch", *per]
    rows = repo.rows()
    assert len(found) == len({tuple(map(row.get, keys)) for row in rows})
    for row in rows:
        (build,) = map(found.get, row["builds"])
        assert [build[key] for key in keys] == [row[key] for key in keys]
        assert row["id"] in build["rows"]
    assert repo.render().rows("--builds") == list(found.values()), "the same from rows.json"


def test_a_build_is_the_same_in_every_tier(repo):
    tiers = "tiers: {a: [{ctk: 12.9, gpu: l4}], b: [{ctk: 12.6, gpu: v100}]}"
    repo.matrix(f"{AXES}{tiers}\nbuilds: {{w: {{run: x, per: ctk-major, archs: tested}}}}")
    (build,) = repo.rows("--builds", "--tier", "a")
    assert (build["ctk"], build["archs"], build["tiers"]) == ("12.6", ["7.0", "8.9"], ["a", "b"])
    assert len(build["rows"]) == 1


@pytest.mark.parametrize(
    ("archs", "row", "expected"),
    [
        ("tested", "ctk: 12.9, gpu: [t4, h100]", "7.5 9.0"),
        ("tested", "ctk: 12.6, gpu: [l4, rtxpro6000]", "8.9 9.0+PTX"),
        ("tested", "ctk: 13.0, gpu: [t4, any]", "7.5 8.0 9.0 10.0 11.0 12.0+PTX"),
        ("all", "ctk: 12.6, gpu: l4", "5.0 6.0 7.0 8.0 9.0+PTX"),
        ("[7.0, 8.9, 9.0a, 12.0+ptx]", "ctk: 13.0", "8.9 9.0a 12.0+PTX"),
        ("[7.0, 8.9, 10.0f, 12.0+PTX]", "ctk: 12.6", "7.0 8.9"),
    ],
)
def test_archs(repo, archs, row, expected):
    (build,) = builds(repo, f"archs: {archs}", f"{{{row}}}").values()
    assert build["archs"] == expected.split()


def test_only_a_runner_that_names_builds_or_cpu_rows_serves_one(repo):
    runners = """runners:
      - {when: {os: windows, gpu: none}, runs-on: cpu}
      - {when: {build: wheel, ctk: 13.0}, runs-on: "big-{arch}"}
      - {runs-on: gpu}
    """
    rows = "{ctk: 12.9, os: [linux, windows]}", "{ctk: [12.9, 13.0], arch: arm64}"
    found = builds(repo, "", *rows, more=runners)
    assert [build["runs-on"] for build in found.values()] == [
        "ubuntu-24.04",
        "cpu",
        "ubuntu-24.04-arm",
        "big-arm64",
    ]
    assert {row["runs-on"] for row in repo.rows()} == {"gpu"}


def test_a_build_has_its_toolkits_pins_and_its_own_hot_fixes(repo):
    hotfixes = """hotfixes:
      built: {reason: r, when: {build: wheel}, constraints: ["cython<3"]}
      tested: {reason: r, when: {gpu: l4}, env: {A: b}}
    """
    (build,) = builds(
        repo, "per: ctk-major, ctk: {12: 12.4}", "{ctk: 12.9, gpu: l4}", more=hotfixes
    ).values()
    assert (build["hotfixes"], repo.rows()[0]["hotfixes"]) == (["built"], ["tested"])
    pins = repo.render().read(build["constraints"]).splitlines()
    assert {"cuda-toolkit==12.4.*", "cython<3"} <= set(pins)


def test_a_build_gets_those_that_agree_with_it(repo):
    text = """builds:
      merged: {run: x, per: python, needs: [part, sdist]}
      part: {run: x, per: [python, ctk-major], when: {build: merged}}
      sdist: {run: x, per: [], portable: true, when: {build: merged}}
    """
    repo.matrix(AXES + text, "{ctk: [12.9, 13.0], python: [3.11, 3.12]}")
    found = {build["id"]: build for build in repo.rows("--builds")}
    parts = [f"part-linux-amd64-py3.11-ctk{major}" for major in (12, 13)]
    assert found["merged-linux-amd64-py3.11"]["builds"] == [*parts, "sdist"]
    assert repo.rows()[0]["builds"] == ["merged-linux-amd64-py3.11"]
    assert len(found["sdist"]["rows"]) == 4


def test_jetpack_6_builds_for_itself_and_jetpack_7_shares_with_arm_servers(repo):
    rows = (
        "{gpu: orin, jetpack: 6.2}",
        "{gpu: thor, jetpack: 7.0}",
        "{gpu: a100, arch: arm64, ctk: [12.6, 13.0]}",
    )
    found = builds(repo, "per: ctk", *rows)
    assert {id: (build["runs-on"], len(build["rows"])) for id, build in found.items()} == {
        "wheel-linux-arm64-ctk12.6-jp6.2": (None, 1),
        "wheel-linux-arm64-ctk13.0": ("ubuntu-24.04-arm", 2),
        "wheel-linux-arm64-ctk12.6": ("ubuntu-24.04-arm", 1),
    }


def test_show_finds_a_build_by_its_name(repo):
    builds(repo, "archs: tested", "{gpu: l4}")
    assert "archs        8.9" in repo.call("show", "wheel").out
    assert "wheel-linux-amd64-py3.12-ctk13.0" in repo.call("show", "wheels").out
    assert "ubuntu-24.04" in repo.call("show", "--builds").out
    assert "## Builds" in repo.render().read(".github/cimatrix/README.md")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{a: {run: x, needs: b}, b: {run: x, needs: a}}", "in a cycle: a -> b -> a"),
        ("{a: {run: x, needs: a}}", "in a cycle: a -> a"),
        ("{sdist: {run: x}, a: {run: x, needs: sdit}}", "did you mean 'sdist'?"),
        ("{a: {run: x, per: [gpu]}}", "unknown `per` field 'gpu'"),
        ("{a: {run: x, per: [ctk, ctk-major]}}", "both ctk and ctk-major"),
        ("{a: {run: x, ctk: newest}}", "put ctk-major in `per`"),
        ("{a: {run: x, per: ctk-major, ctk: {12: 13.0}}}", "not a toolkit of CUDA 12"),
        ("{a: {run: x, per: ctk-major, ctk: {12: 12.7}}}", "not in the catalog"),
        ("{a: {run: x, per: ctk-major, ctk: 12.9}}", "each major has its own"),
        ("{a: {run: x, archs: [90]}}", "'90' is not a compute capability"),
        ("{a: {run: x, archs: [8.9, 9.9]}}", "no toolkit has the target 9.9"),
        ("{a: {run: x, archs: [10.0, 10.0f+PTX]}}", "refuses 10.0 and 10.0f together"),
        ("{a: {run: x, archs: [7.0]}}", "CUDA 13.0 can target none"),
        ("{a: {run: x, per: python, archs: all}}", "for a build with a toolkit"),
        ("{a: {run: x, when: {cc: 9.0}}}", "decided at render time"),
        ("{a: {run: x, when: {build: b}}}", "unknown build 'b'"),
        ("{a: {per: python}}", "run"),
        ("{a: {run: []}}", "run"),
        ("{../a: {run: x}}", "a build's name"),
        ("{a: {run: x, per: []}, a-linux-amd64: {run: x, per: [], portable: true}}", "is taken"),
        (str({name: {"run": "x"} for name in "abcdefg"}), "needs more than 6"),
    ],
)
def test_refusals(repo, text, said):
    refusal = repo.refusal(f"{AXES}builds: {text}", "{}")
    assert refusal.startswith("matrix.yml:3:")
    assert said in refusal


def test_a_file_without_builds_keeps_a_custom_axis_of_that_name(repo):
    text = "custom: {build: [debug, release]}\nexclude: {build: debug}"
    assert [row["build"] for row in repo.matrix(text).rows()] == ["release"]
    assert "build" in repo.refusal(f"{text}\nbuilds: {{a: {{run: x}}}}")


def test_a_needed_build_is_compiled_for_the_rows_of_what_needs_it(repo):
    text = "builds: {lib: {run: x, archs: tested, when: {gpu: h100}}, ext: {run: x, needs: lib}}"
    assert repo.matrix(text, "{gpu: [l4, h100]}").rows("--builds")[0]["archs"] == ["8.9", "9.0"]
