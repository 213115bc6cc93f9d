"""The half of the pytest plugin that applies skips."""

from __future__ import annotations

import os
import re
import sys
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generator, Iterable, Sequence

import pytest

if TYPE_CHECKING:
    from . import cimatrix_paths
else:
    import cimatrix_paths


_INSTALLED = "(?:site|dist)-packages/"


class ActiveSkip:
    def __init__(self, rule: dict[str, Any]) -> None:
        self.name = rule["name"]
        self.skips = rule.get("expect") != "fail"
        self.tests = rule.get("tests", [])
        self.markers = rule.get("markers", [])
        self.pattern = cimatrix_paths.compile_selectors(self.tests)
        self.named: list[str] = []
        self.marked: set[str] = set()
        self.reason = f"{self.name}: {rule['reason'].strip()}"
        raises = _by_name(rule["raises"]) if "raises" in rule else None
        self.mark = (
            pytest.mark.skip(reason=self.reason)
            if self.skips
            else pytest.mark.xfail(reason=self.reason, strict=True, raises=raises)
        )

    def takes(self, test: str) -> bool:
        if self.tests and self.pattern.match(test):
            self.named.append(test)
            return True
        return False

    def taken(self, items: list[pytest.Item], names: dict[int, str]) -> list[pytest.Item]:
        """Those that it names, or that have one of its markers."""
        found = {}
        if self.tests:
            match = self.pattern.match
            found = {id(item): item for item in items if match(names[id(item)])}
            self.named += map(names.__getitem__, found)
        if self.markers:
            # Thousands of tests share a few modules and classes.
            parents = {id(item.parent): item.parent for item in items}
            marked = {
                key for key, node in parents.items() if node and self._has_one(node.iter_markers())
            }
            for item in items:
                if (item.own_markers and self._has_one(item.own_markers)) or id(
                    item.parent
                ) in marked:
                    found[id(item)] = item
        return list(found.values())

    def _has_one(self, marks: Iterable[pytest.Mark]) -> bool:
        found = {mark.name for mark in marks}.intersection(self.markers)
        self.marked |= found
        return bool(found)

    def matched(self, unseen: list[str]) -> list[str]:
        """The selectors that found a test, and those inside files that were not imported, of which nothing is known."""
        inside = tuple(path + separator for path in unseen for separator in ("/", "::"))
        return sorted(self.marked) + [
            one
            for one in self.tests
            if one.startswith(inside)
            or any(map(cimatrix_paths.compile_selectors([one]).match, self.named))
        ]


def _by_name(names: list[str]) -> type[Exception]:
    """A class that these exceptions count as instances of. Importing the real ones could start CUDA."""

    def named(kind: type, name: str) -> bool:
        package, _, own = name.rpartition(".")
        return kind.__name__ == own and package.split(".")[0] in ("", kind.__module__.split(".")[0])

    class ByName(type):
        def __instancecheck__(cls, error: object) -> bool:
            return any(named(kind, name) for kind in type(error).__mro__ for name in names)

    class Expected(Exception, metaclass=ByName):
        pass

    return Expected


class Skipper:
    def __init__(self, root: Path, rootdir: Path, skips: list[ActiveSkip]) -> None:
        self.root = root  # of the repository
        self.rootdir = rootdir  # pytest's
        self.skips = skips
        self.path = lru_cache(None)(self._path)
        self.real_folder = lru_cache(None)(os.path.realpath)
        self.items: list[pytest.Item] = []  # all that were collected
        self.names: dict[int, str] = {}  # by each one's id(), which is quicker than its hash
        self.above: set[Path] = set()  # the folders that what was asked for lies in

    def _path(self, file: Path) -> str:
        """From the repository's root, from site-packages for an installed package, or else from pytest's own root.

        It never holds the folders that these lie in, whose names are an accident of the machine.
        """
        root = os.path.normcase(os.path.join(self.root, ""))
        folder, name = os.path.split(file)
        for one in (os.path.join(self.real_folder(folder), name), str(file)):
            if os.path.normcase(one).startswith(root):
                return re.split(_INSTALLED, one[len(root) :].replace(os.sep, "/"))[-1]
        real = Path(os.path.realpath(file))
        if real == self.root or real in self.root.parents:
            return ""
        if self.rootdir in file.parents:
            return re.split(_INSTALLED, file.relative_to(self.rootdir).as_posix())[-1]
        *outside, installed = re.split(_INSTALLED, file.as_posix())
        if outside and real != self.rootdir:
            return installed
        return file.name if file.is_file() else ""

    def name(self, node: pytest.Item | pytest.Collector) -> str:
        return self.name_in(node.path, node.nodeid)

    def name_in(self, file: Path, nodeid: str) -> str:
        _, colons, rest = nodeid.partition("::")
        return self.path(file) + colons + rest

    def whole(self, file: Path) -> ActiveSkip | None:
        """The skip that takes this whole file or folder."""
        path = self.path(file)
        # Every skip is asked, so that each knows that it found something.
        taking = [skip for skip in self.skips if path and skip.skips and skip.takes(path)]
        return taking[0] if taking else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        # pytest would call a test "not found" that is asked for by name in a file which is not imported.
        config = session.config
        for index, argument in enumerate(config.args):
            file = argument.partition("::")[0]
            asked = Path(os.path.abspath(config.invocation_params.dir / file))
            self.above.update(asked.parents)
            if asked.is_file() and self.whole(asked):
                config.args[index] = file

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        file = collector.path
        if isinstance(collector, pytest.Package) and file.name == "__init__.py":
            return None  # pytest 7 names a whole package after this one file
        if (
            not self.skips
            or "::" in collector.nodeid
            or collector.parent is None
            or file in self.above
        ):
            return None
        skip = self.whole(file)
        return (
            pytest.CollectReport(
                collector.nodeid, "skipped", (str(file), 1, f"Skipped: {skip.reason}"), None
            )
            if skip
            else None
        )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        # Names are taken before other plugins alter node ids, and markers are read after they have added theirs.
        self.items = list(items)
        self.names = {id(item): self.name_in(item.path, item.nodeid) for item in items}
        yield
        for skip in self.skips:
            for item in skip.taken(self.items, self.names):
                item.add_marker(skip.mark, append=False)


class EmptyConftests:
    """An import hook. pytest loads some folders' conftest.py before it asks any plugin, and they import CUDA too."""

    def __init__(self, skipper: Skipper, config: pytest.Config) -> None:
        self.skipper = skipper
        sys.meta_path.insert(0, self)
        config.add_cleanup(lambda: sys.meta_path.remove(self))

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        real = PathFinder.find_spec(name, path) if name.rpartition(".")[2] == "conftest" else None
        if real and real.origin and self.skipper.whole(Path(real.origin).parent):
            real.loader = _Empty(name, real.origin)
            return real
        return None


class _Empty(SourceFileLoader):
    def exec_module(self, module: object) -> None:
        pass
