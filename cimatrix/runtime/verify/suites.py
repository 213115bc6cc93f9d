"""Whether the suites really ran on the row. Their commands can swap what was verified before them."""

from collections.abc import Callable, Iterator

from ..report.errors import Diagnostic
from . import checkout, gpu, libraries, testers, wheels
from .evidence import Evidence, Observed

OF_EACH_SUITE: list[Callable[[Evidence, Observed], Iterator[Diagnostic]]] = [
    libraries.that_toolkit,
    libraries.that_driver,
    gpu.that_gpu,
    testers.that_python,
    testers.that_torch,
    testers.those_rules,
    wheels.those_wheels,
    checkout.that_package,
]
OF_ALL_SUITES: list[Callable[[Evidence], Iterator[Diagnostic]]] = [
    testers.only_other_pythons,
    gpu.used_the_gpu,
]


def suite_differences(evidence: Evidence) -> list[Diagnostic]:
    found = [
        one._replace(message=f"in suite {name}, {one.message}")
        for name, suite in evidence.suites.items()
        for check in OF_EACH_SUITE
        for one in check(evidence, suite)
    ]
    found += [one for check in OF_ALL_SUITES for one in check(evidence)]
    return list(dict.fromkeys(found))
