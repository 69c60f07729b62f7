"""JUnit XML, in the dialect that Jenkins, GitLab and the GitHub reporters share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from stipula.render.escape import visible


@dataclass(frozen=True)
class JunitCase:
    name: str
    outcome: Literal["passed", "failure", "error", "skipped"] = "passed"
    message: str = ""
    details: str = ""
    seconds: float | None = None
    file: str | None = None
    line: int | None = None


def junit_xml(name: str, suites: Mapping[str, Sequence[JunitCase]]) -> str:
    every_case = (case for cases in suites.values() for case in cases)
    root = Element("testsuites", _attributes(name=name, **_totals(every_case)))
    for suite_name, cases in suites.items():
        suite = SubElement(root, "testsuite", _attributes(name=suite_name, **_totals(cases)))
        suite.extend([_case(case, suite_name) for case in cases])
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _totals(cases: Iterable[JunitCase]) -> dict[str, int]:
    outcomes = Counter(case.outcome for case in cases)
    return {
        "tests": outcomes.total(),
        "failures": outcomes["failure"],
        "errors": outcomes["error"],
        "skipped": outcomes["skipped"],
    }


def _case(case: JunitCase, suite: str) -> Element:
    time = None if case.seconds is None else f"{case.seconds:.3f}"
    attributes = _attributes(
        name=case.name, classname=suite, time=time, file=case.file, line=case.line
    )
    element = Element("testcase", attributes)
    if case.outcome != "passed":
        outcome = SubElement(element, case.outcome, _attributes(message=case.message))
        outcome.text = visible(case.details)
    elif case.details:
        SubElement(element, "system-out").text = visible(case.details)
    return element


def _attributes(**values: object) -> dict[str, str]:
    return {key: visible(str(value)) for key, value in values.items() if value is not None}
