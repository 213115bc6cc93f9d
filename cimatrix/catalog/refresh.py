"""Learning what came out after the catalog was made. Projects and the built-in catalog both use it."""

import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import requests
from pypi_simple import NoSuchProjectError, UnsupportedRepoVersionError
from requests.adapters import HTTPAdapter, Retry

from ..runtime.plan.versions import Version
from ..runtime.records import encode_record
from ..runtime.report.errors import Diagnostic, Severity
from ..runtime.report.output import without_logins
from . import manifests, releases, torch_releases
from .entries import Toolkit, TorchRelease
from .facts import Catalog, by_version
from .torch_releases import TorchIndexes

_TROUBLE = (
    requests.RequestException,
    ValueError,
    zipfile.BadZipFile,
    NoSuchProjectError,
    UnsupportedRepoVersionError,
)


class News(NamedTuple):
    toolkits: dict[Version, Toolkit]
    torch: dict[Version, TorchRelease]
    changes: list[str]
    problems: list[Diagnostic]


def refresh(
    catalog: Catalog, index: str, manifests_at: str, timeout: float, torch: TorchIndexes | None
) -> News:
    news = News({}, {}, [], [])
    with _session() as session:
        with _asking("the package index", news):
            news.toolkits.update(releases.learn(catalog.toolkits, index, session, timeout))
        for name, toolkit in news.toolkits.items():
            known = catalog.toolkits.get(name, Toolkit()).releases
            added = ", ".join(one for one in toolkit.releases if one not in known)
            news.changes.append(
                f"CUDA {name}: {added}, with the pins of {len(toolkit.pins)} components"
            )
        lacking = {*catalog.toolkits, *news.toolkits} - set(catalog.hardware.branches.values())
        with _asking("NVIDIA's driver manifests", news):
            found = (
                manifests.branches_after(max(catalog.drivers), manifests_at, session, timeout)
                if lacking
                else {}
            )
            for name in sorted(lacking & found.keys()):
                news.toolkits[name] = news.toolkits.get(name, Toolkit())._replace(
                    driver=found[name]
                )
                news.changes.append(f"CUDA {name}: driver branch R{found[name]}")
        if torch:
            _learn_torch(news, catalog, index, torch, session, timeout)
    return news


def _learn_torch(
    news: News,
    catalog: Catalog,
    index: str,
    sources: TorchIndexes,
    session: requests.Session,
    timeout: float,
) -> None:
    with _asking("torch on the package index", news):
        wheels = torch_releases.wheels_on(index, session, timeout)
        news.torch.update(torch_releases.from_pypi(catalog, wheels, sources))
    partly_known = {
        name: one for name, one in (catalog.torch | news.torch).items() if one.incomplete
    }
    toolkits = sorted({*catalog.toolkits, *news.toolkits})
    # Without it a release stays marked as incomplete, which is true and blocks nothing.
    with _asking("PyTorch's index", news, Severity.WARNING):
        if partly_known:
            news.torch.update(
                torch_releases.completed(partly_known, toolkits, sources, session, timeout)
            )
    for name, release in news.torch.items():
        variants = ", ".join(release.variants) or "no known variant"
        more = ", and maybe more" if release.incomplete else ""
        news.changes.append(f"torch {name}: {variants}{more}")


def _session() -> requests.Session:
    session = requests.Session()
    passing = (429, 500, 502, 503, 504)
    retry = Retry(
        total=2, backoff_factor=0.3, status_forcelist=passing, respect_retry_after_header=False
    )
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


@contextmanager
def _asking(source: str, news: News, severity: Severity = Severity.ERROR) -> Iterator[None]:
    """One source's trouble does not cost what the other has told."""
    try:
        yield
    except _TROUBLE as error:
        cause = without_logins(str(error) or type(error).__name__)
        news.problems.append(
            Diagnostic(
                f"{source} could not be read",
                None,
                cause,
                "nothing was lost; try again later",
                severity,
            )
        )


def updated(text: str, news: News) -> str:
    """A catalog file with these facts added, one pin a line."""
    data = json.loads(text)
    merged = data.get("toolkits", {})
    for name, toolkit in news.toolkits.items():
        merged[name] = merged.get(name, {}) | encode_record(toolkit, sparse=True)
    data["toolkits"] = by_version(merged)
    if news.torch:
        learned = {name: encode_record(one) for name, one in news.torch.items()}
        data["torch"] = by_version(data.get("torch", {}) | learned)
    list_of_versions = re.compile(r'\[\s+((?:"[0-9][^"]*",?\s+)+)\]')
    return (
        list_of_versions.sub(
            lambda found: f"[{' '.join(found[1].split())}]", json.dumps(data, indent=1)
        )
        + "\n"
    )
