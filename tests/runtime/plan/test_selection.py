"""`--where`."""

import pytest

ROWS = (
    "{name: a, ctk: 12.4.1, python: 3.14, gpu: v100, driver: 537.13, os: windows}",
    "{name: b, ctk: 12.9, python: 3.14t, gpu: h100, driver: earliest, mode: x.1}",
    "{name: c, ctk: 13.0, python: 3.9, gpu: none, mode: 2.9}",
    "{name: d, gpu: orin, jetpack: 6.2, mode: 2.9.1}",
)


def skipping(repo, rule):
    text = f"custom: {{mode: [x.1, 2.9, 2.9.1, 2.10]}}\nskips: {{s: {{reason: r, tests: t, {rule}}}}}"
    return repo.matrix(text, *ROWS)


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
