"""A store of the last release opens whole, on SQLite and on PostgreSQL."""

from contextlib import closing

from tests.adapters.workbench.suites import FAULTY
from tests.workbench.old_stores import restore
from tests.workbench.running import User, in_thread


def test_every_workspace_opens_whole_for_whoever_has_the_token(repository, url, tmp_path):
    cookie = restore(repository, url)
    with in_thread(url, tmp_path, token="token") as service, closing(User(service)) as user:
        orphaned, current, _ = user.get("/runner/workspaces")["workspaces"]
        assert (orphaned["name"], current["name"]) == ("Default", "Default (2)")
        assert orphaned["ownerId"] == current["ownerId"] == user.session["principal"]["id"]
        with service.anonymous(cookies={"qyl-mcp-session": cookie}) as old_browser:
            assert orphaned["id"] in old_browser.get("/runner/session").json()["workspaceIds"]

        user.workspace = f"/runner/workspaces/{orphaned['id']}"
        [stored] = user.get("servers")["servers"]
        server = f"servers/{stored['id']}"
        calls = user.get(f"{server}/executions")["executions"]
        outlines = user.get(f"{server}/call-outlines")["calls"]
        assert [each["id"] for each in outlines] == [each["id"] for each in calls]
        arguments = {"price": 1.0, "text": "Zoë"}
        assert (
            user.start(server, "echo", arguments=arguments, idempotencyKey="the-old-key")
            == calls[1]
        )
        assert user.get(f"{server}/messages", text="Zoë")["events"]

        user.send("PATCH", server, {"configuration": FAULTY})
        user.get(f"{server}/discovery")
        findings = user.get(f"{server}/review")["changes"]["findings"]
        assert (findings[0]["verdict"], findings[0]["subject"]) == ("breaking", "retired")

        [suite] = user.get("suites")["suites"]
        again = user.run(f"suites/{suite['id']}")
        [before] = user.get("run-outlines", before=again["id"])["runs"]
        assert (before["name"], before["summary"]["passed"]) == ("All", 1)
        assert user.post("purge", {"olderThanDays": 0, "includeRuns": True}) == {
            "calls": 3,
            "runs": 2,
        }
