"""Reading the GPU code of wheels: made up, made by the real nvcc, and damaged."""

import random
import shutil
import subprocess
import zipfile

import pytest
from support.fatbins import EMPTY_CUBIN, container, elf, entry, library, pe

from cimatrix.runtime.gpucode import stream
from cimatrix.runtime.gpucode.wheels import code_in_wheel
from cimatrix.runtime.report.errors import Failure

MIXED = container(entry("80"), entry("90a"), entry("100f"), entry("80", (8, 5)))


def read(folder, content, name="p/_k.so", packing=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "p.whl", "w", packing) as wheel:
        wheel.writestr(name, content)
    return [str(code) for codes in code_in_wheel(folder / "p.whl").values() for code in codes]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p/_k.abi3.so", elf({".nv_fatbin": MIXED})),
        ("p.libs/libk.so.1.2-abc", elf({".nv_fatbin": MIXED + bytes(8) + MIXED})),
        ("p/k.PYD", pe({".nv_fatb": container(entry("80")) + bytes(16), ".data": b"x" + MIXED})),
        ("p/bin/tool", elf({".rodata": MIXED[:8] + b"by chance" * 9 + MIXED})),
    ],
)
def test_the_targets_of_a_library(tmp_path, name, content):
    assert read(tmp_path, content, name) == ["8.0", "9.0a", "10.0f", "8.0 as PTX 8.5"]


def test_what_cannot_run_does_not_count(tmp_path):
    hollow = container(entry("75", payload=EMPTY_CUBIN), entry("75", (9, 0)))
    assert read(tmp_path, elf({".nv_fatbin": hollow})) == []
    assert read(
        tmp_path, elf({".nv_fatbin": hollow + container(entry("90")), "__nv_relfatbin": MIXED})
    ) == ["9.0"]


@pytest.mark.parametrize("chunk", [7, 64, 100, 333])
def test_a_container_may_straddle_what_is_read_at_once(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(stream, "_CHUNK", chunk)
    for padding in range(0, 40, 3):
        assert len(read(tmp_path, b"\x7fELF" + bytes(padding) + MIXED)) == 4


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (library(entry("90"))[:-100], "ends before"),
        (elf({".nv_fatbin": MIXED[:-9]}), "not whole"),
        (elf({".nv_fatbin": b"scrambled"}), "not whole"),
        (pe({".nv_fatb": MIXED})[:-9], "not whole"),
        (elf({".nv_fatbin": MIXED[:16] + bytes(len(MIXED) - 16)}), "not whole"),
        (b"\x7fELF" + container() * 300_000, "more than 200,000"),
    ],
    ids=range(6),
)
def test_a_damaged_library_is_an_error(tmp_path, content, why):
    with pytest.raises(Failure, match=f"p/_k.so cannot be read: .*{why}"):
        read(tmp_path, content)


def test_a_bomb_is_refused_before_it_is_unpacked(tmp_path):
    with pytest.raises(Failure, match="no real wheel"):
        read(tmp_path, b"\x7fELF" + bytes(260 << 20))


@pytest.mark.parametrize("seed", range(8))
def test_fuzzed_files_give_an_answer_or_an_error(tmp_path, seed):
    rng = random.Random(seed)
    read(tmp_path, library(entry("90")))
    originals = [
        elf({".nv_fatbin": MIXED}),
        pe({".nv_fatb": MIXED}),
        (tmp_path / "p.whl").read_bytes(),
    ]
    errors = 0
    for attempt in range(300):
        damaged = bytearray(originals[attempt % 3])
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(damaged))
            damaged[at : at + rng.choice([0, 1, 4, 8])] = rng.choice(
                [b"", b"\xff" * 8, bytes(4), rng.randbytes(1)]
            )
        try:
            if attempt % 3 == 2:
                (tmp_path / "p.whl").write_bytes(damaged)
                code_in_wheel(tmp_path / "p.whl")
            else:
                read(tmp_path, bytes(damaged))
        except Failure as failure:
            errors += "cannot be read" in str(failure)
    assert 0 < errors < 300


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ("-gencode arch=compute_90a,code=sm_90a", ["9.0a"]),
        ("-gencode arch=compute_80,code=compute_80", ["8.0 as PTX"]),
        ("-arch=sm_86 -Xfatbin -compress-all", ["8.6", "8.6 as PTX"]),
        ("-rdc=true -arch=sm_89", ["8.9"]),
    ],
)
def test_what_a_real_nvcc_writes(tmp_path, options, found):
    nvcc = shutil.which("nvcc") or pytest.skip("needs an nvcc of CUDA 12 or newer")
    (tmp_path / "k.cu").write_text(
        "__global__ void k(int *p) { *p = 1; }\nvoid go() { k<<<1, 1>>>(0); }"
    )
    subprocess.run(
        [nvcc, "-shared", "-Xcompiler", "-fPIC", *options.split(), "k.cu", "-o", "k.so"],
        cwd=tmp_path,
        check=True,
    )
    assert [
        code.rstrip("0123456789. ") if "PTX" in code else code
        for code in read(tmp_path, (tmp_path / "k.so").read_bytes())
    ] == found
