"""Records to JSON and back."""

import json
from typing import NamedTuple

import pytest

from cimatrix.runtime.plan.fields import Arch
from cimatrix.runtime.plan.versions import Version
from cimatrix.runtime.records import decode, encode, hyphenated


@hyphenated
class Sample(NamedTuple):
    host_arch: Arch
    pins: dict[str, tuple[Version, Version]] = {}
    labels: str | list[str] | None = None
    cost: float = 1


FULL = Sample(Arch.ARM64, {"a": (Version("12.9"), Version("12.10"))}, ["x"], 2.5)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    "record", [FULL, Sample(Arch.AMD64), Sample(Arch.AMD64, labels="x", cost=0)]
)
def test_a_record_comes_back_as_it_was(record, sparse):
    assert (
        decode(Sample, json.loads(json.dumps(encode(record, sparse=sparse))), sparse=sparse)
        == record
    )


def test_values_come_back_as_their_types():
    read = decode(Sample, {"host-arch": "arm64", "pins": {"a": ["12.9", "12.10"]}})
    assert read.host_arch is Arch.ARM64
    assert max(read.pins["a"]) == "12.10"
    assert encode(Sample(Arch.AMD64), sparse=True) == {"host-arch": "amd64"}


@pytest.mark.parametrize(
    "wrong",
    [
        {"host-arch": "x86"},
        {"odd": 1},
        {"pins": {"a": ["1"]}},
        {"pins": []},
        {"labels": [1]},
        {"cost": "1"},
    ],
)
def test_data_of_another_shape_is_refused(wrong):
    with pytest.raises(ValueError):
        decode(Sample, encode(FULL) | wrong)
