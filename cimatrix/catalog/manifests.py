"""The driver branch of a new toolkit, from NVIDIA's driver manifests."""

import re

import requests

from ..runtime.plan.versions import Version

ADDRESS = "https://developer.download.nvidia.com/compute/nvidia-driver/redist/"


def branches_after(
    newest: Version, address: str, session: requests.Session, timeout: float
) -> dict[Version, Version]:
    """Toolkit minor to branch, for the branches after `newest`. A manifest tells by its compatibility package."""

    def get(name: str) -> requests.Response:
        reply = session.get(f"{address.rstrip('/')}/{name}", timeout=timeout)
        reply.raise_for_status()
        return reply

    versions = set(map(Version, re.findall(r"redistrib_([0-9]+(?:\.[0-9]+)+)\.json", get("").text)))
    if not versions:
        raise ValueError("it lists no driver manifest")
    found: dict[Version, Version] = {}
    for version in sorted(versions):
        branch = Version(version.major)
        if branch > newest and branch not in found.values():
            toolkits = _compat_toolkits(get(f"redistrib_{version}.json").json())
            if toolkits:
                found.setdefault(max(toolkits), branch)
    return found


def _compat_toolkits(manifest: object) -> list[Version]:
    compat = manifest.get("cuda_compat") if isinstance(manifest, dict) else None
    if not isinstance(compat, dict):
        return []
    return list(map(Version, re.findall(r"[0-9]+\.[0-9]+", str(compat.get("cuda_variant")))))
