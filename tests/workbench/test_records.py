"""Workspaces, preferences, servers, test cases and suites, as they are stored and paged."""

import json

import pytest

from tests.adapters.workbench.suites import FAULTY
from tests.workbench.running import SUCCEEDS


def cause(problem):
    return problem["type"].removeprefix("urn:stipula:")


def test_a_workspace_is_made_edited_and_deleted_with_all_that_it_holds(user):
    made = user.post("/runner/workspaces", {"name": "Zoë \0 🙂", "description": "first"})
    path = f"/runner/workspaces/{made['id']}"
    edited = user.send("PATCH", path, {"name": "Second"})
    assert (edited["name"], edited["description"]) == ("Second", "first")
    assert user.get("/runner/workspaces")["workspaces"][-1] == edited == user.get(path)
    assert (made["name"], made["ownerId"]) == ("Zoë \0 🙂", user.session["principal"]["id"])
    server = user.add_server()
    user.run(user.add_suite(user.add_case(server, "echo")))
    user.send("DELETE", user.workspace, status=204)
    user.get(server, 404)
    assert user.workspace_id not in user.get("/runner/session")["workspaceIds"]


def test_preferences_keep_what_is_not_sent_and_choose_the_active_workspace(user):
    other = user.post("/runner/workspaces", {"name": "Other"})["id"]
    assert user.get("preferences")["inputMode"] == "form"
    server = user.add_server()
    user.send("PUT", "preferences", {"inputMode": "json", "selectedServerId": server[8:]})
    saved = user.send("PUT", "preferences", {"compactMode": True})
    assert saved == user.get("preferences")
    assert (saved["inputMode"], saved["compactMode"]) == ("json", True)
    user.send("PUT", "preferences", {"selectedServerId": "nobody"}, 404)
    user.send("DELETE", server)
    assert "selectedServerId" not in user.get("preferences")
    user.send("PUT", f"/runner/workspaces/{other}/preferences", {})
    assert user.get("/runner/session")["activeWorkspaceId"] == other


def test_what_is_in_use_is_not_deleted(user):
    server = user.add_server()
    case = user.add_case(server, "echo")
    suite, path = user.add_suite(case), f"test-cases/{case['id']}"
    assert user.send("DELETE", server, status=409)["conflicting_resource"] == case["id"]
    assert cause(user.send("DELETE", path, status=409)) == "in-use"
    for each in (suite, path, server):
        user.send("DELETE", each, status=204)
        user.get(each, 404)


def test_edits_change_only_what_is_sent(user):
    server = user.add_server(description="kept")
    assert user.send("PATCH", server, {"name": "New"})["description"] == "kept"
    first, second = (user.add_case(server, "echo", arguments={"a": 1}, tags=["x"]) for _ in "12")
    edited = user.send("PATCH", f"test-cases/{first['id']}", {"toolName": "refuse"})
    assert edited | {"updatedAt": 0} == first | {"toolName": "refuse", "updatedAt": 0}
    assert user.get("test-cases", toolName="refuse")["testCases"] == [edited]
    suite = user.add_suite(first)
    ids = [second["id"], first["id"]]
    assert user.send("PATCH", suite, {"testCaseIds": ids}) == user.get(suite)
    assert user.get("suites")["suites"][0]["testCaseIds"] == ids
    user.send("PATCH", suite, {"testCaseIds": ["nobody"]}, 404)
    user.send("PATCH", suite, {"testCaseIds": ids * 2}, 400)


