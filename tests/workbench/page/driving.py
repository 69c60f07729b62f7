"""Finds things on the workbench's page as a user would, and does the steps that many tests need."""

import re
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect

SHOP_SCRIPT = str(Path(__file__).with_name("shop_server.py"))


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def link(place, name):
    return place.get_by_role("link", name=name, exact=True)


def field(place, name):
    return place.get_by_label(name, exact=True).and_(place.locator("input, select, textarea"))


def dialog(page):
    return page.get_by_role("dialog")


def result(page):
    return page.get_by_role("region", name="Result")


def open_view(page, user, view, **parts):
    query = urlencode({"workspace": user.workspace_id, **parts})
    page.goto(str(user.http.base_url.join(f"/#/{view}?{query}")))


def open_server(page, user, configuration):
    """Add a server through the API, show its tools, and give its path."""
    server = user.add_server(configuration, autoConnect=True)
    open_view(page, user, "tools", server=server.partition("/")[2])
    return server


def at_url(url):
    return {"transport": "streamable_http", "endpoint": url}


def add_server(page, url, name="Shop"):
    button(page, "Add a server").click()
    field(page, "Name").fill(name)
    field(page, "Transport").select_option("Streamable HTTP")
    field(page, "URL").fill(url)
    button(page, "Add and connect").click()


def call(page, tool, **arguments):
    link(page, tool).click()
    expect(page.get_by_role("heading", name=tool, exact=True)).to_be_visible()
    for name, text in arguments.items():
        field(page, name).fill(text)
    button(page, "Call").click()


def expect_state(place, state):
    expect(place.get_by_role("status").filter(has_text=re.compile(f"^{state}$"))).to_be_visible()


def confirm(page, verb):
    """Press a dialog's main button, and wait until it has closed."""
    button(dialog(page), verb).click()
    expect(dialog(page)).to_have_count(0)


def confirm_run(page, verdict, *allowed_tools):
    expect(dialog(page)).to_contain_text("It starts or reaches")
    for tool in allowed_tools:
        dialog(page).get_by_role("checkbox", name=tool).check()
    before = page.url
    confirm(page, "Run")
    expect(page).not_to_have_url(before)
    expect_state(page, verdict)


def run_suite(page, name, verdict, *allowed_tools):
    link(page, "Tests").click()
    button(page, f"Run {name}").click()
    confirm_run(page, verdict, *allowed_tools)


def import_file(page, path):
    link(page, "Tests").click()
    page.locator("input[type=file]").set_input_files(path)
    confirm(page, "Import")
