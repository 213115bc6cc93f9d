version: 1
axes: {ctk: [12.6, 13.2], python: [3.12]}  # ctk is the CUDA toolkit
builds:  # on CPUs, once for each toolkit and Python
  wheel:
    archs: tested
    run: uv build --wheel --out-dir "$CIMATRIX_OUT"
install:
  - uv pip install "saxpy[cu$CIMATRIX_CTK_MAJOR]" pytest
test:
  loads: pytest tests/test_load.py
  kernel: {unless: {gpu: none}, run: pytest tests/test_kernel.py}
tiers:
  pull-request:
    - {ctk: oldest, gpu: any, first: true}  # the other GPU rows wait for this one
    - {ctk: newest, gpu: any}
  smoke:  # needs no GPU
    - {ctk: all, gpu: none}
changes: {ignore: [docs/**, "*.md"]}
