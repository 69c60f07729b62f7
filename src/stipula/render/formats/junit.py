"""Writes a test case for each finding and problem. Those that fail the run are failures."""

from collections import Counter

from stipula.render.junit_writer import JunitCase, junit_xml
from stipula.render.notices import Notice, notices
from stipula.render.view import ReportView


def write(view: ReportView) -> str:
    name = f"stipula {view.command}"
    # Many CI systems fail a file that holds no test, so every suite has one that says what ran.
    suites = {contract: [JunitCase(f"Baseline: {old}")] for contract, old in view.baselines}
    if not suites:
        suites[name] = [JunitCase(f"{view.command} ran", details=view.headline)]

    repeats: Counter[str] = Counter()
    for notice in notices(view):
        repeats[notice.title] += 1
        suite = suites.setdefault(notice.entry.get("contract") or name, [])
        suite.append(_make_case(notice, repeats[notice.title]))
    return junit_xml(name, suites)


def _make_case(notice: Notice, occurrence: int) -> JunitCase:
    name = notice.title
    if occurrence > 1:
        # GitLab shows only one of the cases that share a name.
        name = f"{name} ({occurrence})"
    return JunitCase(
        name=name,
        outcome="failure" if notice.level == "error" else "passed",
        message=notice.lines[0],
        details="\n".join(notice.lines),
        file=notice.entry.get("file"),
        line=notice.entry.get("line"),
    )
