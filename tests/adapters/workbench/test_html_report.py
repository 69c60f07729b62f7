"""The HTML report of a run, in a browser."""

import re

import pytest

from stipula.adapters.workbench import render_run
from tests.adapters.workbench.suites import case, run, suite
from tests.page_checks import check_page

pytestmark = pytest.mark.slow

SAME_START = "x" * 3000
TRACEBACK = "Traceback: the refusal's own"


def expecting(kind, expected):
    return {"kind": kind, "path": "/structuredContent/value", "expected": expected}


def hanging(**arguments):
    return case("sleep", arguments={"seconds": 5, **arguments}, timeoutMs=400)


@pytest.fixture(scope="module")
def reports():
    """They are made before the browser starts, beside which no event loop can run."""
    text = {"value": SAME_START + " blue"}
    items = {"value": [{"text": SAME_START + " blue"}, {"text": "more"}]}
    wanted = [{"text": SAME_START + " green"}]
    differing = suite(
        case("echo", expecting("exact", SAME_START + " green"), arguments=text, name="A colour"),
        case("echo", expecting("exact", wanted), arguments=items, id="long_" * 20),
        case("echo", expecting("partial", wanted), arguments=items, name="Name" * 40),
        case("refuse", arguments={"city": "<b>Oslo</b>"}, name="An unknown city"),
        name="Title" * 30,
    )
    refusal = case("refuse", arguments={"log": TRACEBACK})
    runs = {
        "differing": run(differing),
        "alone": run(suite(hanging(log="waiting for the lock"))),
        "after a failure": run(suite(refusal, hanging())),
        "beside a failure": run(suite(refusal, hanging()), concurrency=2),
    }
    return {name: render_run(finished, "html") for name, finished in runs.items()}


@pytest.fixture
def show(reports, browser):
    with browser.new_page() as page:

        def show(name):
            page.set_content(reports[name])
            return page

        yield show


def test_a_case_has_its_name_tool_and_arguments(show):
    card = show("differing").inner_text("#case-4")
    assert "An unknown city" in card
    assert "refuse on server" in card
    assert '{"city": "<b>Oslo</b>"}' in card


@pytest.mark.parametrize("number", [1, 2, 3])
def test_long_values_are_shown_where_they_differ(show, number):
    card = show("differing").inner_text(f"#case-{number}")
    assert 'x green" was expected' in card
    assert 'x blue" came' in card


def test_long_values_are_not_cut_before_they_differ(show):
    card = show("differing").inner_text("#case-1")
    assert re.search(r'expected: …x+ green"\n  actual:   …x+ blue"', card)


def test_a_call_that_timed_out_alone_shows_what_the_server_wrote(show):
    assert "| waiting for the lock" in show("alone").inner_text("#case-1")


@pytest.mark.parametrize("name", ["after a failure", "beside a failure"])
def test_a_call_that_timed_out_shows_no_traceback_of_another(show, name):
    card = show(name).inner_text("#case-2")
    assert "timeout" in card
    assert TRACEBACK not in card


def test_it_is_accessible_and_fits_a_phone(show):
    check_page(show("differing"))