def test_no_record_takes_a_blank_name_or_an_edit_that_missed_another(user):
    server = user.add_server()
    first, second = (user.add_case(server, "echo") for _ in "12")
    suite = user.add_suite(first, second)
    for path in (user.workspace, server, f"test-cases/{first['id']}", suite):
        seen = {"ifUpdatedAt": user.get(path)["updatedAt"]}
        assert user.send("PATCH", path, {"name": " \t"}, 400)["errors"][0]["field"] == "name"
        user.send("PATCH", path, {"name": "First"}, params=seen)
        assert cause(user.send("PATCH", path, {"name": "Second"}, 409, params=seen)) == "stale"
    seen = {"ifUpdatedAt": user.get(suite)["updatedAt"]}
    user.post("test-case-deletions", {"testCaseIds": [second["id"]]})
    user.send("PATCH", suite, {"name": "Second"}, 409, params=seen)
    user.post("/runner/workspaces", {"name": " "}, status=400)
    user.post("suites", {"name": " ", "testCaseIds": [first["id"]]}, status=400)
    user.add_case(server, "echo", 400, name=" ")
    user.add_case(server, "echo", 400, newSuiteName=" ")
    assert len(user.get("test-cases")["testCases"]) == 1


def test_pages_skip_and_repeat_nothing_while_rows_come_and_go(user):
    one, other = user.add_server(), user.add_server()
    cases = [user.add_case(one, "echo") for _ in range(5)]
    user.add_case(other, "odd\0name")
    first = user.get("test-cases", limit=2, serverId=one[8:])
    user.send("DELETE", f"test-cases/{cases[1]['id']}")
    cases.append(user.add_case(one, "refuse"))
    rest = user.get("test-cases", limit=4, serverId=one[8:], cursor=first["nextCursor"])
    assert (first["testCases"] + rest["testCases"], "nextCursor" in rest) == (cases, False)
    assert len(user.get("test-cases", toolName="odd\0name")["testCases"]) == 1
    assert user.get("test-cases", serverId="\0")["testCases"] == []
    user.get("test-cases/%00", 404)
    for bad in ({"limit": 0}, {"limit": 1001}, {"limit": "1.5"}, {"cursor": "x"}, {"serverId": ""}):
        assert [error["field"] for error in user.get("test-cases", 400, **bad)["errors"]] == [*bad]


@pytest.mark.parametrize("any_service", ["service"], indirect=True)
def test_a_bad_body_is_refused_with_its_place(user):
    def refusal(content, media_type="application/json"):
        options = {"content": content, "headers": {"Content-Type": media_type}}
        return user.post("/runner/workspaces", status=400, **options)["detail"]

    assert refusal('{"name": ""}').startswith("name: ")
    assert "colour" in refusal('{"name": "x", "colour": 1}')
    assert refusal('{"name": "x"}', "text/plain").startswith("Content-Type")
    assert "hex escape" in refusal(r'{"name": "\ud800"}')
    assert "invalid unicode" in refusal(b'{"name": "\xff"}')
    assert "finite" in refusal('{"name": NaN}')
    assert "8 MiB" in refusal(" " * (8 * 2**20 + 1))
    for content in ("", "{", "null", "[" * 100_000):
        assert refusal(content).startswith("body: ")
    server = user.add_server()
    deep = {"arguments": {"a": json.loads("[" * 100 + "]" * 100)}}
    assert "deep" in user.add_case(server, "echo", 400, **deep)["detail"]
    assert "deep" in user.start(server, "echo", 400, **deep)["detail"]
    for fields, field in [
        ({"arguments": [1]}, "arguments"),
        ({"assertions": SUCCEEDS * 2}, "assertions.1.id"),
        ({"assertions": [{"id": "a", "kind": "pattern", "pattern": "("}]}, "assertions.0"),
    ]:
        assert user.add_case(server, "echo", 400, **fields)["errors"][0]["field"] == field
    for configuration in (
        {"transport": "sse", "endpoint": "file:///x"},
        {"transport": "builtin", "name": "other"},
        {**FAULTY, "command": ""},
    ):
        user.post("servers", {"name": "x", "configuration": configuration}, status=400)
    assert user.http.put("/runner/workspaces").headers["allow"] == "GET, POST"
    assert user.get("/runner/nothing", 404)["title"] == "Not Found"
