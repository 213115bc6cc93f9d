"""A project whose build needs no compiler: its wheel has made-up GPU code for the targets in CUDAARCHS."""

from . import ROOT, hosts, toolkits

MAKE = f"""
import os, re, sys
from pathlib import Path
sys.path.insert(0, {str(ROOT / "tests" / "support")!r})
import fatbins, wheels
targets = os.environ.get("TARGETS") or os.environ.get("CUDAARCHS", "")
entries = [fatbins.entry(one[:-4], (8, 8)) if one.endswith("-ptx") else fatbins.entry(one.removesuffix("-real")) for one in filter(None, targets.split(";"))]
files = {{"demo/__init__.py": f"MADE_BY = {{os.environ['CIMATRIX_ROW']!r}}\\\\nSTAMP = {{os.urandom(4).hex()!r}}"}}
if entries: files["demo/_kernels.so"] = fatbins.library(*entries)
wheels.write(Path(os.environ["CIMATRIX_OUT"]), "demo", "1.0", ["pytest; extra == 'test'"], files)
""".replace("\\\\n", "\\n")
TEST = f"""
import os, demo
def test_it():
    assert demo.MADE_BY.startswith("wheel-")
    if os.environ["CIMATRIX_GPU"] != "none": {hosts.USE_GPU}
"""
MATRIX = """
builds:
  wheel: {run: ['uv pip install packaging', 'python -B make.py'], archs: tested}
install: ['uv pip install "demo[test]" nvidia-cuda-nvrtc-cu12']
test: {unit: pytest}
"""


def project(repo):
    """It gives the variable that names the host's toolkit."""
    repo.write("make.py", MAKE)
    repo.write("tests/test_demo.py", TEST)
    return toolkits.installed(repo, "12.9")
