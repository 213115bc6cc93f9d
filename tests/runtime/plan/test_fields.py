"""What follows from a row's fields."""

import pytest

from cimatrix.runtime.plan.fields import read_fields

CPU = {
    "os": "linux",
    "arch": "amd64",
    "python": "3.14t",
    "ctk": "none",
    "gpu": "none",
    "compat": "false",
}


@pytest.mark.parametrize(
    ("toolkit", "answers"),
    [
        ("wheels", (False, True, True)),
        ("system", (True, False, True)),
        ("both", (True, True, True)),
        ("unpinned", (False, True, False)),
        (None, (False, False, False)),
    ],
)
def test_what_a_kind_of_toolkit_implies(toolkit, answers):
    fields = read_fields(CPU | {"ctk": "12.9", "toolkit": toolkit} if toolkit else CPU)
    assert (fields.needs_headers, fields.needs_wheels, fields.holds_minor) == answers


@pytest.mark.parametrize(
    "more", [{}, {"mode": ""}, {"gpu": "orin", "gpus": "1", "jetpack": "6.2", "compat": "true"}]
)
def test_fields_are_written_as_they_were_read(more):
    assert read_fields(CPU | more).texts() == CPU | more


def test_texts_are_plain_so_that_equal_numbers_still_sort_one_way():
    pythons = [read_fields(CPU | {"python": one}).texts()["python"] for one in ("3.15t", "3.15")]
    assert sorted(pythons) == ["3.15", "3.15t"]
