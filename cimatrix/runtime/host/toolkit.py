"""Which toolkit lies in a folder."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ..plan.versions import Version


class Headers(NamedTuple):
    version: Version | None
    file: str  # where they are, or were looked for


def toolkit_home(env: Mapping[str, str]) -> Path:
    """The toolkit that a build would use. A variable that is set has the last word, even where it is wrong."""
    return Path(env.get("CUDA_PATH") or env.get("CUDA_HOME") or "/usr/local/cuda")


def find_headers(env: Mapping[str, str]) -> Headers:
    return headers_under(toolkit_home(env))


def headers_under(root: Path) -> Headers:
    files = [root / "include" / "cuda.h", *sorted(root.glob("targets/*/include/cuda.h"))]
    for file in map(str, files):
        if found := re.search(r"#\s*define\s+CUDA_VERSION\s+([0-9]{4,6})", read_text(file)):
            return Headers(Version.from_cuda_number(int(found[1])), file)
    return Headers(None, str(files[0]))


def conda_packages(prefix: Path) -> dict[str, str]:
    """Name to version; none where this is no conda environment."""
    return conda_versions(file.name for file in prefix.glob("conda-meta/*.json"))


def conda_versions(files: Iterable[str]) -> dict[str, str]:
    """From names that start as NAME-VERSION-BUILD."""
    parts = (file.rsplit("-", 2) for file in files if file.count("-") >= 2)
    return {re.sub(r"[_.]", "-", name): version for name, version, _ in parts}


def conda_version(prefix: Path) -> Version | None:
    """The `cuda-version` of a conda environment."""
    found = conda_packages(prefix).get("cuda-version")
    return Version(found).minor if found else None


def version_under(root: Path) -> Version | None:
    return headers_under(root).version or conda_version(root)


def read_text(path: str) -> str:
    """Nothing if it cannot be read."""
    try:
        return Path(path).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
