"""Files as people save and type them, and files that are wrong."""

import json
import resource
import subprocess

import pytest
from support import tool

CLEAN = """\
version: 1
axes:
  ctk: [12.0, 13.0]
  python: [3.10]
defaults: {gpu: l4, arch: amd64, os: linux}
test: {unit: pytest}
skips:
  s: {reason: Zu früh — 未対応, when: {ctk: 12.0}, tests: [tests/é.py]}
"""
SAME = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom": "\ufeff" + CLEAN,
    "quoted": CLEAN.replace("12.0", '"12.0"').replace("3.10", "'3.10'").replace(": 1\n", ': "1"\n'),
    "block": CLEAN.replace("[12.0, 13.0]", "\n    - 12.0\n    - 13.0"),
    "single": CLEAN.replace("[3.10]", "3.10").replace("[tests/é.py]", "tests/é.py"),
    "case": CLEAN.replace("l4", "L4").replace("amd64", "X86_64").replace("linux", "Linux"),
    "markers": f"---\n{CLEAN}...\n---\n",
    "merge": CLEAN.replace("{gpu: l4, arch", "{<<: [{gpu: t4, os: wsl}], gpu: l4, arch")
    .replace("12.0, 13", "&old 12.0, 13")
    .replace("ctk: 12.0}", "ctk: *old}"),
    "empty sections": CLEAN + "hotfixes:\nenv:\n",
    "no last newline": CLEAN.rstrip(),
}


def plan(repo, text):
    repo.write("matrix.yml", text.encode())
    files = repo.render().files()
    data = json.loads(files.pop(".github/cimatrix/rows.json"))
    return files, data["skips"], [row | {"line": 0} for row in data["rows"]]


@pytest.mark.parametrize("variant", SAME)
def test_the_same_file_typed_another_way(repo, variant):
    assert plan(repo, CLEAN) == plan(repo, SAME[variant])


