"""Whether the processes that ran tests were the row's Python, under the row's rules."""

import os
import re
from collections.abc import Iterator

from ..host.interpreter import Survey, interpreter_of, is_site_folder
from ..report.errors import Diagnostic
from .difference import difference
from .evidence import Evidence, Observed
from .python import python_differences
from .reports import Framework
from .torch import torch_differences


def that_python(evidence: Evidence, suite: Observed) -> Iterator[Diagnostic]:
    for tester in suite.reports.testers:
        assert tester.survey
        found = list(
            python_differences(
                evidence.plan, evidence.row, evidence.pins, interpreter_of(tester.survey)
            )
        )
        yield from found
        if not (found or tester.managed or _is_the_rows(evidence, tester.survey)):
            wanted = f"the row's, {evidence.interpreter.survey.prefix}"
            way_out = "install the test runner in the row's environment, or call it as `python -m`"
            yield difference("the tests' environment", wanted, tester.survey.prefix, way_out)
        if evidence.row.fields.python.free_threaded and tester.gil:
            way_out = "an extension that does not declare free-threading support turns it on; Python's warning names it"
            yield difference("the GIL", "it off", "it on after the tests", way_out)


def _is_the_rows(evidence: Evidence, survey: Survey) -> bool:
    own = evidence.interpreter.survey
    home = os.path.realpath(own.prefix)
    if os.path.realpath(survey.prefix) == home:
        return True
    if "archive-v" not in survey.prefix and survey.made >= evidence.started:
        return True  # the row made it, and it is not a tool's that uv keeps in its cache
    # `uv run --with` lays an environment over the row's.
    sites = {os.path.realpath(folder) for folder in own.installed if is_site_folder(folder)}
    return any(
        folder.startswith(home) and folder in sites
        for folder in map(os.path.realpath, survey.installed)
    )


def only_other_pythons(evidence: Evidence) -> Iterator[Diagnostic]:
    """One suite may be a tool with a Python of its own. All of them may not."""
    wanted = evidence.row.fields.python
    others = [
        one.survey
        for suite in evidence.suites.values()
        for one in suite.reports.others
        if one.survey
    ]
    if others and not evidence.tests_ran and all(one.python != wanted for one in others):
        found = f"only {others[0].python} ({others[0].executable})"
        yield difference("the suites' python", wanted, found, "call the row's own, as `python`")


def that_torch(evidence: Evidence, suite: Observed) -> Iterator[Diagnostic]:
    """Where neither pytest nor unittest ran, any Python of the suite may be the one that tested."""
    surveys = () if evidence.tests_ran else (one.survey for one in suite.reports.others)
    for survey in filter(None, surveys) if evidence.row.torch else ():
        yield from torch_differences(evidence.plan, evidence.row, interpreter_of(survey))


def those_rules(_: Evidence, suite: Observed) -> Iterator[Diagnostic]:
    for tester in (run for run in suite.reports.runs if run.collected):
        if "CIMATRIX_ROW" not in tester.variables:
            way_out = "start the tests with the variables that the suite's command gets"
            yield difference("the row's variables", "them in the tests", "none", way_out)
            continue
        if tester.framework is Framework.PYTEST and not tester.plugin:
            way_out = 'add to PYTEST_PLUGINS, as in PYTEST_PLUGINS="$PYTEST_PLUGINS,mine", and do not turn it off'
            yield difference("pytest", "it to run with cimatrix's plugin", "it without", way_out)
        if (
            tester.worker
        ):  # it starts with what a conftest.py has made of its controller's variables
            continue
        for name, value, origin in suite.variables:
            if not _holds(tester.variables.get(name, ""), value):
                found = "another value" if name in tester.variables else "it unset"
                way_out = (
                    "do not change it in the command; a suite's own `env` can replace the row's"
                )
                yield difference(name, f"the value of {origin} in the tests", found, way_out)


def _holds(found: str, wanted: str) -> bool:
    """A command may add to a variable."""
    return not wanted or bool(re.search(rf"(?:^|[\s:;,]){re.escape(wanted)}(?:\Z|[\s:;,])", found))
