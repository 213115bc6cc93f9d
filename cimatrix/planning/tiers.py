"""The rows of every tier."""

from collections.abc import Iterator

from ..runtime.plan.model import Plan
from ..runtime.plan.row import Row
from ..runtime.plan.vocabulary import BadValue
from ..runtime.report.errors import suggest
from .cover.earlier import Earlier
from .cover.goals import MOST_COMBINATIONS
from .cover.keeping import Keeper
from .cover.space import TooHard
from .entries import Expansion
from .resolver import Resolver, Undecided
from .rows import RowMaker, Stamp
from .settings import Settings
from .values import DEFAULT_TIER

MOST_JOBS = 256
MOST_ROWS = 20_000


class Tiers:
    def __init__(
        self,
        settings: Settings,
        resolver: Resolver,
        maker: RowMaker,
        keeper: Keeper,
        last_render: Plan | None,
    ) -> None:
        self.earlier = Earlier(last_render)
        self.covers: dict[
            str, list[list[str]]
        ] = {}  # for each tier, the ids that each `cover` chose
        self.keeper = keeper
        self.settings = settings
        self.source = settings.source
        self.resolver = resolver
        self.maker = maker
        self.entries: dict[str, list[Expansion]] = {}
        for name, tier in settings.matrix.tiers.items():
            where = ("tiers", name, "rows")
            self.entries[name] = [
                Expansion(settings, name, (*where, at), one) for at, one in enumerate(tier.rows)
            ]
        if not self.entries:
            self.entries[DEFAULT_TIER] = [Expansion(settings, DEFAULT_TIER, ("axes",), None)]
        self.made: dict[str, Row] = {}
        # For each tier, its rows' ids and whether they are optional.
        self.members: dict[str, dict[str, bool]] = {}
        self.first: dict[str, set[str]] = {}  # for each tier, the ids of its `first` rows
        self.combinations = 0
        for name in self.in_order():
            self.members[name] = self.gather(name)

    def all_entries(self) -> list[Expansion]:
        return [entry for entries in self.entries.values() for entry in entries]

    def parents(self, name: str) -> list[str]:
        return self.settings.matrix.tiers[name].extends if self.settings.matrix.tiers else []

    def lineage(self, name: str) -> set[str]:
        """The tier, and all that it extends."""
        found = [name]
        for tier in found:
            found += [parent for parent in self.parents(tier) if parent not in found]
        return set(found)

    def check_sizes(self) -> None:
        """Apart from the other checks, so that `show` and `shrink` can help with a tier that is too large."""
        for name, members in self.members.items():
            if len(members) > MOST_JOBS:
                way_out = (
                    "give its largest entry `cover: pairs`, "
                    f"run `cimatrix shrink --tier {name}`, or split the tier"
                )
                where = ("tiers", name) if self.settings.matrix.tiers else ("axes",)
                self.source.error(
                    where,
                    f"the tier '{name}' has {len(members)} rows, and GitHub runs at most {MOST_JOBS}",
                    way_out,
                    key=True,
                )
        self.source.raise_errors()

    def in_order(self) -> Iterator[str]:
        """Each tier after those that it extends."""
        waiting = list(self.entries)
        for name in waiting:
            if [other.lower() for other in waiting].index(name.lower()) != waiting.index(name):
                self.source.error(
                    ("tiers", name),
                    f"two tiers are named '{name}', but for letter case",
                    "rename one",
                    key=True,
                )
            for index, parent in enumerate(self.parents(name)):
                if parent not in self.entries:
                    self.source.error(
                        ("tiers", name, "extends", index),
                        f"no tier is named '{parent}'",
                        suggest(parent, self.entries),
                    )
        while waiting:
            ready = [name for name in waiting if not set(self.parents(name)) & set(waiting)]
            if not ready:
                cycle = self.cycle(waiting)
                self.source.error(
                    ("tiers", cycle[0], "extends"),
                    f"tiers extend each other in a cycle: {' -> '.join(cycle)}",
                    "remove one `extends`",
                )
            yield from ready or waiting
            waiting = [name for name in waiting if ready and name not in ready]

    def cycle(self, waiting: list[str]) -> list[str]:
        path = waiting[:1]
        while path[-1] not in path[:-1]:
            path.append(next(parent for parent in self.parents(path[-1]) if parent in waiting))
        return path[path.index(path[-1]) :]

    def gather(self, tier: str) -> dict[str, bool]:
        members: dict[str, bool] = {}
        for parent in self.parents(tier):
            for id, optional in self.members.get(parent, {}).items():
                members[id] = optional and members.get(id, True)
        first = self.first[tier] = {
            id for parent in self.parents(tier) for id in self.first.get(parent, ())
        }
        added = {}

        for entry in sorted(self.entries[tier], key=_turn):
            if entry.cover:
                counting = [
                    id for id, optional in members.items() if entry.optional or not optional
                ]
                added[entry] = self.cover(entry, sorted(first) if entry.first else counting)
            else:
                added[entry] = self.add(entry, [], [])
            if entry.first:
                first.update(added[entry])
            for id in added[entry]:
                members[id] = entry.optional and members.get(id, True)

        for entry, ids in added.items():
            if entry.optional and ids and not any(members[id] for id in ids):
                self.source.error(
                    (*entry.where, "optional"),
                    "this has no effect: another entry requires the same row",
                    "take the row out of that entry, or give this one a `name`",
                )
        if not members and not self.source.errors:
            self.source.error(
                ("tiers", tier),
                f"the tier '{tier}' has no row",
                "add `rows` or `extends`",
                key=True,
            )
        return members

    def cover(self, entry: Expansion, counting: list[str]) -> list[str]:
        """`counting` has the rows that count toward its goals."""
        have = {id: self.made[id] for id in counting}
        chosen = self.covers.setdefault(entry.tier, [])
        covering = sum(bool(one.cover) for one in self.entries[entry.tier])
        earlier = self.earlier.rows(entry.tier, len(chosen), covering)
        chosen.append(
            self.add(entry, list(have.values()), [row for row in earlier if row.id not in have])
        )
        return chosen[-1]

    def add(self, entry: Expansion, have: list[Row], earlier: list[Row]) -> list[str]:
        if not all(entry.domains.values()) or self.combinations > MOST_ROWS * 5:
            return []  # the fault has been reported
        try:
            resolver = self.resolver
            found = (
                entry.fewest(resolver, self.keeper, have, earlier)
                if entry.cover
                else entry.every(resolver)
            )
            stamp = Stamp(entry.label.name, entry.env, entry.line, entry.timeout_minutes)
            ids = [self.keep(self.maker.make(stamp, resolved), entry) for resolved in found]
        except BadValue as error:
            self.source.error(entry.where, error.message, error.help, key=True)
            return []
        except TooHard:
            message = f"this entry is too large to cover; the limit is {MOST_COMBINATIONS:,} combinations to hold"
            self.source.error(entry.where, message, "split it, or use smaller groups", key=True)
            return []
        except Undecided as error:
            self.source.error(error.choice.where, error.message, error.help)
            return []
        self.combinations += len(ids) + len(entry.dropped)
        if len(self.made) > MOST_ROWS or self.combinations > MOST_ROWS * 5:
            self.combinations = MOST_ROWS * 5 + 1
            self.source.error(
                entry.where,
                f"the file passes the limit of {MOST_ROWS:,} rows or {MOST_ROWS * 5:,} combinations here",
                "use `cover`",
                key=True,
            )
        return ids

    def keep(self, row: Row, entry: Expansion) -> str:
        first = self.made.setdefault(row.id, row)
        if first is not row and _essence(first, row) != _essence(row, first):
            way_out = "give one of them a `name`, or make them the same"
            self.source.error(
                entry.where,
                f"this row differs from the one on line {first.line}, but has the same id",
                way_out,
                row.id,
                key=True,
            )
        elif len(row.fields.ctk or "") > len(first.fields.ctk or ""):
            self.made[row.id] = row._replace(line=first.line)
        if first.timeout_minutes != row.timeout_minutes:
            workflow = self.settings.matrix.workflow
            usual = workflow.timeout_minutes if workflow else 0
            longest = max(first.timeout_minutes or usual, row.timeout_minutes or usual)
            self.made[row.id] = self.made[row.id]._replace(timeout_minutes=longest)
        return row.id

    def rows(self) -> list[Row]:
        tiers: dict[str, list[str]] = {}
        for tier in self.entries:
            for id in self.members[tier]:
                tiers.setdefault(id, []).append(tier)
        rows = [self.made[id] for id in tiers]
        for row in rows:  # each was made with lists of its own, to be filled here
            row.tiers[:] = tiers[row.id]
            row.optional_in[:] = [name for name in row.tiers if self.members[name][row.id]]
        return list(map(self.in_turn, rows)) if any(self.first.values()) else rows

    def in_turn(self, row: Row) -> Row:
        first_in = [tier for tier in row.tiers if row.id in self.first[tier]]
        waiting = (tier for tier in row.tiers if self.first[tier] and tier not in first_in)
        return row._replace(first_in=first_in, later_in=list(waiting) if row.fields.has_gpu else [])


def _turn(entry: Expansion) -> int:
    """Entries with `cover` go last, so that the tier's other rows count toward their goals."""
    if not entry.cover:
        return 0
    return 1 if entry.first else 2


def _essence(row: Row, other: Row) -> Row:
    """12.9 and 12.9.1 are one row unless the third digit shows somewhere."""
    ctk = row.fields.ctk
    if ctk and ctk.minor == other.fields.ctk:
        ctk = ctk.minor
    return row._replace(
        line=0, fields=row.fields._replace(ctk=ctk), skips=[], hotfixes=[], timeout_minutes=None
    )
