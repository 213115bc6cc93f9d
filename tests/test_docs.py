"""The manual's examples render, validate and print what they show."""

import json
import os
import re
import shlex
import shutil

import jsonschema
import pytest
import yaml
from support import ROOT, docs, missing, tool

from cimatrix.cli.arguments import SUBCOMMANDS, parse, parser
from cimatrix.config.model import Matrix

MINIMAL = {
    "version": "version: 1\n",
    "axes": "axes: {ctk: [12.0, 12.9, 13.3], python: [3.11, 3.14]}\n",
}


def examples():
    yield pytest.param((ROOT / "matrix.yml").read_text(), "", id="own")
    for file in sorted((ROOT / "docs/examples").glob("*/matrix.yml")):
        yield pytest.param(file.read_text(), "", id=file.parent.name)
    for page in docs.PAGES:
        blocks = docs.blocks(page, "yaml")
        own = next((block for block in blocks if block.startswith("# .github/")), "")
        for index, block in enumerate(blocks):
            if not re.match(
                r"# (?!matrix\.yml\n)\S+\.yml\n", block
            ):  # other files have their names
                keys = yaml.safe_load(block).keys()
                yield pytest.param(
                    "".join(text for key, text in MINIMAL.items() if key not in keys) + block,
                    own,
                    id=f"{page.stem}-{index}",
                )


def rendered(repo, matrix, own):
    repo.write("matrix.yml", matrix.encode())
    repo.render()
    shutil.copy(ROOT / "action.yml", repo.path)
    if own:
        repo.write(".github/workflows/ci.yml", own.encode())
    return sorted(
        f".github/workflows/{file.name}" for file in (repo.path / ".github/workflows").glob("*.yml")
    )


@pytest.mark.parametrize(("matrix", "own"), list(examples()))
def test_an_example_renders_and_fits_the_schema(repo, matrix, own):
    rendered(repo, matrix, own)
    repo.call("check")
    data = json.loads(json.dumps(yaml.safe_load(re.sub(r" on:", ' "on":', matrix)), default=str))
    jsonschema.validate(data, repo.call("schema").json())


@pytest.mark.parametrize("validator", ["actionlint", "zizmor", "parser"])
@pytest.mark.parametrize(("matrix", "own"), list(examples()))
def test_what_it_renders_is_valid(repo, matrix, own, validator):
    workflows = rendered(repo, matrix, own)
    if validator == "parser":
        argv = [
            tool("node"),
            os.environ.get("TESTS_WORKFLOW_PARSER") or missing("TESTS_WORKFLOW_PARSER"),
            *workflows,
        ]
    else:
        argv = [
            tool(validator),
            *(
                ["--offline", "--quiet", ".github", "action.yml"]
                if validator == "zizmor"
                else workflows
            ),
        ]
    assert repo.start(*argv, env={"PATH": os.environ["PATH"]}).code == 0


@pytest.mark.parametrize(
    "page",
    [
        page for page in docs.PAGES[1:] if docs.blocks(page, "console")
    ],  # the README has its own tests
    ids=lambda page: page.stem,
)
def test_console_examples(offline, page):
    docs.follow(offline, page)


@pytest.mark.parametrize("page", [*docs.PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_every_block_is_of_a_kind_that_is_run_and_every_command_in_the_text_exists(page):
    text = page.read_text(encoding="utf-8")
    kinds = set(re.findall(r"(?ms)^```(\w*)\n.*?^```", text))
    assert kinds <= {"yaml", "console", {"README": "sh", "architecture": "text"}.get(page.stem)}
    for command in re.findall(r"`cimatrix ([a-z][^`>]*)[^`]*`", text):
        assert command in SUBCOMMANDS or parse(shlex.split(command)).handler


def test_the_reference_is_complete():
    commands, matrix, findings = (
        (ROOT / f"docs/{name}.md").read_text() for name in ("commands", "matrix", "findings")
    )
    for name, command in parser()._subparsers._group_actions[0].choices.items():
        assert f"`{name}" in commands
        assert [
            option
            for action in command._actions
            for option in action.option_strings
            if option not in commands
        ] == []
    assert [key for key in Matrix.model_fields if f"`{key}`" not in matrix] == []
    files = [
        *ROOT.glob("cimatrix/checks/*.py"),
        ROOT / "cimatrix/runtime/plan/rules.py",
    ]
    source = "".join(file.read_text() for file in files)
    ids = set(re.findall(r"(?m)^\| `([\w-]+)` \|", findings))
    assert [id for id in ids if f'"{id}"' not in source] == []
    assert set(re.findall(r'(?:finding|at_row)\(\s*"([\w-]+)"', source)) <= ids


@pytest.mark.parametrize("page", docs.PAGES, ids=lambda page: page.stem)
def test_links(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
                for title in re.findall(r"(?m)^#+ (.*)", file.read_text())
            ]
