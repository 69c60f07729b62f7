"""The main ways through the workbench's page, against a server on the official SDK."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect

from stipula.adapters.workbench import load_suite
from tests.adapters.workbench.suites import COMMAND, FAULTY
from tests.page_checks import PHONE, check_page
from tests.workbench.page.driving import (
    add_server,
    at_url,
    button,
    call,
    dialog,
    expect_state,
    field,
    import_file,
    link,
    open_server,
    result,
    run_suite,
)
from tests.workbench.page.shop_server import HTML

BEYOND_A_FLOAT = 2**53 + 1
TRANSPARENT = "rgba(0, 0, 0, 0)"

pytestmark = pytest.mark.slow


def test_from_a_new_server_to_two_runs_compared_on_a_phone(page, shop):
    url, folder = shop
    (folder / "tea").write_text("250")
    page.set_viewport_size(PHONE)
    assert "token" not in page.url
    add_server(page, url)
    call(page, "price", sku="tea")
    expect_state(result(page), "succeeded")
    expect(result(page)).to_contain_text('"result": 250')
    expect(page.get_by_role("log", name="Messages").locator("summary")).to_contain_text(
        ["request", "response"]
    )
    check_page(page)

    button(page, "Save as test case").click()
    field(page, "Add to suite").select_option("A new suite…")
    field(page, "Suite name").fill("Prices")
    check_page(page)
    button(page, "Save").click()
    expect(result(page)).to_contain_text("Saved as price.")
    run_suite(page, "Prices", "passed")
    (folder / "tea").write_text("300")
    run_suite(page, "Prices", "failed")
    expect(page.locator(".sides pre")).to_contain_text(["250", "300"])
    check_page(page)

    link(page, "Runs").click()
    expect(page.get_by_role("checkbox")).to_have_count(2)
    for box in page.get_by_role("checkbox").all():
        box.check()
    check_page(page)
    button(page, "Compare").click()
    expect_state(page, "1 regressed")
    expect(page.locator(".pair dt")).to_contain_text(["Sent", "Sent", "Expected", "Received"])
    expect(page.locator(".pair pre")).to_contain_text(["tea", "250", "300"])
    expect(link(page, "See the call and its messages")).to_have_count(2)
    check_page(page)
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
    page.emulate_media(color_scheme="dark")
    check_page(page)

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
    expect(page.get_by_role("log", name="Messages")).to_contain_text("notifications/progress")
    expect(result(page)).to_contain_text("Halfway there")
    expect_state(result(page), "running")
    button(page, "Cancel the call").click()
    expect_state(result(page), "cancelled")
    link(page, "Calls").click()
    expect(link(page, "Calls")).not_to_have_css("border-bottom-color", TRANSPARENT)
    expect(link(page, "Tools")).to_have_css("border-bottom-color", TRANSPARENT)
    expect(page.get_by_role("navigation", name="Calls")).to_contain_text("cancelled")
    check_page(page)


def test_a_tool_with_effects_is_called_only_after_a_yes(page, shop):
    url, folder = shop
    add_server(page, url)
    call(page, "restock", sku="refused")
    expect(dialog(page)).to_contain_text('"sku": "refused"')
    check_page(page)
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
    button(page, "Ping").click()
    expect(page.locator("main")).to_contain_text("The server answered in")
    expect_only_text()
    check_page(page)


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
    import_file(page, tmp_path / "suite.json")
    with page.expect_download() as saved:
        button(page, "Export Prices").click()
    saved.value.save_as(tmp_path / "exported.json")
    (exported,) = load_suite(tmp_path / "exported.json").test_cases
    assert (exported.id, exported.arguments) == ("echoes", {"text": "é"})
    run_suite(page, "Prices", "passed")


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
    button(page, "Dark mode").click()
    page.emulate_media(color_scheme="light")
    assert not is_dark()


def test_the_form_sends_empty_values_and_line_breaks(page, shop):
    add_server(page, shop[0])
    link(page, "label").click()
    field(page, "text is empty").check()
    field(page, "tags is empty").check()
    button(page, "Call").click()
    expect(result(page)).to_contain_text(re.compile(r'"text": "",\s+"tags": \[\]'))
    field(page, "text").press_sequentially("one\ntwo")
    expect(page.locator("form")).to_contain_text("no longer the arguments of the call shown")
    field(page, "text").press("Control+Enter")
    expect(result(page)).to_contain_text(r'"text": "one\ntwo"')
    link(page, "Calls").click()
    expect(page.get_by_role("navigation", name="Calls").get_by_role("link")).to_have_count(2)


def test_a_form_stays_with_its_own_call_through_back_and_other_tabs(page, shop):
    add_server(page, shop[0])
    for text in ("first", "second"):
        call(page, "label", text=text)
        expect(result(page)).to_contain_text(text)
    field(page, "text").fill("third")
    page.go_back()
    expect(result(page)).to_contain_text("first")
    expect(field(page, "text")).to_have_value("first")
    page.go_forward()
    expect(result(page)).to_contain_text("second")
    expect(field(page, "text")).to_have_value("third")

    link(page, "quote").click()
    field(page, "customer").fill("12e")
    call(page, "wait")
    expect_state(result(page), "running")
    for name in ("Messages", "Tools"):
        link(page, name).click()
    expect_state(result(page), "running")
    link(page, "quote").click()
    expect(field(page, "customer")).to_have_value("12e")
    page.reload()
    link(page, "wait").click()
    button(page, "Cancel the call").click()
    expect_state(result(page), "cancelled")


def test_a_placeholder_is_never_sent_in_place_of_its_secret(page, user, shop):
    server = open_server(page, user, at_url(shop[0]))
    call(page, "log_in", password="let me in!!")
    expect(result(page)).to_contain_text('"access_token": "<masked>"')
    button(page, "Show masked values").click()
    expect(result(page)).to_contain_text("issued-11-")
    page.reload()
    expect(field(page, "password")).to_have_value("let me in!!")
    button(page, "Save as test case").click()
    button(page, "Save").click()
    expect(field(dialog(page), "Arguments")).to_have_attribute("aria-invalid", "true")

    # Nothing remembers the real arguments of a run's calls.
    user.run(user.add_suite(user.add_case(server, "log_in", arguments={"password": "as typed"})))
    button(page, "Cancel").click()
    link(page, "Calls").click()
    page.get_by_role("navigation", name="Calls").get_by_role("link").first.click()
    link(page, "Edit and call again").click()
    button(page, "Call").click()
    expect(page.get_by_role("alert")).to_contain_text("<masked> stands for a secret")
    assert len(user.get(f"{server}/call-outlines")["calls"]) == 2
