"""Choosing among the toolsets that vswhere lists. Visual Studio itself is made up."""

import sys

import pytest

from cimatrix.runtime.plan.versions import Version
from cimatrix.runtime.report.errors import NotTheRow
from cimatrix.runtime.runner.toolkits import msvc
from cimatrix.runtime.runner.toolkits.protocol import Order

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the made-up vswhere is a script")


def chosen(folder, ctk, toolsets, **variables):
    for toolset in toolsets:
        (folder / "VC/Tools/MSVC" / toolset).mkdir(parents=True, exist_ok=True)
    (folder / "vswhere").write_text(f"#!/bin/sh\necho '{folder}'\n")
    (folder / "vswhere").chmod(0o755)
    order = Order(Version(ctk), [], True, True, folder, folder)
    return msvc.msvc(order, {"PATH": str(folder), **variables}, needed=True)


@pytest.mark.parametrize(
    ("ctk", "toolset"), [("12.2", "14.39.33519"), ("12.9", "14.44.35207"), ("13.5", "14.50.1")]
)
def test_the_newest_toolset_that_nvcc_accepts(tmp_path, monkeypatch, ctk, toolset):
    monkeypatch.setattr(msvc, "_activated", lambda found, _: found.name)
    assert (
        chosen(tmp_path, ctk, ["14.29.30133", "14.39.33519", "14.44.35207", "14.50.1"]) == toolset
    )


def test_an_active_one_that_fits_is_kept(tmp_path):
    assert chosen(tmp_path, "12.9", ["14.44.35207"], VCTOOLSVERSION="14.29.30133") == {}


def test_with_none_the_range_is_named(tmp_path):
    with pytest.raises(NotTheRow, match=r"wanted MSVC 14\.10 to 14\.39, .* found 14\.44"):
        chosen(tmp_path, "12.2", ["14.44.35207"], VCTOOLSVERSION="14.44.35207")
