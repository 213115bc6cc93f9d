"""Users' text stays text, wherever it goes."""

import json
import re
import subprocess

import pytest
import yaml
from support import tool

from cimatrix.render.yamltext import block

NASTY = "a'b\"c $(touch pwned) `x` 100% |d\n::error::e ##[error]f {{ g }} ${{ h }} <b> \\n\r\n"
QUOTED = json.dumps(NASTY)


def obeyed(text):
    return [
        line for line in re.split("[\r\n]", text) if line.lstrip().startswith("::") or "##[" in line
    ]


def test_in_a_command_a_shell_and_github_env(repo):
    repo.render(
        f"env: {{V: {QUOTED}}}\nhotfixes: {{h: {{reason: {QUOTED}, append: {{W: {QUOTED}}}}}}}"
    )
    ran = repo.run("run", "py", "--no-verify", "--", "bash", "-c", 'printf %s "$V$W" > seen')
    assert (repo.path / "seen").read_bytes().decode() == NASTY * 2
    printed = repo.run("env", "py", env={"GITHUB_ENV": "env.txt"}).out
    assert repo.start("sh", "-c", printed + 'printf %s "$V"').out == NASTY
    written = (repo.path / "env.txt").read_bytes().decode()
    assert re.search(r"(?ms)^V<<(\S+)\n(.*?)\n\1\n", written)[2] == NASTY
    assert not (repo.path / "pwned").exists()
    assert (
        obeyed(
            ran.text
            + printed
            + repo.run("show", "py").text
            + repo.run("run", "py", "--dry-run").text
        )
        == []
    )


def test_in_markdown_and_not_in_the_workflow(repo):
    repo.render(
        f"env: {{V: {QUOTED}}}\ninstall: {QUOTED}\nskips: {{s: {{reason: {QUOTED}, tests: t}}}}"
    )
    (line,) = (
        line for line in repo.read(".github/cimatrix/README.md").splitlines() if "pwned" in line
    )
    assert len(re.findall(r"(?<!\\)\|", line)) == 6
    assert "<b>" not in line
    assert "\\`x\\`" in line
    assert [path for path, content in repo.files().items() if b"pwned" in content] != []
    assert not [
        path
        for path, content in repo.files().items()
        if b"pwned" in content and path.endswith((".yml", ".txt"))
    ]


def test_in_an_annotation(repo):
    repo.matrix("", f"{{gpu: {QUOTED}}}")
    (line,) = (
        line for line in obeyed(repo.call("render", code=2, env={"GITHUB_ACTIONS": "true"}).err)
    )
    assert line.startswith("::error file=matrix.yml,line=7,col=15,title=cimatrix::unknown gpu")
    assert "100%25" in line
    assert "%0A::error" in line


@pytest.mark.parametrize(
    "text",
    [
        NASTY,
        "on",
        "3.10",
        "1e3",
        "",
        " a",
        "a\n",
        "a\n\n",
        " a\nb",
        "a: b",
        "a #b",
        "- a",
        "é\u2028\x85",
        "a\n\n b\n",
        "null",
        "*x",
        "a,",
    ],
)
def test_in_yaml(text):
    value = {"k": [text, {text or "k": text}]}
    assert yaml.safe_load(block(value, 2)) == value


@pytest.mark.parametrize(
    "text",
    [
        "runners: [{runs-on: '${{ secrets.X }}'}]",
        "custom: {a: ['${{ secrets.X }}']}",
        "vars: [{set: {a: '${{ secrets.X }}'}}]",
        'hotfixes: {h: {reason: r, constraints: ["a<2\\n--index-url x"]}}',
        "hotfixes: {h: {reason: r, constraints: ['-r other.txt']}}",
        'custom: {t: {package: torch, values: ["1\\n-e ."]}}',
        "env: {'A=B': c}",
        'env: {A: "\\0"}',
        "tiers: {../../x: {rows: [{}]}}",
        "tiers: {a: {rows: [{name: ../x}]}}",
        "hotfixes: {../x: {reason: r, constraints: [a<2]}}",
        "workflow: {action: 'a/b@main'}",
    ],
)
def test_or_is_refused(repo, text):
    assert "matrix.yml:3:" in repo.refusal(text)
    assert [path.name for path in repo.path.parent.rglob("*") if path.is_file()] == ["matrix.yml"]


@pytest.mark.parametrize(
    "argv", [["show"], ["show", "--format", "json"], ["plan"], ["schema"], ["--help"]]
)
def test_a_closed_pipe_is_quiet(repo, argv):
    repo.render(f"custom: {{n: {list(range(250))}}}")
    with subprocess.Popen(
        [tool("cimatrix"), *argv],
        cwd=repo.path,
        env=repo.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as child:
        child.stdout.close()
        assert child.stderr.read() == b""
