import sys
from contextlib import closing

import pytest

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
def signed_in_browser(browser, service):
    with browser.new_context() as context:
        context.request.get(service.sign_in_url)
        yield context


@pytest.fixture
def page(signed_in_browser, service, user):
    """It must raise no error, break no policy and ask nobody else for anything."""
    faults = []

    def watch_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    with signed_in_browser.new_page() as page:
        page.on("pageerror", faults.append)
        page.on("console", watch_console)
        page.on("request", lambda x: x.url.startswith(service.origin) or faults.append(x.url))
        open_view(page, user, "servers")
        yield page
    assert not faults
