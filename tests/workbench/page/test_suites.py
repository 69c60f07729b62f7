"""Editing test cases and suites, running them, and comparing the runs."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.adapters.workbench import suites
from tests.adapters.workbench.suites import COMMAND, FAULTY, case
from tests.page_checks import check_page
from tests.workbench.page.driving import (
    button,
    call,
    confirm,
    confirm_run,
    dialog,
    expect_state,
    field,
    import_file,
    link,
    open_view,
    run_suite,
)
from tests.workbench.running import eventually

pytestmark = pytest.mark.slow


def write_suite(folder, *cases, **fields):
    folder.mkdir(exist_ok=True)
    return suites.saved(folder, suites.suite(*cases, **{"name": "Nightly", **fields}))


def test_a_run_tests_the_code_as_it_is_now_and_says_why_it_does_not_start(page, user, tmp_path):
    source = Path(COMMAND[-1]).read_text(encoding="utf-8")
    script = tmp_path / "server.py"
    script.write_text(source, encoding="utf-8")
    server = user.add_server({**FAULTY, "arguments": ["-S", str(script)]}, autoConnect=True)
    user.add_suite(user.add_case(server, "lax"))
    run_suite(page, "All", "passed")
    script.write_text(source.replace('text("anything goes")', 'text("broken", isError=True)'))
    button(page, "Run again").click()
    confirm_run(page, "failed")
    expect(page.locator(".outcomes")).to_contain_text("broken")
    script.write_text("import a_module_that_is_absent")
    run_suite(page, "All", "failed")
    expect(page.locator(".outcomes")).to_contain_text("No module named 'a_module_that_is_absent'")


def test_a_server_that_cannot_run_twice_is_disconnected_for_its_run(page, user, tmp_path):
    script = tmp_path / "server.py"
    locking = (
        "import fcntl\nlock = open(__file__)\nfcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)\n"
    )
    script.write_text(locking + Path(COMMAND[-1]).read_text(encoding="utf-8"), encoding="utf-8")
    server = user.add_server({**FAULTY, "arguments": ["-S", str(script)]}, autoConnect=True)
    user.add_suite(user.add_case(server, "echo"))
    eventually(lambda: user.get(server)["connection"]["status"] == "connected")
    run_suite(page, "All", "failed")
    expect(page.locator(".outcomes")).to_contain_text("BlockingIOError")
    run_suite(page, "All", "passed", "Disconnect Faulty first")


def test_a_run_has_only_the_effects_that_were_ticked(page, user, logging_server, calls, tmp_path):
    cases = [case("write"), case("unmarked"), case("echo")]
    allowed = {"server": ["write"]}
    import_file(page, write_suite(tmp_path, *cases, server=logging_server, allowEffects=allowed))
    run_suite(page, "Nightly", "passed")
    expect(page.locator(".outcomes")).to_contain_text("this run was not allowed to call it")
    expect(page.locator(".outcomes")).not_to_contain_text("--confirm")
    assert calls.tools() == ["echo"]
    run_suite(page, "Nightly", "passed", "unmarked")
    assert calls.tools() == ["echo", "unmarked", "echo"]
    link(page, "Compare with previous").click()
    link(page, "Swap").click()
    expect_state(page, "2 not compared, 1 unchanged")
    page.locator(".facts").get_by_role("link").first.click()

    button(page, "Run again").click()
    expect(dialog(page)).to_contain_text("in allowEffects")
    check_page(page)
    user.send("PATCH", "test-cases/case-2", {"arguments": {"text": "unseen"}})
    button(dialog(page), "Run").click()
    expect(dialog(page).get_by_role("alert")).to_contain_text("so nothing ran")
    button(page, "Cancel").click()

    link(page, "Tests").click()
    button(page, "Edit Nightly").click()
    field(page, "Keep allowEffects for write").uncheck()
    confirm(page, "Save")
    assert "allowEffects" not in user.get("suites/suite/file")["text"]


def test_a_run_is_cancelled_also_from_its_hung_call(page, user, logging_server, calls):
    server = user.add_server(logging_server)
    hung = user.add_case(server, "sleep", arguments={"seconds": 0})
    suite = user.add_suite(hung, user.add_case(server, "write"))
    run_suite(page, "All", "passed", "write")
    user.send("PATCH", f"test-cases/{hung['id']}", {"arguments": {"seconds": 600}})

    run_suite(page, "All", "running", "write")
    button(page, "Cancel the run").click()
    expect_state(page, "cancelled")
    link(page, "Compare with previous").click()
    expect_state(page, "2 not compared")

    run_suite(page, "All", "running", "write")
    open_view(page, user, "calls", server=hung["serverId"])
    page.get_by_role("link", name="running").click()
    button(page, "Cancel the run").click()
    link(page, "a run").click()
    expect_state(page, "cancelled")
    assert (calls.tools().count("write"), calls.survivors()) == (1, [])
    user.send("DELETE", suite)


def test_a_failed_case_shows_what_its_server_logged(page, user):
    arguments = {"seconds": 600, "log": "Weighing the parcel"}
    user.add_suite(user.add_case(user.add_server(), "sleep", arguments=arguments, timeoutMs=1000))
    run_suite(page, "All", "failed")
    expect(page.get_by_role("group", name="Log")).to_contain_text("Weighing the parcel")


def test_every_kind_of_record_refuses_an_edit_from_a_stale_dialog(page, user):
    def save_too_late(path):
        field(page, "Name").fill("Mine")
        user.send("PATCH", path, {"description": "Theirs"})
        button(page, "Save").click()
        expect(dialog(page).get_by_role("alert")).to_contain_text("was changed elsewhere")
        assert user.get(path)["name"] != "Mine"
        button(page, "Cancel").click()

    server = user.add_server()
    saved = user.add_case(server, "echo")
    user.send("PATCH", user.workspace, {"name": user.workspace_id})
    link(page, "Faulty").click()
    button(page, "Edit").click()
    save_too_late(server)
    link(page, "Tests").click()
    button(page, "Edit echo").click()
    save_too_late(f"test-cases/{saved['id']}")
    page.get_by_role("link", name="Workspace:").click()
    button(page, f"Rename {user.workspace_id}").click()
    check_page(page)
    save_too_late(user.workspace)


def test_an_edit_from_a_stale_tab_is_refused_and_a_lost_reply_makes_no_twin(page, user):
    server = user.add_server()
    suite = user.add_suite(user.add_case(server, "refuse"))
    with page.context.new_page() as stale:
        open_view(stale, user, "tests")
        expect(button(stale, "Edit All")).to_be_visible()

        open_view(page, user, "tools", server=server.partition("/")[2])
        button(page, "Connect").click()
        call(page, "echo")
        button(page, "Save as test case").click()
        field(page, "Add to suite").select_option("All")
        page.route("**/test-cases", lambda route: route.fetch() and route.abort(), times=1)
        button(page, "Save").click()
        expect(dialog(page).get_by_role("alert")).to_contain_text("does not answer")
        confirm(page, "Save")

        button(stale, "Edit All").click()
        field(stale, "Name").fill("Renamed")
        button(stale, "Save").click()
        expect(stale.get_by_role("alert")).to_contain_text("was changed elsewhere")
        button(stale, "Cancel").click()
        expect(stale.get_by_role("table", name="Suites")).to_contain_text("2 test cases")
        button(stale, "Edit All").click()
        field(stale, "Name").fill("Renamed")
        confirm(stale, "Save")
    saved = [each["id"] for each in user.get("test-cases")["testCases"]]
    assert (len(saved), user.get(suite)["testCaseIds"]) == (2, saved)


def test_an_edited_case_keeps_its_numbers_and_its_errors_mark_their_fields(page, user):
    arguments = {"text": "hello world", "price": 1.0}
    exact = {"id": "exact-1", "kind": "exact", "path": "/structuredContent/price", "expected": 1.0}
    saved = user.add_case(user.add_server(), "echo", arguments=arguments, assertions=[exact])
    link(page, "Tests").click()
    button(page, "Edit echo").click()
    field(page, "Name").fill("Greets")
    button(page, "Add assertion").click()
    row = page.get_by_role("group", name="assertion 2")
    field(row, "Check").select_option("A text matches")
    field(row, "Path").fill("content/0/text")
    field(row, "Pattern").fill("(")
    for wrong in ("Path", "Pattern"):
        button(page, "Save").click()
        expect(field(row, wrong)).to_be_focused()
        expect(field(row, wrong)).to_have_attribute("aria-invalid", "true")
        field(row, "Path").fill("/content/0/text")
    field(row, "Check").select_option("A value contains")
    field(row, "Expected text or JSON").fill("hello")
    confirm(page, "Save")
    stored = user.http.get(user.url(f"test-cases/{saved['id']}")).text
    assert '"price":1.0' in stored and '"expected":1.0' in stored
    button(page, "Run Greets").click()
    confirm_run(page, "passed")

    link(page, "Tests").click()
    button(page, "Edit Greets").click()
    expect(field(row, "Expected text or JSON")).to_have_value('"hello"')
    field(row, "Check").select_option("A value equals")
    confirm(page, "Save")
    button(page, "Run Greets").click()
    confirm_run(page, "failed")
    with page.expect_download() as downloaded:
        button(page, "Export report").click()
    report = downloaded.value.path().read_text(encoding="utf-8")
    assert "Greets" in report and saved["id"] not in report and "pattern-2" not in report


def test_a_file_imported_again_updates_its_suite_and_keeps_its_folder(
    page, user, service_folder, tmp_path
):
    folder = service_folder / "project"
    local = {"transport": "stdio", "command": "sh", "arguments": ["start.sh"]}
    path = write_suite(folder, case("echo"), server=local)
    (folder / "start.sh").write_text(f"exec {shlex.join(COMMAND)}")
    import_file(page, path)
    run_suite(page, "Nightly", "passed")
    other = user.add_case(user.add_server({**local, "command": "./absent"}), "echo", name="Other")
    for _ in range(21):
        user.run(f"test-cases/{other['id']}")

    user.add_case("servers/server", "lax", name="Saved here", suiteId="suite")
    write_suite(folder, case("refuse"), case("reject"), server=local)
    link(page, "Tests").click()
    page.locator("input[type=file]").set_input_files(path)
    expect(dialog(page)).to_contain_text("leave the suite: Saved here.")
    expect(field(page, "The file's folder")).to_have_value(str(folder))
    check_page(page)
    confirm(page, "Import")
    expect(page.get_by_role("table", name="Suites").locator("strong")).to_have_text(["Nightly"])
    with page.expect_download() as downloaded:
        button(page, "Export Nightly").click()
    downloaded.value.save_as(tmp_path / "moved.json")
    with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop.
        moved = thread.submit(suites.run, tmp_path / "moved.json").result()
    assert suites.outcomes(moved) == ["failed tool_error", "error protocol"]
    run_suite(page, "Nightly", "failed")
    link(page, "Compare with previous").click()
    expect_state(page, "1 regressed, 1 added and failing")
    expect(page.locator("main .notice").first).to_have_class("notice bad")


def test_two_files_of_one_name_each_update_their_own_suite(page, user, tmp_path):
    for name, tool in [("Shop", "echo"), ("Bank", "lax"), ("Bank", "refuse"), ("Shop", "reject")]:
        import_file(page, write_suite(tmp_path / name, case(tool), name=name))
        expect(page.locator("main")).to_contain_text(f"Imported {name}, with 1 test case.")
    tools = {each["id"]: each["toolName"] for each in user.get("test-cases")["testCases"]}
    held = [(each["name"], each["testCaseIds"]) for each in user.get("suites")["suites"]]
    assert held == [("Shop", ["case-0"]), ("Bank", ["case-0-2"])]
    assert tools == {"case-0": "reject", "case-0-2": "refuse"}


def test_two_hundred_cases_are_filtered_ordered_and_deleted(page, user):
    cases = [case("echo", name=f"Case {number:03}") for number in range(200)]
    user.post("suite-files", {"fileName": "big.json", "text": json.dumps(suites.suite(*cases))})
    link(page, "Tests").click()
    button(page, "Edit big").click()
    editor = dialog(page)
    button(editor, "Select none").click()
    field(editor, "Filter test cases").fill("Case 00")
    button(editor, "Select all").click()
    first = editor.get_by_role("checkbox", name="Case 000")
    first.uncheck()
    first.check()
    button(editor, "Move Case 002 up").click()
    expect(button(editor, "Move Case 002 up")).to_be_focused()
    check_page(page)
    confirm(page, "Save")
    assert user.get("suites/big")["testCaseIds"][:4] == ["case-0", "case-2", "case-1", "case-3"]

    field(page, "Filter test cases").fill("Case 19")
    expect_state(page, "12 of 200 shown, 0 selected")
    button(page, "Select all").click()
    check_page(page)
    button(page, "Delete selected").click()
    confirm(page, "Delete")
    expect_state(page, "0 of 188 shown, 0 selected")
    expect(page.get_by_role("heading", name="Tests", exact=True)).to_be_focused()
