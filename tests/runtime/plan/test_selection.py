"""`--where`."""

import pytest
from support.conditions import skipping


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        (["gpu=V100", "gpu=h100"], "ab"),
        (["ctk=>=12.5", "ctk<13"], "bd"),
        (["arch=aarch64"], "d"),
        (["id=jp6", "mode=2.9.1"], "d"),
    ],
)
def test_where(repo, filters, names):
    rows = skipping(repo, "").rows(*(word for one in filters for word in ("--where", one)))
    assert "".join(row["name"] for row in rows) == names


MATRIX = """
axes: {ctk: [12.6, 12.9, 13.0], python: [3.11, 3.12, 3.14t]}
custom: {mode: [a, b, unused]}
drivers: {lts: 535, spare: 570}
skips: {s: {reason: r, tests: t, when: {%s: "%s"}}}
"""
ENTRIES = (
    "{ctk: [12.6, 12.9], python: all, gpu: l4, driver: lts, mode: a}",
    "{ctk: 12.9, gpu: t4, driver: 580, mode: b}",
    "{gpu: orin, jetpack: 6.2}",
)


@pytest.mark.parametrize(
    ("key", "wanted", "rows"),
    [
        ("ctk", "oldest", 4),
        ("ctk", "newest", 0),
        ("ctk", "<newest", 8),
        ("ctk", "12.*", 8),
        ("python", "oldest", 2),
        ("python", "!=newest", 5),
        ("driver", "!=spare", 8),
        ("driver", "537", 0),
        ("driver-branch", "537.13", 6),
        ("mode", "!=unused", 8),
        ("jetson", "TRUE", 1),
    ],
)
def test_a_filter_picks_the_rows_that_the_same_condition_does(repo, key, wanted, rows):
    repo.render(MATRIX % (key, wanted), *ENTRIES)
    by_condition = [row["id"] for row in repo.rows() if row["skips"]]
    assert repo.ids("--where", f"{key}={wanted}") == by_condition
    assert len(by_condition) == rows


@pytest.mark.parametrize("command", ["show", "plan"])
@pytest.mark.parametrize(
    ("written", "why"),
    [
        ("gpu!=l44", "did you mean 'l4'?"),
        ("os=linx", "did you mean 'linux'?"),
        ("mode!=c", "not a declared value of mode"),
        ("driver=ltss", "did you mean 'lts'?"),
        ("jetson=yes", "unknown jetson value"),
        ("cc=89", "written with a dot"),
        ("gpu>l4", "cannot be compared"),
        ("id!=l4", "id=PART"),
    ],
)
def test_a_mistyped_filter_is_refused(repo, command, written, why):
    repo.render(MATRIX % ("os", "linux"), *ENTRIES)
    assert why in repo.call(command, "--where", written, code=2).err
