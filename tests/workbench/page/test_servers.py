"""Getting in, adding servers, and looking into them."""

import json
import re
import shlex
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.adapters.workbench.suites import COMMAND, FAULTY
from tests.connections.oauth.authority import Authority
from tests.page_checks import check_page
from tests.published_servers import everything_server, listening
from tests.workbench.page.driving import (
    SHOP_SCRIPT,
    add_server,
    at_url,
    button,
    call,
    confirm,
    dialog,
    expect_state,
    field,
    link,
    open_server,
    open_view,
    result,
)
from tests.workbench.running import CONSENT, eventually

pytestmark = pytest.mark.slow

# Built from parts, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "Zq81aB3dE5fG7hJ9kL2mN4pQ6rS8tU0vW1xY"


def as_command(words):
    return {"transport": "stdio", "command": words[0], "arguments": words[1:]}


def dump_store(folder):
    with closing(sqlite3.connect(folder / "store.sqlite3")) as store:
        return "\n".join(store.iterdump())


def test_another_browser_has_the_same_work_and_an_old_url_is_explained(browser, service, user):
    user.add_server(name="Yesterday's")
    user.send("PUT", "preferences", {})
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{service.origin}/?token=of-yesterday")
        expect(page.get_by_role("alert")).to_contain_text("Open the URL")
        expect(button(page, "Add a server")).to_have_count(0)
        check_page(page)
        for url in (service.sign_in_url, f"{service.origin}/?token=of-yesterday"):
            page.goto(url)
            expect(link(page, "Yesterday's")).to_be_visible()
            assert "token" not in page.url
        page.get_by_role("link", name="Workspace:").click()
        expect(page.get_by_role("table")).to_contain_text("Yesterday's")
        check_page(page)


def test_a_command_is_split_as_a_shell_would_split_it(page, user):
    button(page, "Add a server").click()
    field(page, "Name").fill("  ")
    field(page, "Command").fill("serve | tee log")
    button(page, "Add and connect").click()
    expect(field(page, "Command")).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_role("alert")).to_contain_text("| needs a shell")

    field(page, "Command").fill('DEBUG=1 ./absent "{\\"a\\": 1}" my\\ dir \\\n ~/x $HOME \'$HOME\'')
    words = ['{"a": 1}', "my dir", f"{Path.home()}/x", str(Path.home()), "$HOME"]
    expect(page.locator(".word")).to_have_text(["DEBUG=1", "./absent", *words])
    button(page, "Add and connect").click()
    expect(field(page, "Name")).to_have_attribute("aria-invalid", "true")
    field(page, "Name").fill("Absent")
    confirm(page, "Add and connect")
    expect(page.get_by_role("alert")).to_contain_text("could not be started")
    check_page(page)

    button(page, "Edit").click()
    button(page, "Add secret variable").click()
    field(page, "Server's variable").fill("API_KEY")
    field(page, "Secret's name").fill(TOKEN)
    button(page, "Save").click()
    expect(dialog(page).get_by_role("alert")).to_contain_text("no secret of that name")
    expect(page.locator("body")).not_to_contain_text(TOKEN)
    check_page(page)
    button(page.get_by_role("group", name="secret variable 1"), "Remove").click()
    confirm(page, "Save")
    [server] = user.get("servers")["servers"]
    assert server["configuration"] == as_command(["./absent", *words]) | {
        "variables": {"DEBUG": "1"}
    }


def test_plain_headers_stay_plain_and_a_typed_secret_is_not_stored(page, service_folder):
    with listening(COMMAND) as url:
        button(page, "Add a server").click()
        field(page, "Name").fill("Remote")
        field(page, "Transport").select_option("Streamable HTTP")
        field(page, "URL").fill(url)
        button(page, "Add header").click()
        field(page, "Header").fill("X-Debug")
        field(page, "Value").fill("1")
        button(page, "Add secret header").click()
        button(page, "Add and connect").click()
        expect(field(page, "Secret's value")).to_be_focused()
        check_page(page)
        field(page, "Secret's value").fill("typed-Zq81-secret")
        confirm(page, "Add and connect")
        call(page, "headers")
        expect(result(page)).to_contain_text('"x-debug": "1"')
        expect(result(page)).to_contain_text('"authorization": "<')
    assert "typed-Zq81" not in dump_store(service_folder)


def test_cancel_while_a_server_is_added_leaves_none_and_starts_none(page, user, tmp_path):
    held = []
    page.route(
        "**/servers", lambda x: held.append(x) if x.request.method == "POST" else x.fallback()
    )
    button(page, "Add a server").click()
    field(page, "Name").fill("Regretted")
    field(page, "Command").fill(shlex.join(["touch", str(tmp_path / "started")]))
    with page.expect_request(lambda x: x.method == "POST" and x.url.endswith("/servers")):
        button(page, "Add and connect").click()
    button(page, "Cancel").click()
    with page.expect_response(lambda reply: reply.request.method == "DELETE"):
        held[0].fallback()
    assert (user.get("servers")["servers"], list(tmp_path.iterdir())) == ([], [])


