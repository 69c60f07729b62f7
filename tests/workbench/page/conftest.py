import sys
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.published_servers import listening
from tests.workbench.page.driving import SHOP_SCRIPT, open_view
from tests.workbench.running import User


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Its URL and its folder. One process serves all the tests."""
    folder = tmp_path_factory.mktemp("shop")
    with listening([sys.executable, SHOP_SCRIPT, folder]) as origin:
        yield f"{origin}/mcp", folder


@pytest.fixture
def user(service):
    """Sets up, and looks at, the workspace that the page has open."""
    with closing(User(service)) as signed_in:
        yield signed_in


@pytest.fixture(scope="module")
def watched_tab(browser, service):
    """A signed-in tab and its faults. Tests share it, since a new one costs more than most do."""
    faults = []

    def watch_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    with browser.new_context(reduced_motion="reduce") as context:  # Spinners cost time.
        context.request.get(service.sign_in_url)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", watch_console)
        page.on("request", lambda x: x.url.startswith(service.origin) or faults.append(x.url))
        yield page, faults


@pytest.fixture
def page(watched_tab, user):
    """It must raise no error, break no policy and ask nobody else for anything."""
    page, faults = watched_tab
    faults.clear()
    page.unroute_all()
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")
    open_view(page, user, "servers")
    expect(page.locator(f"main a[href*='{user.workspace_id}']")).to_have_text("import it")
    yield page
    assert not faults
