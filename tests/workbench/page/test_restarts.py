"""What the page shows after an upgrade, and after its service was killed."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.page_checks import check_page
from tests.workbench.old_stores import restore
from tests.workbench.page.driving import expect_state, link, open_view, result
from tests.workbench.running import User, as_process, in_thread, key

pytestmark = pytest.mark.slow


@pytest.fixture
def page(browser):
    """It has no cookie."""
    with browser.new_page() as page:
        yield page


def test_work_whose_cookie_was_lost_before_the_upgrade_is_found_again(page, repository, tmp_path):
    store = f"sqlite:///{tmp_path}/store.sqlite3"
    restore(repository, store)
    with in_thread(store, tmp_path) as service:
        page.goto(service.sign_in_url)
        page.get_by_role("link", name="Workspace:").click()
        expect(link(page, "Default (2)")).to_be_visible()
        page.get_by_role("row", name="Orphaned").get_by_role("link").click()
        link(page, "Runs").click()
        link(page, "All").click()
        expect_state(page, "passed")
        page.locator(".outcomes summary").click()
        link(page, "See the call and its messages").click()
        expect_state(result(page), "succeeded")
        page.emulate_media(color_scheme="dark")
        check_page(page)


def test_cases_that_a_kill_left_unsent_have_not_regressed(page, tmp_path, logging_server, calls):
    store = f"sqlite:///{tmp_path}/store.sqlite3"
    settings = {"STIPULA_STORE": store, "ACME_LOG": str(calls.path)}
    with as_process(tmp_path, "--allow-secret", "ACME_LOG", **settings) as doomed:
        user = User(doomed)
        server = user.add_server(logging_server)
        cases = [
            user.add_case(server, tool, arguments={"seconds": 0})
            for tool in ("sleep", "echo", "echo")
        ]
        suite = user.add_suite(*cases)
        user.run(suite)
        user.send("PATCH", f"test-cases/{cases[0]['id']}", {"toolName": "freeze"})
        killed = user.post(f"{suite}/run", {"idempotencyKey": key()})["run"]
        calls.wait_for("freeze")
    with in_thread(store, tmp_path) as service, closing(User(service, same_as=user)) as again:
        page.goto(service.sign_in_url)
        open_view(page, again, "run", run=killed["id"])
        expect_state(page, "failed")
        link(page, "Compare with previous").click()
        expect_state(page, "3 not compared")
