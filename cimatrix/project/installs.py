"""What a row's `install` commands ask for, as far as that can be read without running them."""

import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from packaging.utils import canonicalize_name

from . import pyproject

# Options of pip and uv that take a value. Those that choose where packages come from are passed on.
_SOURCES = {"-i": "--index-url", "-f": "--find-links"} | {
    name: name for name in ("--index-url", "--extra-index-url", "--find-links", "--index")
}
_FILES = {
    "-r": "-r",
    "--requirement": "-r",
    "--requirements": "-r",
    "-c": "-c",
    "--constraint": "-c",
    "--constraints": "-c",
}
_IGNORED = re.findall(
    r"\S+",
    "-C --config-settings --config-setting -p --python --only-binary --no-binary -t --target --timeout --retries "
    "--upgrade-strategy --index-strategy --torch-backend --no-install-package --trusted-host "
    "--cache-dir --progress-bar",
)
_OPAQUE = (
    "if",
    "case",
    "for",
    "while",
    "[",
    "[[",
    "test",
    "bash",
    "sh",
    "source",
    ".",
    "make",
    "poetry",
    "pdm",
)
_WITH_VALUE = (*_SOURCES, *_FILES, *_IGNORED, "--extra", "--group")


class Requirements:
    def __init__(self, root: Path, *, built: bool = False) -> None:
        """With `built`, the project's name means a wheel that is built from it."""
        self.root = root
        self.own_name = pyproject.read(root).name if built else ""
        self.lines: list[str] = []  # of a requirements file
        self.options: list[str] = []  # for uv
        self.has_project = False
        self.unread = ""  # the first script with branches, or that calls another

    def add_script(self, script: str, env: Mapping[str, str]) -> None:
        folder = self.root
        commands = list(_commands(script, env))
        if any(words[0] in _OPAQUE or words[0].endswith(".sh") for words in commands):
            self.unread = self.unread or script.strip().splitlines()[0]
            return
        for words in commands:
            if words[0] == "cd" and len(words) == 2:
                folder = folder / words[1]
            elif words[:2] == ["uv", "sync"]:
                self.add_arguments([".", *words[2:]], folder)
            elif found := re.match(r"(.*\0)?pip3?\0install\0", "\0".join(words)):
                self.add_arguments(
                    [] if "--no-deps" in words else words[found[0].count("\0") :], folder
                )

    def add_arguments(self, arguments: list[str], folder: Path) -> None:
        words = iter(
            part
            for word in arguments
            for part in (word.split("=", 1) if word.startswith("--") else [word])
        )
        for word in words:
            value = next(words, "") if word in _WITH_VALUE else ""
            if re.search("[$`]", word + value) or (word.endswith(".whl") and "://" not in word):
                if not word.startswith(
                    "-"
                ):  # most likely the project's own wheel, from a build job
                    self.add_project(self.root, re.findall(r"[\w-]+", word.partition("[")[2]))
            elif word in _SOURCES:
                self.options += [_SOURCES[word], value]
            elif word in _FILES and value.endswith("pyproject.toml"):
                self.add_project((folder / value).parent, [])
            elif word in _FILES:
                self.lines.append(f"{_FILES[word]} {(folder / value).as_uri()}")
            elif word == "--extra":
                self.add_project(folder, [value])
            elif word == "--group":
                self.lines += pyproject.read(folder).group(value)
            elif word.startswith(".") or (
                not word.startswith("-") and "/" in word and "://" not in word
            ):
                path, _, extras = word.partition("[")
                self.add_project(folder / path, re.findall(r"[\w.-]+", extras))
            elif not word.startswith("-"):
                self.add_requirement(word)

    def add_requirement(self, text: str) -> None:
        requirement = pyproject.parsed(text)
        if requirement and canonicalize_name(requirement.name) == self.own_name:
            self.add_project(self.root, sorted(requirement.extras))
        else:
            self.lines.append(text)

    def add_project(self, folder: Path, extras: list[str]) -> None:
        """Static metadata is read, since building a CUDA project takes a toolkit."""
        project = pyproject.read(folder)
        self.has_project = True
        if project.static:
            self.lines += project.requirements(extras)
        elif project.installable:
            brackets = f"[{','.join(extras)}]" if extras else ""
            self.lines.append(folder.resolve().as_uri() + brackets)


def _commands(script: str, env: Mapping[str, str]) -> Iterator[list[str]]:
    script = re.sub(
        r"\$(?:\{(\w+)\}|(\w+))",
        lambda found: env.get(found[1] or found[2], found[0]),
        script.replace("\\\n", " "),
    )
    for line in script.splitlines():
        lexer = shlex.shlex(re.sub(r"\$\([^)]*\)", "$_", line), posix=True, punctuation_chars=";&|")
        lexer.whitespace_split = True
        try:
            text = "\0".join(lexer)
        except ValueError:  # a quote that spans lines
            continue
        yield from (
            command.split("\0")
            for command in re.split(r"(?:^|\0)(?:[;&|]+|[0-9]?>[^\0]*(?:\0[^\0]*)?)(?:\0|$)", text)
            if command
        )