@pytest.mark.parametrize(
    "env",
    [
        {"LC_ALL": "C"},
        {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        {"PYTHONIOENCODING": "latin-1"},
    ],
)
def test_any_locale(repo, env):
    repo.write("matrix.yml", CLEAN + "env: {WORD: 未対応}\n")
    before = repo.render().files()
    repo.run("render", "--check", env=env)
    assert "未対応" in repo.run("show", "ctk12", env=env).out
    assert (
        repo.run("run", "ctk12", "--no-verify", "--", "printenv", "WORD", env=env).out == "未対応\n"
    )
    assert repo.files() == before


@pytest.mark.parametrize(
    ("text", "place", "why"),
    [
        (b"", "1:1", "the file is empty"),
        (b"# nothing\n", "1:1", "the file is empty"),
        (b"version: 1\naxes:\n\tctk: 1\n", "3:1", "a tab"),
        (b"version: 1\n---\nversion: 1\n", "2:1", "second document"),
        (b"version: 2\nnews: 1\n", "1:10", "upgrade cimatrix"),
        (b"axes: {}\n", "1:1", "`version` is missing"),
        (b"- a\n", "1:1", "takes a mapping"),
        (b"version: 1\ntiers: {t: [{}, {gpu: v1}]}\n", "2:23", "unknown gpu"),
        (b"version: 1\ncustom: {a: [x, [y]]}\n", "2:17", "takes one value"),
        (b"version: 1\nenv:\n  A: b\n  C:\xc2\xa0d\n  E: f\n", "5:3", "no-break space"),
        (b"version: 1\naxes: [a]\n", "2:7", "takes a mapping"),
        (b"version: 1\nenv: {A: [b]}\n", "2:10", "takes one value"),
        (b"version: 1\nenv:\n  A: {ctk}\n", "3:6", "quote text"),
        (b"version: 1\nworkflow: {timeout-minutes: soon}\n", "2:29", "a whole number"),
        (b"version: 1\nworkflow: {forks: alow}\n", "2:19", "did you mean 'allow'?"),
        (b"version: 1\ntest: {a: b}\ntest: {}\n", "3:1", "is repeated"),
        (b"version: 1\naxes: {ctk: [12.9}\n", "2:18", "not valid YAML"),
        (b"version: 1\naxes: &a {ctk: *a}\n", "2:16", "no anchor"),
        (b"version: 1\n# caf\xe9\n", "2:1", "not UTF-8"),
        (b"version: 1\nenv: {A: \x07}\n", "2:10", "control character"),
        (b"version: 1\nskips: {s: {reason: r, tests: t, until: 2027-02-30}}\n", "2:41", "no day"),
    ],
)
def test_a_wrong_file_gets_its_place_and_cause(repo, text, place, why):
    repo.write("matrix.yml", text)
    said = repo.call("render", code=2).err
    assert any(
        f"matrix.yml:{place}: error" in error and why in error
        for error in said.replace("\nmatrix", "\0matrix").split("\0")
    ), said
    assert not repo.files()


@pytest.mark.parametrize(
    "text", [b"", b"a:\n\tb: 1\n", b"a: 1\n---\nb: 1\n", b"linux: {nightly: [3]}"]
)
def test_import_gives_a_wrong_file_its_place(repo, text):
    repo.write("theirs.yml", text)
    assert repo.call("import", "theirs.yml", code=2).err.startswith(
        ("theirs.yml:1:", "theirs.yml:2:")
    )


def test_the_message_of_an_impossible_row(repo):
    assert repo.refusal("", "{ctk: 13.0, gpu: v100}") == (
        "matrix.yml:7:15: error: CUDA 13.0 cannot target the V100\n"
        "  7 |       - {ctk: 13.0, gpu: v100}\n"
        "    |               ^^^^\n"
        "  CUDA 13 needs compute capability 7.5 or newer; the V100 has 7.0.\n"
        "  help: use ctk 12.9, or another GPU\n"
    )


def test_a_cut_value_is_not_reported_again_as_missing(repo):
    said = repo.refusal(
        "skips: {s: {reason: [r], tests: t}, t: {reason: r, tests: t, expect: fial, raises: E}}"
    )
    assert said.count(": error: ") == 2, said


def test_all_errors_come_together_and_none_twice(repo):
    text = "instal: [x]\nskips: {s: {reson: r, tests: t, when: {gpu: h10O}}, t: {tests: t}}\nworkflow: {forks: maybe}"
    said = repo.refusal(text, "{pyton: 3.12}", "{ctk: 13.0, gpu: v100}", "{os: linx}")
    assert said.count(": error: ") == 8, said
    for hint in (
        "'install'?",
        "'reason'?",
        "'h100'?",
        "`reason` is missing",
        "'maybe'",
        "'python'?",
        "the V100",
        "'linux'?",
    ):
        assert hint in said


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)
AXES = (
    "version: 1\naxes: {ctk: 12.9, python: 3.12}\ncustom: {"
    + ", ".join(f"c{n}: {list(range(20))}" for n in range(12))
    + "}\n"
)
GROUP = ", ".join(f"c{n}" for n in range(12))
HUGE = {
    "size": ("version: 1\n" + "# padding\n" * 300_000, "larger than the limit"),
    "depth": ("a: " + "[" * 200_000, "nested deeper"),
    "aliases": (BOMB, "aliases expanded"),
    "alias depth": (
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(3000)),
        "nested deeper",
    ),
    "product": (AXES, "the limit is 20,000"),
    "cover": (
        AXES + f"tiers: {{t: [{{{GROUP.replace(',', ': all,')}: all, cover: [[{GROUP}]]}}]}}",
        "too large to cover",
    ),
}


def capped(repo, *argv):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return subprocess.run(
        [tool("cimatrix"), *argv],
        cwd=repo.path,
        env=repo.env,
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("kind", HUGE)
def test_past_a_limit_a_file_is_refused_within_a_cap(repo, kind):
    repo.write("matrix.yml", HUGE[kind][0].encode())
    for argv in (["render"], *[["import", "matrix.yml"]] * (kind not in ("product", "cover"))):
        done = capped(repo, *argv)
        assert (done.returncode, HUGE[kind][1] in done.stderr) == (2, True), done.stderr[-500:]


def test_import_refuses_a_huge_product(repo):
    repo.write(
        "ci.yml",
        "jobs: {j: {strategy: {matrix: {"
        + ", ".join(f"c{n}: {list(range(20))}" for n in range(12))
        + "}}}}",
    )
    assert "past the limit" in capped(repo, "import", "ci.yml").stderr