def test_a_secret_s_new_value_reaches_its_server_and_no_other(page, user, tmp_path):
    def enter_key(value, verb):
        field(page, "Secret's value").fill(value)
        confirm(page, verb)
        expect_state(page, "connected")

    for name in ("one", "two"):
        link(page, "Servers").click()
        button(page, "Add a server").click()
        field(page, "Name").fill(name)
        script = f"printenv API_KEY >> {tmp_path / name}; exec {shlex.join(COMMAND)}"
        field(page, "Command").fill(shlex.join(["sh", "-c", script]))
        button(page, "Add secret variable").click()
        field(page, "Server's variable").fill("API_KEY")
        enter_key(f"key-of-{name}", "Add and connect")
    button(page, "Edit").click()
    enter_key("a-newer-key", "Save")
    keys = {"one": ["key-of-one", "key-of-one"], "two": ["key-of-two", "a-newer-key"]}
    user.post(f"servers/{user.get('servers')['servers'][0]['id']}/reconnect")
    eventually(lambda: all((tmp_path / x).read_text().split() == keys[x] for x in keys))


def test_servers_come_from_a_client_s_file_without_its_credentials(page, user, service_folder):
    def read_file(**entries):
        path = service_folder / ".mcp.json"
        path.write_text(json.dumps({"mcpServers": entries}), encoding="utf-8-sig")
        link(page, "Servers").click()
        button(page, "Import from a client").click()
        button(page, ".mcp.json").click()
        check_page(page)
        button(page, "Read the file").click()

    faulty = {"command": COMMAND[0], "args": COMMAND[1:], "env": {"API_KEY": TOKEN, "DEBUG": "1"}}
    read_file(faulty=faulty, retired={"command": "./retired", "disabled": True})
    expect(field(page, "retired")).to_be_disabled()
    confirm(page, "Add")
    link(page, "faulty").click()
    button(page, "Connect").click()
    call(page, "leak")
    expect(result(page)).to_contain_text("${IMPORTED_FAULTY_")
    link(page, "echo").click()
    button(page, "JSON").click()
    field(page, "Arguments").fill('{"text": "1"}')
    button(page, "Call").click()
    expect(result(page)).to_contain_text('"text": "1"')
    assert TOKEN not in dump_store(service_folder)

    read_file(faulty=faulty | {"args": [*COMMAND[1:], "echo"]})
    expect(dialog(page)).to_contain_text("This changes the server of the same name")
    expect(field(page, "faulty")).not_to_be_checked()
    check_page(page)
    field(page, "faulty").check()
    confirm(page, "Add")
    [server] = user.get("servers")["servers"]
    assert server["configuration"]["arguments"][-1] == "echo"


def test_a_variable_s_value_is_shown_and_sent_again_as_it_is(page, user):
    server = open_server(page, user, FAULTY | {"variables": {"DATA_DIR": "/srv/data/of/the/shop"}})
    user.call(server, "echo", arguments={"text": "/srv/data/of/the/shop"})
    link(page, "Calls").click()
    page.get_by_role("navigation", name="Calls").get_by_role("link").click()
    expect(result(page)).to_contain_text('"text": "/srv/data/of/the/shop"')
    check_page(page)
    link(page, "Edit and call again").click()
    with page.expect_request("**/executions") as sent:
        button(page, "Call").click()
    assert sent.value.post_data_json["arguments"] == {"text": "/srv/data/of/the/shop"}


def test_a_call_carries_metadata_and_may_ask_for_a_task(page, user, tmp_path):
    source = Path(COMMAND[-1]).read_text(encoding="utf-8")
    script = tmp_path / "server.py"
    script.write_text(source.replace('"taskSupport": "required"', '"taskSupport": "optional"'))
    server = open_server(page, user, as_command([*COMMAND[:-1], str(script), "research"]))
    call(page, "research")
    expect(result(page)).to_contain_text("this tool needs a task")
    button(page, "JSON").click()
    field(page, "Arguments").fill('{"topic": "tea"}')
    field(page, "Run as a task").check()
    page.get_by_text("Metadata", exact=True).click()
    field(page, "_meta").fill("[]")
    button(page, "Call").click()
    expect(page.locator("form")).to_contain_text("_meta must be a JSON object")
    field(page, "_meta").fill(json.dumps({"tenant": "acme", "key": TOKEN}))
    button(page, "Call").click()
    expect(result(page)).to_contain_text("all about tea")
    check_page(page)
    [request] = user.get(f"{server}/messages", text="tenant")["events"]
    assert request["payload"]["params"]["_meta"]["tenant"] == "acme"
    assert TOKEN not in json.dumps([request, user.get(f"{server}/executions")])


