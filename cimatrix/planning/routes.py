"""Where a row runs: its runner's labels and container, and the job of the workflow that has that shape."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..config.nodes import Where
from ..runtime.plan.facts import Fact, Facts, HostFacts
from ..runtime.plan.fields import ANY, NONE, Arch, Fields, System
from ..runtime.plan.placeholders import DERIVED, RUN_ID, UNDOTTED, fill, names_in, values_of
from ..runtime.plan.row import Container
from ..runtime.plan.store import digest
from ..runtime.records import Json, encode_record
from .settings import Settings

OF_THE_RUN = {RUN_ID: "${{ github.run_id }}"}  # the placeholder, as a workflow's own text has it
_HOSTED = {
    (System.LINUX, Arch.AMD64): "ubuntu-24.04",
    (System.LINUX, Arch.ARM64): "ubuntu-24.04-arm",
    (System.WINDOWS, Arch.AMD64): "windows-2025",
    (System.WINDOWS, Arch.ARM64): "windows-11-arm",
}


class Route(NamedTuple):
    runs_on: str | list[str]
    group: str = ""
    container: Container | None = None
    cost: float = 1
    job: str = "rows"


def job_shape(group: str, labelled: bool, container: Container | None) -> dict[str, Json]:
    """What must be literal in a job. An image with no expression in it can come from the job's matrix."""
    labels = "${{ matrix.runs-on }}"
    shape: dict[str, Json] = {"runs-on": labels}
    if group:
        group = fill(group, OF_THE_RUN)
        shape["runs-on"] = {"group": group, "labels": labels} if labelled else {"group": group}
    if container:
        image = container.image if "${{" in container.image else "${{ matrix.image }}"
        shape["container"] = encode_record(container._replace(image=image), sparse=True)
    return shape


class Router:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.keys = []  # for each runner, the facts that its placeholders stand for
        for runner in settings.matrix.runners:
            names = re.findall(r"\{([\w-]+)\}", repr((runner.runs_on, runner.container)))
            sources = DERIVED | UNDOTTED
            self.keys.append(["os", *names, *(sources[name] for name in names if name in sources)])
        self.routes: dict[tuple[int, tuple[Fact, ...]], Route] = {}

    def used(self) -> set[int]:
        """The runners that serve a row."""
        return {runner for runner, _ in self.routes}

    def route(self, runner: int, facts: Facts, variables: Mapping[str, str]) -> Route:
        """Rows that agree on the placeholders which their runner uses share the answer."""
        key = (runner, (*map(facts.keys.get, self.keys[runner]), *variables.values()))
        if key not in self.routes:
            values = {**values_of(facts, self.settings.words.other_fields), **variables}
            self.routes[key] = self._new_route(runner, values)
        return self.routes[key]

    def _new_route(self, index: int, values: Mapping[str, str]) -> Route:
        runner = self.settings.matrix.runners[index]
        where = ("runners", index, "runs-on")
        labels = [self._filled(label, values, where) for label in runner.runs_on.labels]
        group = self._filled(runner.runs_on.group, values, where)
        container = self._container(index, values)
        route = Route(labels[0] if len(labels) == 1 else labels, group, container, runner.cost)
        if not (group or container):
            return route
        shape = json.dumps(job_shape(group, bool(labels), container), sort_keys=True)
        return route._replace(job=f"rows-{digest(shape, size=6)}")

    def _container(self, index: int, values: Mapping[str, str]) -> Container | None:
        written = self.settings.matrix.runners[index].container
        if written is None:
            return None
        where = ("runners", index, "container")
        if values["os"] == System.WINDOWS:
            message = "GitHub runs no container on Windows, and this runner serves Windows rows"
            self.settings.source.error(
                where, message, "put a runner with `when: {os: windows}` before it"
            )
        return Container(
            image=self._filled(written.image, values, (*where, "image")),
            options=self._filled(written.options, values, (*where, "options")),
            env={name: fill(text, values) for name, text in written.env.items()},
            volumes=[self._filled(text, values, (*where, "volumes")) for text in written.volumes],
            ports=[self._filled(text, values, (*where, "ports")) for text in written.ports],
            credentials={
                name: self._filled(text, values, (*where, "credentials", name))
                for name, text in written.credentials.items()
            },
        )

    def _filled(self, text: str, values: Mapping[str, str], where: Where) -> str:
        # A label with a hole in it would wait a day for a runner that does not exist.
        for name in names_in(text):
            if values.get(name) == "" and name not in self.settings.var_names:
                row = f"a row with gpu {values['gpu']} and driver {values['driver'] or 'none'}"
                way_out = "put a runner for such rows before this one, or give the row that value"
                self.settings.source.error(where, f"{{{name}}} has no value on {row}", way_out)
        return fill(text, values)


def assumed_route(fields: Fields, expected: HostFacts, follows_catalog: bool) -> Route:
    """For a file with no `runners`. With `follows_catalog`, the file does not say what `latest` is."""
    if not fields.has_gpu and (fields.os, fields.arch) in _HOSTED:
        return Route(_HOSTED[fields.os, fields.arch])
    return Route(list(_assumed_labels(fields, expected, follows_catalog)))


def _assumed_labels(fields: Fields, expected: HostFacts, follows_catalog: bool) -> Iterator[str]:
    yield "self-hosted"
    yield "windows" if fields.os is System.WINDOWS else "linux"
    yield "x64" if fields.arch is Arch.AMD64 else "arm64"
    if fields.os is System.WSL:
        yield "wsl"
    if fields.gpu not in (ANY, NONE):
        yield f"gpu-{fields.gpu}"
    if fields.gpus > 1:
        yield f"gpus-{fields.gpus}"
    if fields.driver[:1].isdigit():
        yield f"driver-{fields.driver}"
    elif fields.driver == "latest" and follows_catalog:
        yield "driver-latest"  # its branch moves with the catalog, and a runner's labels do not
    elif fields.driver not in ("", ANY):
        yield f"driver-{expected.known_branch}"
    if fields.jetpack:
        yield f"jetpack-{fields.jetpack}"
    if fields.compat:
        yield "cuda-compat"
