"""The workbench's page in a real browser, against a server on the official SDK."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from stipula.adapters.workbench import load_suite
from tests.adapters.workbench.suites import COMMAND, FAULTY
from tests.published_servers import listening
from tests.workbench.page.shop_server import HTML

BEYOND_A_FLOAT = 2**53 + 1
TRANSPARENT = "rgba(0, 0, 0, 0)"
PHONE = {"width": 360, "height": 740}

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Its URL and its folder. One process serves all the tests."""
    folder = tmp_path_factory.mktemp("shop")
    with listening([sys.executable, Path(__file__).with_name("shop_server.py"), folder]) as origin:
        yield f"{origin}/mcp", folder


@pytest.fixture
def page(browser, service):
    """Signed in. It must raise no error, break no policy and ask nobody else for anything."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda x: "Content Security" in x.text and faults.append(x.text))
        page.on("request", lambda x: x.url.startswith(service.origin) or faults.append(x.url))
        page.goto(service.sign_in_url)
        yield page
    assert not faults


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def link(place, name):
    return place.get_by_role("link", name=name, exact=True)


def field(place, name):
    return place.get_by_label(name, exact=True).and_(place.locator("input, select, textarea"))


def result(page):
    return page.get_by_role("region", name="Result")


def add_server(page, url, name="Shop"):
    button(page, "Add a server").click()
    field(page, "Name").fill(name)
    field(page, "Transport").select_option("Streamable HTTP")
    field(page, "URL").fill(url)
    button(page, "Add and connect").click()


def call(page, tool, **arguments):
    link(page, tool).click()
    for name, text in arguments.items():
        field(page, name).fill(text)
    button(page, "Call").click()


def expect_state(place, state):
    expect(place.get_by_role("status").filter(has_text=re.compile(f"^{state}$"))).to_be_visible()


def run_suite(page, verdict):
    link(page, "Tests").click()
    button(page, "Run Prices").click()
    button(page.get_by_role("dialog"), "Run").click()
    expect_state(page, verdict)


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_a_new_server_to_two_runs_compared_on_a_phone(page, shop):
    url, folder = shop
    (folder / "tea").write_text("250")
    page.set_viewport_size(PHONE)
    assert "token" not in page.url
    add_server(page, url)
    call(page, "price", sku="tea")
    expect_state(result(page), "succeeded")
    expect(result(page)).to_contain_text('"result": 250')
    expect(page.get_by_role("log").locator("summary")).to_contain_text(["request", "response"])
    assert fits_the_screen(page)

    button(page, "Save as test case").click()
    field(page, "Add to suite").select_option("A new suite…")
    field(page, "Suite name").fill("Prices")
    button(page, "Save").click()
    expect(result(page)).to_contain_text("Saved as price.")
    run_suite(page, "passed")
    (folder / "tea").write_text("300")
    run_suite(page, "failed")
    expect(page.locator(".sides pre")).to_contain_text(["250", "300"])
    assert fits_the_screen(page)

    link(page, "Runs").click()
    expect(page.get_by_role("checkbox")).to_have_count(2)
    for box in page.get_by_role("checkbox").all():
        box.check()
    assert fits_the_screen(page)
    button(page, "Compare").click()
    expect_state(page, "1 regressed")
    assert fits_the_screen(page)
    link(page, "Swap").click()
    expect_state(page, "1 improved")


def test_the_form_gives_what_was_entered_and_points_at_what_is_wrong(page, shop):
    add_server(page, shop[0])
    link(page, "quote").click()
    button(page, "Add to lines").click()
    field(page, "sku").fill("tea")
    field(page, "count").fill("10")
    field(page, "Kind of payment").select_option("Card")
    field(page, "last4").fill("1234")
    field(page, "size").select_option("large")
    field(page, "customer").fill(str(BEYOND_A_FLOAT))
    field(page, "is_gift").select_option("true")
    field(page, "note is null").check()
    button(page, "Add labels").click()
    button(page, "Add to labels").click()
    field(page, "Name of entry 1 of labels").fill("__proto__")
    field(page, "__proto__").fill("0.5")
    button(page, "Call").click()
    expect(page.get_by_role("alert")).to_contain_text("/lines/0/count")
    expect(field(page, "count")).to_be_focused()
    expect(field(page, "count")).to_have_attribute("aria-invalid", "true")

    field(page, "count").fill("2")
    button(page, "Call").click()
    expect_state(result(page), "succeeded")
    entered = {
        "lines": [{"sku": "tea", "count": 2}],
        "payment": {"kind": "card", "last4": "1234"},
        "size": "large",
        "customer": BEYOND_A_FLOAT,
        "is_gift": True,
        "note": None,
        "labels": {"__proto__": 0.5},
    }
    assert json.loads(result(page).locator("h3 + pre").inner_text()) == entered
    page.reload()
    expect(field(page, "last4")).to_have_value("1234")
    button(page, "JSON").click()
    assert json.loads(field(page, "Arguments").input_value()) == entered


def test_messages_show_while_a_call_runs_and_it_can_be_cancelled(page, shop):
    add_server(page, shop[0])
    call(page, "wait")
    expect(page.get_by_role("log")).to_contain_text("notifications/progress")
    expect(result(page)).to_contain_text("Halfway there")
    expect_state(result(page), "running")
    button(page, "Cancel the call").click()
    expect_state(result(page), "cancelled")
    link(page, "Calls").click()
    expect(link(page, "Calls")).not_to_have_css("border-bottom-color", TRANSPARENT)
    expect(link(page, "Tools")).to_have_css("border-bottom-color", TRANSPARENT)
    expect(page.get_by_role("navigation", name="Calls")).to_contain_text("cancelled")


def test_a_tool_with_effects_is_called_only_after_a_yes(page, shop):
    url, folder = shop
    add_server(page, url)
    call(page, "restock", sku="refused")
    button(page, "Cancel").click()
    call(page, "restock", sku="agreed")
    button(page, "Call it").click()
    expect_state(result(page), "succeeded")
    assert [(folder / name).exists() for name in ("refused", "agreed")] == [False, True]


def test_a_server_s_text_stays_text(page, shop):
    def expect_only_text():
        expect(page.locator("main")).to_contain_text(HTML)
        assert page.locator("main img, main b, main script").count() == 0
        assert page.evaluate("window.ran") is None

    add_server(page, shop[0], name=HTML[:40])
    link(page, "shout").click()
    field(page, "choice").select_option(label=HTML)
    button(page, "Call").click()
    expect(result(page)).to_contain_text(HTML)
    expect_only_text()
    link(page, "About").click()
    expect_only_text()


def test_a_command_is_added_and_called_by_keyboard_alone(page):
    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(40):
            if target.evaluate("element => element === document.activeElement"):
                assert target.evaluate("x => getComputedStyle(x).outlineStyle") != "none"
                return page.keyboard
            page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {target}")

    tab_to(button(page, "Add a server")).press("Enter")
    tab_to(field(page, "Name")).type("Faulty")
    tab_to(field(page, "Command")).insert_text(shlex.join(COMMAND))
    page.keyboard.press("Enter")
    tab_to(field(page, "Filter tools")).type("lax\n")
    expect(page.get_by_role("heading", name="lax")).to_be_focused()
    tab_to(field(page, "count")).type("3\n")
    expect(result(page)).to_contain_text("anything goes")
    tab_to(button(page, "Save as test case")).press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(button(page, "Save as test case")).to_be_focused()


def test_a_suite_file_goes_in_runs_and_comes_out(page, tmp_path):
    case = {"id": "echoes", "serverId": "faulty", "toolName": "echo", "arguments": {"text": "é"}}
    suite = {"name": "Prices", "servers": {"faulty": FAULTY}, "testCases": [case]}
    (tmp_path / "bad.json").write_text("{")
    (tmp_path / "suite.json").write_text(json.dumps(suite), encoding="utf-8-sig")
    link(page, "Tests").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "bad.json")
    expect(page.get_by_role("alert")).to_contain_text("bad.json")
    page.locator("input[type=file]").set_input_files(tmp_path / "suite.json")
    with page.expect_download() as saved:
        button(page, "Export Prices").click()
    saved.value.save_as(tmp_path / "exported.json")
    (exported,) = load_suite(tmp_path / "exported.json").test_cases
    assert (exported.id, exported.arguments) == ("echoes", {"text": "é"})
    run_suite(page, "passed")


def test_the_page_follows_dark_mode_until_the_user_chooses(page):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) < 3 * 128

    expect(button(page, "Dark mode")).to_be_visible()
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    button(page, "Dark mode").click()
    page.reload()
    expect(button(page, "Dark mode")).to_have_attribute("aria-pressed", "false")
    assert not is_dark()


def test_without_the_token_the_page_only_says_how_to_get_in(page, service):
    page.context.clear_cookies()
    page.goto(service.origin)
    expect(page.get_by_role("alert")).to_contain_text("Open the URL")
    expect(button(page, "Add a server")).to_have_count(0)
