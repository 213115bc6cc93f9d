"""One row of the plan."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from .facts import Facts, HostFacts, facts_of
from .fields import EnvironmentKind, Fields, Word
from .hardware import DriverDemand
from .versions import Variant


class Container(NamedTuple):
    image: str
    options: str = ""
    env: dict[str, str] = {}
    volumes: list[str] = []
    ports: list[str] = []
    credentials: dict[str, str] = {}


class TorchSource(Word):
    PYPI = "pypi"  # or the index that stands in for it
    INDEX = "index"  # PyTorch's own
    EITHER = "either"  # the catalog cannot tell
    HOST = "host"  # the machine's own, which is only verified


class Torch(NamedTuple):
    """Which build of its torch release a row gets."""

    source: TorchSource
    variants: list[Variant] = []  # that will do, the best first; with none, any will

    def __str__(self) -> str:
        return f"{self.source} {' or '.join(self.variants)}".strip()


class Row(NamedTuple):
    id: str
    tiers: list[str]
    line: int
    fields: Fields
    expected: HostFacts  # by the catalog
    runs_on: str | list[str]
    name: str = ""
    env: dict[str, str] = {}
    optional_in: list[str] = []  # tiers
    first_in: list[str] = []
    later_in: list[str] = []  # where it waits for the first rows
    driver: DriverDemand | None = None
    group: str = ""
    container: Container | None = None
    job: str = "rows"
    cost: float = 1
    environment: EnvironmentKind = EnvironmentKind.FRESH
    vars: dict[str, str] = {}
    pins: str = ""  # a key of Plan.pins
    constraints: str = ""
    skips: list[str] = []
    hotfixes: list[str] = []
    steps: list[str] = []  # the conditional workflow steps that run
    notes: list[str] = []
    fetch: bool = True  # whether its machine may fetch a toolkit
    timeout_minutes: int | None = None  # of its job
    for_forks: bool = False  # its runner may run a fork's pull request
    builds: list[str] = []  # the ids of those that it needs
    torch: Torch | None = None
    pixi: str = ""  # the environment of the project's workspace that a conda row uses
    # A build is a row too:
    build: str = ""  # its name
    portable: bool = False
    archs: list[str] = []

    @property
    def may_fetch(self) -> bool:
        """Whether it needs a toolkit, and may fetch one."""
        return self.fields.needs_headers and self.fetch and not self.fields.jetpack

    @property
    def noun(self) -> str:
        return "build" if self.build else "row"

    @property
    def inline(self) -> bool:
        """Whether it is a build that runs in its row's own job, since only a Jetson has its toolkit."""
        return bool(self.build and self.fields.jetpack)

    @property
    def optional(self) -> bool:
        return len(self.optional_in) == len(self.tiers)

    @property
    def holds_driver(self) -> bool:
        """Whether only one driver branch will do."""
        return bool(self.driver and self.driver.is_exact)

    @property
    def labels(self) -> list[str]:
        return [self.runs_on] if isinstance(self.runs_on, str) else self.runs_on

    @property
    def pool(self) -> str:
        return ", ".join([f"group {self.group}", *self.labels] if self.group else self.labels)

    def facts(self) -> Facts:
        """As planned."""
        facts = facts_of(self.fields.texts(), self.expected, self.name, self.optional)
        return facts.with_key("build", self.build) if self.build else facts

    def job_in(self, tier: str) -> str:
        if tier in self.first_in:
            return f"first-{self.job}"
        job = f"later-{self.job}" if tier in self.later_in else self.job
        return f"optional-{job}" if tier in self.optional_in else job


class StoredRows(Sequence[Row]):
    """A plan's rows, one a line. A job wants one or a few of thousands, so a line is decoded only when needed."""

    def __init__(self, lines: list[bytes], decode: Callable[[list[bytes]], list[Row]]) -> None:
        self.lines = lines
        self.decode = decode

    @cached_property
    def whole(self) -> list[Row]:
        return self.decode(self.lines)

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.whole)

    def __getitem__(self, index: int) -> Row:  # type: ignore[override]
        return self.decode([self.lines[index]])[0]


def mentioning(rows: Sequence[Row], text: str) -> Sequence[Row]:
    """At least those rows that have this text in their id or as a tier."""
    if isinstance(rows, StoredRows) and "whole" not in vars(rows):
        wanted = text.encode(errors="replace")
        return rows.decode([line for line in rows.lines if wanted in line])
    return rows
