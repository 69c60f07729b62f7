"""The whole probe, on a shop with planted faults and on its sound twin."""

import asyncio
import copy
import os
import shutil
import subprocess

import pytest

from stipula.adapters.workbench import (
    Workbench,
    compare_runs,
    has_failed,
    load_run,
    load_suite,
    render_run,
    save_run,
)
from stipula.adapters.workbench.engine import new_request
from stipula.adapters.workbench.reports import FORMATS
from tests.page_checks import check_page
from tests.probing.running import SIGNED_IN, coverage_of, faults_of, probe, served
from tests.probing.shop import FAULTS, TOKEN, make_shop


@pytest.fixture(scope="module")
def faulty_run():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOP_TOKEN", TOKEN)
        return probe(make_shop(FAULTS), headers={"Authorization": "Bearer ${SHOP_TOKEN}"})


def fault_named(run, name):
    return next(
        result
        for result in run.results
        if result.status == "failed"
        and (result.test_case.tool_name, result.error.code) == FAULTS[name]
    )


def test_each_planted_fault_is_reported_once_and_nothing_else(faulty_run):
    assert faults_of(faulty_run) == sorted(FAULTS.values())


def test_a_fault_comes_with_its_smallest_request(faulty_run):
    pair = fault_named(faulty_run, "yen on sale").test_case.arguments["request"]["body"]
    assert pair.keys() == {"name", "price", "currency", "on_sale"}
    request = fault_named(faulty_run, "sorting by rating").test_case.arguments["request"]
    assert request == {"method": "GET", "path": "/products?sort=rating"}


def test_the_report_says_what_was_reached(faulty_run):
    text = render_run(faulty_run)
    assert "35 of 36 operations (97%) were reached with success" in text
    assert "Never reached with success: DELETE /notes" in text


def test_no_format_shows_the_token(faulty_run):
    assert not [name for name in FORMATS if TOKEN in render_run(faulty_run, name)]


def test_a_saved_probe_is_a_baseline(faulty_run, tmp_path):
    save_run(tmp_path / "run.json", faulty_run)
    saved = load_run(tmp_path / "run.json")
    assert render_run(saved) == render_run(faulty_run)
    assert not has_failed(faulty_run, compare_runs(saved, faulty_run))


@pytest.mark.parametrize(("twin", "status"), [("faulty", "failed"), ("sound", "passed")])
def test_pasted_cases_fail_until_the_faults_are_mended(faulty_run, tmp_path, twin, status):
    text = render_run(faulty_run)
    pasted = text[text.index("servers:") :].split("\n\n")[0]
    file = tmp_path / "suite.yaml"
    file.write_text(pasted.replace("MODULE:NAME", f"tests.probing.shop:{twin}"), encoding="utf-8")
    run = asyncio.run(Workbench().run(load_suite(file), new_request(acknowledgement="yes")))
    assert [result.status for result in run.results] == [status] * len(FAULTS), render_run(run)


@pytest.mark.slow
def test_each_curl_line_shows_its_fault(faulty_run):
    if not (shutil.which("curl") and shutil.which("jq")):
        pytest.skip("curl or jq is not on PATH")
    with served(make_shop(FAULTS)) as url:
        for name in FAULTS:
            details = fault_named(faulty_run, name).error.details
            script = "\n".join(details["curl"]).replace("http://127.0.0.1:8000", url)
            done = subprocess.run(["bash", "-c", script], capture_output=True, env=os.environ)
            assert done.stdout.startswith(b"HTTP/1.1 %d" % details["response"]["status"]), script


@pytest.mark.slow
def test_a_sound_shop_raises_no_alarm_and_is_left_as_it_was():
    shop = make_shop()
    before = copy.deepcopy(shop.state.tables)
    run = probe(shop, headers=SIGNED_IN)
    assert not has_failed(run), render_run(run)
    assert (shop.state.tables, coverage_of(run)["leftBehind"]) == (before, {})


def test_without_confirm_only_safe_methods_are_sent_and_the_seed_fixes_them():
    def requests(seed):
        shop = make_shop()
        with served(shop) as url:
            run = probe(url, confirm=False, seed=seed, cases=["GET /search", "POST /notes"])
        assert coverage_of(run)["unreached"] == {"POST /notes": "POST is sent only with --confirm"}
        return shop.state.requests

    first = requests(1)
    assert {method for method, _ in first} == {"GET"}
    assert first == requests(1) != requests(2)


def test_a_cancelled_probe_deletes_what_it_has_made():
    shop = make_shop()
    before = copy.deepcopy(shop.state.tables)
    cancel = asyncio.Event()

    def cancel_soon(done, total):
        assert shop.state.tables != before
        cancel.set()

    run = probe(shop, headers=SIGNED_IN, cancel=cancel, on_progress=cancel_soon)
    assert (run.status, shop.state.tables) == ("cancelled", before)


@pytest.mark.slow
def test_the_html_report_is_accessible_and_fits_a_phone(faulty_run, browser):
    page = browser.new_page()
    page.set_content(render_run(faulty_run, "html"))
    assert "products?sort=rating" in page.inner_text("main")
    check_page(page)
