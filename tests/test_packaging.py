"""The wheel, installed away from the checkout."""

import shutil
import sys

from support import ROOT, tool


def test_a_wheel_renders_the_same_as_the_checkout(offline):
    source, site = offline.path.parent / "source", offline.path.parent / "site"
    for name in ("cimatrix", "templates"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    offline.start(
        tool("uv"),
        "pip",
        "install",
        "--no-deps",
        "--python",
        sys.executable,
        "--target",
        site,
        source,
    )
    shutil.rmtree(source)
    where = "import cimatrix_templates, cimatrix.cli.main as m; print(cimatrix_templates.__file__, m.__file__); exit(m.main(['init']) or m.main(['render']))"
    assert (
        offline.start(sys.executable, "-c", where, env={"PYTHONPATH": str(site)}).out.count(
            str(site)
        )
        == 2
    )
    offline.call("render", "--check")
