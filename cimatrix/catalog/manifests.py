"""The driver branch of a new toolkit, from NVIDIA's driver manifests."""

import re

import requests

from ..runtime.plan.versions import major, numbers

ADDRESS = "https://developer.download.nvidia.com/compute/nvidia-driver/redist/"


def branches_after(newest: str, address: str, session: requests.Session, timeout: float) -> dict[str, str]:
    """Toolkit minor to branch, for the branches after `newest`. A manifest tells by its compatibility package."""

    def get(name: str) -> requests.Response:
        reply = session.get(f"{address.rstrip('/')}/{name}", timeout=timeout)
        reply.raise_for_status()
        return reply

    versions = sorted(set(re.findall(r"redistrib_([0-9]+(?:\.[0-9]+)+)\.json", get("").text)), key=numbers)
    if not versions:
        raise ValueError("it lists no driver manifest")
    found: dict[str, str] = {}
    for version in versions:
        if int(major(version)) > int(newest) and major(version) not in found.values():
            manifest = get(f"redistrib_{version}.json").json()
            compat = manifest.get("cuda_compat") if isinstance(manifest, dict) else None
            variants = (
                re.findall(r"[0-9]+\.[0-9]+", str(compat.get("cuda_variant"))) if isinstance(compat, dict) else []
            )
            if variants:
                found.setdefault(max(variants, key=numbers), major(version))
    return found
