# A library with a CUDA kernel: one wheel for each toolkit, compiled on a CPU and tested on a GPU.
version: 1

axes:
  ctk: [12.6, 13.2]
  python: [3.12]

builds:
  wheel:
    per: [python, ctk]
    archs: tested
    run: uv build --wheel --out-dir "$CIMATRIX_OUT"

install:
  - uv pip install "saxpy[cu$CIMATRIX_CTK_MAJOR]" pytest

test:
  loads: pytest tests/test_load.py
  kernel: {unless: {gpu: none}, run: pytest tests/test_kernel.py}

tiers:
  pull-request:
    - {ctk: all, gpu: any}
  # This one needs no GPU.
  smoke:
    - {ctk: all, gpu: none}