def test_a_server_that_needs_oauth_is_signed_in_to_and_out_of(page, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with Authority().running() as authority:
        add_server(page, authority.guard()[0])
        expect_state(page, "failed")
        button(page, "Sign in").click()
        page.get_by_text("Use a client that I have registered").click()
        check_page(page)
        confirm(page, "Continue")
        with page.expect_popup() as opened:
            link(page, "Open the sign-in page").click()
        expect(link(page, "whoami")).to_be_visible()
        opened.value.close()
        button(page, "Sign out").click()
        expect(button(page, "Sign in")).to_be_visible()
        button(page, "Connect").click()
        expect_state(page, "failed")


def test_lint_problems_changes_and_a_probe_stand_beside_a_server(page, user, tmp_path):
    script = tmp_path / "server.py"

    def offer(*tools):
        line = shlex.join([*COMMAND, *tools])
        script.write_text(f"exec {line}")

    offer("lax", "echo", "write")
    server = open_server(page, user, as_command(["sh", str(script)]))
    expect(page.get_by_role("link", name=re.compile("[1-9][0-9]* lint problems"))).to_be_visible()
    offer("lax", "write")
    button(page, "Reconnect").click()
    link(page, "Breaking changes").click()
    expect(page.get_by_role("list", name="Changes")).to_contain_text(re.compile("breaking echo"))
    expect(page.get_by_role("list", name="Lint problems")).to_contain_text("lax")
    check_page(page)
    button(page, "Reconnect").click()
    expect(link(page, "No changes")).to_be_visible()
    expect(page.get_by_role("list", name="Changes")).to_contain_text("echo")

    link(page, "Servers").click()
    expect(link(page, "No changes")).to_be_visible()
    check_page(page)
    button(page, "Probe Faulty").click()
    check_page(page)
    user.send("PATCH", server, {"description": "Edited in another tab"})
    button(dialog(page), "Probe").click()
    expect(dialog(page).get_by_role("alert")).to_contain_text("so nothing ran")
    page.reload()
    button(page, "Probe Faulty").click()
    confirm(page, "Probe")
    expect_state(page, "failed")
    expect(field(page, "Only failures")).to_be_checked()
    expect(page.locator(".outcomes")).to_contain_text("Refuses arguments where")
    field(page, "Only failures").uncheck()
    field(page, "Filter test cases").fill("write")
    expect(page.locator(".outcomes summary")).to_contain_text(["skipped"])


def test_resources_prompts_links_and_questions_of_a_stateless_server(page, user, shop):
    open_server(page, user, at_url(shop[0]))
    link(page, "ship").click()
    field(page, "Timeout in seconds").fill("5")
    button(page, "Call").click()
    question = page.get_by_role("region", name="Question")
    button(question, "Send the answer").click()
    expect(question).to_contain_text("Enter a value")
    check_page(page)
    field(question, "city").fill("Graz")
    button(question, "Send the answer").click()
    expect(result(page)).to_contain_text("Shipped to Graz")

    call(page, "grow", name="sprouted")
    expect(link(page, "sprouted")).to_be_visible()
    call(page, "show")
    expect(result(page).locator("img")).to_have_js_property("naturalWidth", 1)
    link(page, "Read tea").click()
    contents = page.get_by_role("region", name="Contents")
    expect(contents).to_contain_text("All about tea")
    link(page, "item").click()
    field(page, "sku").fill("red wine")
    button(page, "Read").click()
    expect(contents).to_contain_text("shop://items/red%20wine")
    check_page(page)
    link(page, "logo").click()
    expect(contents.locator("img")).to_have_js_property("naturalWidth", 1)

    link(page, "Prompts").click()
    link(page, "praise").click()
    field(page, "sku").fill("tea")
    button(page, "Get the prompt").click()
    expect(result(page)).to_contain_text("Praise our tea")
    check_page(page)

    link(page, "About").click()
    expect(page.locator(".facts")).to_contain_text("2026-07-28")
    button(page, "Edit").click()
    page.get_by_text("Roots and revision").click()
    field(page, "Protocol revision").select_option("2025-06-18")
    confirm(page, "Save")
    expect(page.locator(".facts")).to_contain_text("2025-06-18")


def test_tasks_sampling_roots_and_completions_of_server_everything(page, user):
    server = user.add_server(as_command(everything_server()), roots=["file:///srv/shop"])
    open_view(page, user, "tools", server=server.partition("/")[2])
    button(page, "Connect").click()
    question = page.get_by_role("region", name="Question")

    def call_with_consent(tool, **arguments):
        call(page, tool, **arguments)
        confirm(page, "Call it")

    call(page, "get-roots-list")
    expect(result(page)).to_contain_text("file:///srv/shop")
    has_root = {"id": "root", "kind": "pattern", "pattern": "file:///srv/shop"}
    saved = user.add_case(server, "get-roots-list", assertions=[has_root])
    assert user.run(f"test-cases/{saved['id']}")["summary"]["passed"] == 1
    call_with_consent("trigger-sampling-request", prompt="Name a tea")
    field(question, "Reply").fill("Sencha")
    check_page(page)
    button(question, "Send the reply").click()
    expect(result(page)).to_contain_text("Sencha")
    call_with_consent("trigger-elicitation-request")
    button(question, "Decline").click()
    expect(result(page)).to_contain_text("declined")
    call_with_consent("trigger-url-elicitation", url="http://127.0.0.1/pay")
    expect(link(question, "http://127.0.0.1/pay")).to_be_visible()
    button(question, "I opened it").click()
    expect(result(page)).to_contain_text('"action": "accept"')
    call_with_consent("simulate-research-query", topic="tea")
    expect(result(page)).to_contain_text("Task: ")
    expect(result(page)).to_contain_text("Research Report: tea")

    link(page, "Prompts").click()
    link(page, "completable-prompt").click()
    field(page, "department").fill("Eng")
    suggestions = page.locator("datalist").first.locator("option")
    expect(suggestions).to_have_count(1)
    expect(suggestions).to_have_attribute("value", "Engineering")

    def expect_request(method):
        return page.expect_response(lambda reply: method in (reply.request.post_data or ""))

    link(page, "Resources").click()
    link(page, "architecture.md").click()
    expect(page.get_by_role("region", name="Contents")).to_contain_text("Architecture")
    with expect_request("resources/subscribe"):
        field(page, "Follow changes").check()
    with expect_request("resources/read"):
        user.call(server, "toggle-subscriber-updates", confirmation=CONSENT)


def test_a_tool_that_raises_shows_its_traceback_and_its_log(page, user, tmp_path):
    server = open_server(page, user, as_command([sys.executable, SHOP_SCRIPT, str(tmp_path)]))
    call(page, "boom")
    log = result(page).get_by_role("group", name="Log")
    expect(log).to_contain_text("RuntimeError: the shelf fell down")
    warning = page.locator(".log-line").filter(has=page.locator("[data-state=warning]"))
    expect(warning).to_contain_text("The shelf is loose")
    link(page, "Log").click()
    expect(field(page, "Lowest level")).to_be_visible()
    expect(warning).to_be_visible()
    check_page(page)
    field(page, "Lowest level").select_option("error")
    expect(warning).to_have_count(0)
    button(page, "Delete").click()
    check_page(page)
    confirm(page, "Delete")
    expect(page.get_by_role("heading", name="Servers", exact=True)).to_be_focused()
    eventually(lambda: user.get(server, 404))


def test_the_first_of_many_messages_can_be_reached_and_old_calls_are_purged(page, user):
    server = user.add_server(FAULTY)
    user.call(server, "echo", arguments={"text": "The Very First " + "x" * 1_000_000})
    for _ in range(150):  # Each gives a request and a response.
        user.post(f"{server}/requests", {"method": "ping", "params": {}})
        user.post(f"{server}/requests", {"method": "prompts/get", "params": {}})
    user.get(f"{server}/discovery")  # Otherwise the page would add two messages.
    open_view(page, user, "messages", server=server.partition("/")[2])
    messages = page.get_by_role("log").locator("summary")
    for count in (200, 400, 600):
        expect(messages).to_have_count(count)
        button(page, "Show older messages").click()
    expect(messages.first).to_contain_text("server/discover")
    field(page, "Filter messages").fill("the very first")
    expect(messages).to_contain_text(["tools/call", "tools/call"])
    expect(messages).to_have_count(2)
    check_page(page)
    with page.expect_download() as exported:
        button(page, "Export").click()
    events = json.loads(exported.value.path().read_text(encoding="utf-8"))
    assert [event["kind"] for event in events] == ["request", "response"]

    sizes = []
    page.on("response", lambda reply: sizes.append(int(reply.headers.get("content-length", 0))))
    link(page, "Calls").click()
    expect(page.get_by_role("navigation", name="Calls")).to_contain_text("echo")
    assert 0 < max(sizes) < 10_000
    for days, outcome in (("30", "Deleted 0 calls."), ("0", "Deleted 1 call.")):
        button(page, "Purge old calls").click()
        field(page, "Older than, in days").fill(days)
        check_page(page)
        confirm(page, "Purge")
        expect(page.locator("main")).to_contain_text(outcome)
    assert user.get(f"{server}/protocol")["events"] == []
