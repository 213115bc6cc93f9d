"""Reporting unittest's runs. A script that calls its runner may end with status 0, whatever came of the tests."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable, Iterator
    from unittest import TestCase, TestResult, TextTestRunner

    from .cimatrix_witness import Session, Witness

__unittest = True  # unittest leaves this module's frames out of its tracebacks


def watch(kind: "type[TextTestRunner]", witness: "Witness") -> None:
    real = kind.run

    def run(runner: "TextTestRunner", test: "TestCase") -> "TestResult":
        with witness.session("unittest", listing=False) as session:
            session.collected(files=sorted(set(_files_of(test))))
            if session.report:
                _follow(runner, session)
            result = real(runner, test)
            session.write(running="", settled=_failures(result), some_passed=_some_passed(result))
            return result

    kind.run = run  # type: ignore[assignment]


def _follow(runner: "TextTestRunner", session: "Session") -> None:
    """Write each test as it starts, with the failures so far, for a job that is stopped."""

    def make_result() -> "TestResult":
        del runner._makeResult
        result = runner._makeResult()
        real = result.startTest
        known = 0

        def start_test(test: "TestCase") -> None:
            nonlocal known
            session.write(running=str(test.id()))
            failed = len(result.failures) + len(result.errors)
            if failed > known * 1.1:  # the whole list is written, so a long one less often
                known = failed
                session.write(settled=_failures(result))
            real(test)

        if hasattr(result, "failures"):
            result.startTest = start_test  # type: ignore[method-assign]
        return result

    runner._makeResult = make_result  # type: ignore[assignment]


def _failures(result: "TestResult") -> "list[list[str]]":
    if not hasattr(result, "failures"):  # a result class of its own, so the exit status decides
        return []
    failed = [test for test, _ in (*result.failures, *result.errors)] + result.unexpectedSuccesses
    # A subtest's name holds its parameters, which are free text.
    names = {str(getattr(test, "test_case", test).id()) for test in failed}
    return [[name, "failed", "", ""] for name in sorted(names)]


def _some_passed(result: "TestResult") -> bool:
    if not hasattr(result, "failures"):
        return True
    if sys.version_info[:3] == (3, 12, 1):  # it does not count skipped tests as run
        return result.testsRun > 0
    whole_tests = [
        test
        for test, _ in result.skipped
        if hasattr(test, "_testMethodName") and not hasattr(test, "test_case")
    ]
    return result.testsRun > len(whole_tests)


def _files_of(test: object) -> "Iterator[str]":
    inner: "Iterable[object] | None" = getattr(test, "_tests", None)
    if inner is None:
        yield str(getattr(sys.modules.get(type(test).__module__), "__file__", ""))
        return
    for one in inner:
        yield from _files_of(one)
