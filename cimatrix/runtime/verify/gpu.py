"""Whether the suites used a GPU, and the row's."""

from collections.abc import Iterator

from ..plan.fields import ANY
from ..plan.model import Strictness
from ..report.errors import Diagnostic
from .difference import difference
from .evidence import Evidence, Observed

_UNUSED = "no Python process of any suite held a CUDA context"


def that_gpu(evidence: Evidence, suite: Observed) -> Iterator[Diagnostic]:
    fields = evidence.row.fields
    verified = list(dict.fromkeys(gpu.name for gpu in evidence.host.gpus[: fields.gpus]))
    for device in suite.reports.contexts:
        same_model = fields.gpu != ANY and evidence.plan.hardware.is_model(
            fields.gpu, device.name, device.cc
        )
        if device.name not in verified and not same_model:
            way_out = "show the row only its own GPUs, with CUDA_VISIBLE_DEVICES in its `env` or on the runner"
            yield difference("the GPU in use", " or ".join(verified), device.name, way_out)


def used_the_gpu(evidence: Evidence) -> Iterator[Diagnostic]:
    suites = evidence.suites.values()
    if not (evidence.row.fields.has_gpu and suites) or _was_used(evidence):
        return
    if all(map(_hid_the_gpu, suites)):  # one suite may hide it on purpose
        yield difference(
            "gpu",
            "one that the tests can see",
            "it hidden from every suite",
            "unset CUDA_VISIBLE_DEVICES",
        )
    # Tests that failed may not have got that far, and the row is red anyway.
    elif (
        evidence.tests_ran
        and evidence.plan.gpu_use is Strictness.FAIL
        and all(one.passed for one in suites)
    ):
        yield Diagnostic(
            f"the tests did not use the GPU: {_UNUSED}",
            help="they may have fallen back to the CPU, or skipped all that needs a GPU.\n"
            "If they reach it only through other programs, set `gate: {gpu-use: report}`",
        )


def gpu_remarks(evidence: Evidence) -> Iterator[str]:
    if not (evidence.row.fields.has_gpu and evidence.suites) or _was_used(evidence):
        return
    if not evidence.tests_ran:
        yield "GPU use was not measured: neither pytest nor unittest ran"
    elif evidence.plan.gpu_use is Strictness.REPORT:
        yield f"GPU use was not seen: {_UNUSED}"


def _was_used(evidence: Evidence) -> bool:
    return any(suite.reports.contexts for suite in evidence.suites.values())


def _hid_the_gpu(suite: Observed) -> bool:
    pythons = suite.reports.testers or suite.reports.others
    return all(python.gpus_hidden for python in pythons) if pythons else suite.gpus_hidden
