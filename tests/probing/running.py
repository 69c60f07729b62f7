"""Probing an application, and reading the run."""

import asyncio
from contextlib import contextmanager

from stipula.adapters.workbench import ProbeTarget, Workbench, load_suite, render_run, run_probe
from stipula.adapters.workbench.engine import new_request
from stipula.probing.application import serve_application
from tests.probing.shop import TOKEN

SIGNED_IN = {"Authorization": f"Bearer {TOKEN}"}


def probe(server, contract=None, *, confirm=True, headers=None, timeout=None, **options):
    target = ProbeTarget(server, contract, headers or {}, timeout)
    request = new_request(acknowledgement="yes" if confirm else None)
    return asyncio.run(run_probe(target, request, **options))


def faults_of(run):
    """Each fault's operation and kind."""
    failed = [result for result in run.results if "fault" in result.test_case.tags]
    return sorted((result.test_case.tool_name, result.error.code) for result in failed)


def coverage_of(run):
    return run.results[-1].assertions[0].actual


def run_pasted_cases(run, folder):
    """Run the suite that the report offers, and give each case's status."""
    text = render_run(run)
    file = folder / "pasted.yaml"
    file.write_text(text[text.index("servers:") :].split("\n\n")[0], encoding="utf-8")
    again = asyncio.run(Workbench().run(load_suite(file), new_request(acknowledgement="yes")))
    return [result.status for result in again.results]


@contextmanager
def served(app):
    with serve_application(app, "app") as running:
        yield running.url
