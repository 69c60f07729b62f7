"""The credentials in calls reach the server, and stay out of what is kept."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from tests.adapters.workbench.suites import case, run, suite
from tests.workbench.running import User

SCRIPT = str(Path(__file__).with_name("vault_server.py"))
VAULT = {"transport": "stdio", "command": sys.executable, "arguments": [SCRIPT]}
SENT = {"door": "front", "phrase": "open sesame Zq81", "digits": "#~7"}


def test_the_store_keeps_no_secret_of_a_call(service, service_folder):
    with closing(User(service)) as user:
        server = user.add_server(VAULT)
        done = user.call(server, "unlock", arguments=SENT)
        refused = user.call(server, "unlock", arguments=SENT | {"door": "back"})
    assert done["request"]["arguments"] == SENT | {"phrase": "<masked>", "digits": "<masked>"}
    assert done["result"]["structuredContent"]["length"] == "19"
    assert "<masked> does not open back" in refused["error"]["message"]
    with closing(sqlite3.connect(service_folder / "store.sqlite3")) as store:
        stored = "\n".join(store.iterdump())
    assert "client_to_server" in stored
    assert [part for part in ("sesame", "#~7", "issued-") if part in stored] == []


def test_a_run_and_its_events_keep_none_either():
    wrong = {"kind": "exact", "expected": {}}
    cases = [case("unlock", wrong, arguments=SENT), case("unlock", arguments=SENT | {"door": "b"})]
    events = []
    finished = run(suite(*cases, server=VAULT), events.append)
    kept = json.dumps([one.model_dump(mode="json") for one in (finished, *events)])
    assert [result.status for result in finished.results] == ["failed"] * 2 and "length" in kept
    assert [part for part in ("sesame", "#~7", "issued-") if part in kept] == []
