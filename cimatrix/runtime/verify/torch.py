"""Whether the installed torch is the row's."""

import re
from collections.abc import Iterator

from ..host.interpreter import Distribution, Interpreter
from ..host.toolkit import read_text
from ..plan.fields import TORCH
from ..plan.model import Plan
from ..plan.row import Row
from ..plan.versions import Variant, Version, agrees
from ..report.errors import Diagnostic
from .difference import difference

_LABEL = re.compile(r"\+(cpu|cu[0-9]{3,4})$")


def variant_of(torch: Distribution) -> Variant | None:
    """PyPI's torch does not say in its version what it was built for, but its version.py does."""
    stated = read_text(str(torch.metadata.parent / TORCH / "version.py"))
    if line := re.search(r"(?m)^cuda\b[^=\n]*= *(?:None|['\"]([0-9]+\.[0-9]+))", stated):
        return Variant.of(Version(line[1]) if line[1] else None)
    label = _LABEL.search(torch.version)
    return Variant(label[1]) if label else None


def torch_differences(plan: Plan, row: Row, python: Interpreter) -> Iterator[Diagnostic]:
    torch = python.distributions.get(TORCH)
    if torch is None:
        return
    fields = row.fields
    variant = variant_of(torch)
    named = any(TORCH in (axis.lower(), plan.custom[axis]) for axis, _ in fields.custom)
    if plan.torch_index:
        named = row.torch is not None
    way_out = "install torch from the index of the row's CUDA"
    if row.torch and row.torch.variants:
        way_out = (
            "leave torch to cimatrix; where the catalog is wrong, correct it under `catalog.torch`"
        )
    if variant and not variant.ctk and named and fields.has_gpu:
        yield difference(TORCH, "a CUDA build", f"{torch.version}, which has no CUDA", way_out)
    elif variant and variant.ctk and fields.ctk and variant.ctk.major != fields.ctk.major:
        wanted = f"a build for CUDA {fields.ctk.major}"
        yield difference(TORCH, wanted, f"{torch.version} for CUDA {variant.ctk}", way_out)
    elif row.torch and row.torch.variants and variant not in row.torch.variants:
        found = f"{torch.version} as {variant or 'a variant that it does not name'}"
        yield difference(TORCH, f"the variant {row.torch.variants[0]}", found, way_out)


def another_release(row: Row, torch: Distribution) -> Iterator[Diagnostic]:
    """For a machine's own, which no install can mend."""
    if row.fields.torch and not agrees(torch.version, row.fields.torch):
        way_out = "give the row the `torch` that this machine has"
        yield difference(TORCH, row.fields.torch, torch.version, way_out)


def replaced(first: Distribution, python: Interpreter) -> Iterator[Diagnostic]:
    now = python.distributions.get(TORCH)
    if now and now != first:
        wanted = f"{first.version} in {first.metadata.parent}"
        found = f"that the install put {now.version} in {now.metadata.parent}"
        yield difference(TORCH, wanted, found, "leave torch out of the row's own commands")
