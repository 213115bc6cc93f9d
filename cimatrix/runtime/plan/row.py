"""One row of the plan."""

from typing import NamedTuple

from .facts import Facts, HostFacts, facts_of
from .fields import EnvironmentKind, Fields
from .hardware import DriverDemand


class Container(NamedTuple):
    image: str
    options: str = ""
    env: dict[str, str] = {}
    volumes: list[str] = []
    ports: list[str] = []
    credentials: dict[str, str] = {}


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
        return facts_of(self.fields.texts(), self.expected, self.name, self.optional)

    def job_in(self, tier: str) -> str:
        return f"optional-{self.job}" if tier in self.optional_in else self.job
