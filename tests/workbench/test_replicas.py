"""Several services on one store, and one that is killed."""

import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from tests.processes.liveness import wait_until_gone
from tests.workbench.running import CONSENT, User, as_process, eventually, in_thread, key


@pytest.fixture
def replica(url, service_folder, monkeypatch):
    monkeypatch.setenv("ACME_LOG", str(service_folder / "calls.log"))
    return lambda: in_thread(url, service_folder, ["ACME_LOG"])


def test_replicas_share_everything_and_each_call_runs_once(replica, logging_server, calls):
    with replica() as one, replica() as other, ThreadPoolExecutor(4) as pool:
        here = User(one)
        there, server = User(other, same_as=here), here.add_server(logging_server)
        with there.stream(f"{server}/executions/stream") as updates:
            for same in (key() for _ in range(10)):
                racing = [
                    pool.submit(user.start, server, "echo", idempotencyKey=same)
                    for user in (here, there) * 2
                ]
                assert len({each.result()["id"] for each in racing}) == 1
            states = sorted(record["status"] for _, record in islice(updates, 20))
        assert (states, calls.tools()) == (["running"] * 10 + ["succeeded"] * 10, ["echo"] * 10)
        waiting = here.start(server, "sleep", arguments={"seconds": 600})
        there.post(f"{server}/executions/{waiting['id']}/cancel", {"idempotencyKey": key()})
        assert there.ended(server, waiting)["status"] == "cancelled"
        with replica() as third:
            User(third, same_as=here).call(server, "echo")
        eventually(lambda: here.get(server)["connection"]["status"] == "connected")
        there.post(f"{server}/disconnect")
        assert all(map(wait_until_gone, calls.pids()))
        here.start(server, "echo", 409)


def test_a_run_is_cancelled_and_purged_from_another_replica(replica, logging_server, calls):
    with replica() as one, replica() as other:
        here = User(one)
        there, server = User(other, same_as=here), here.add_server(logging_server)
        cases = [
            here.add_case(server, tool, arguments={"seconds": 600})
            for tool in ("echo", "sleep", "write")
        ]
        request = {"idempotencyKey": key(), "confirmation": CONSENT}
        run = here.post(f"{here.add_suite(*cases)}/run", request)["run"]
        path = f"evaluation-runs/{run['id']}"
        calls.wait_for("sleep")
        everything = {"olderThanDays": 0, "includeRuns": True}
        assert there.post("purge", everything) == {"calls": 1, "runs": 0}
        there.post(f"{path}/cancel")
        eventually(lambda: there.get(path)["status"] == "cancelled")
        assert (calls.tools(), calls.survivors()) == (["echo", "sleep"], [])
        assert there.post("purge", everything) == {"calls": 1, "runs": 1}


def test_after_a_kill_nothing_is_lost_and_nothing_runs_again(
    replica, url, service_folder, logging_server, calls
):
    with as_process(service_folder, "--allow-secret", "ACME_LOG", STIPULA_STORE=url) as doomed:
        here, same = User(doomed), key()
        server = here.add_server(logging_server)
        slow = {"arguments": {"seconds": 600}}
        done = here.call(server, "echo")
        cases = [here.add_case(server, tool, **slow) for tool in ("echo", "sleep", "echo")]
        run = here.post(f"{here.add_suite(*cases)}/run", {"idempotencyKey": key()})["run"]
        path = f"evaluation-runs/{run['id']}"
        waiting = here.start(server, "sleep", idempotencyKey=same, **slow)
        eventually(lambda: calls.tools().count("sleep") == 2 and here.get(path)["results"])
        with replica() as survivor:
            there = User(survivor, same_as=here)
            assert there.get(path)["status"] == "running"
            doomed.process.kill()
            ended = eventually(lambda: there.get(path), lambda run: run["status"] == "failed")
    assert [each["status"] for each in ended["results"]] == ["passed", "error", "skipped"]
    assert all(map(wait_until_gone, calls.pids()))
    with replica() as restarted:
        again = User(restarted, same_as=here)
        assert again.get(f"{server}/executions/{done['id']}") == done
        repeated = again.start(server, "sleep", idempotencyKey=same, **slow)
        assert (repeated["id"], repeated["status"]) == (waiting["id"], "failed")
        assert repeated["error"]["code"] == ended["error"]["code"] == "interrupted"
        assert again.get(server)["connection"]["status"] == "disconnected"
        assert again.call(server, "refuse")["status"] == "failed"
    assert sorted(calls.tools()) == ["echo", "echo", "refuse", "sleep", "sleep"]


def test_ctrl_c_ends_streams_and_servers_and_marks_what_was_running(tmp_path, capfd):
    with as_process(tmp_path, STIPULA_TOKEN="a token+") as service:
        user = User(service)
        server = user.add_server()
        waiting = user.start(server, "sleep", arguments={"seconds": 600})
        with user.stream(f"{server}/executions/stream") as updates:
            service.process.send_signal(signal.SIGINT)
            list(updates)
        assert (service.process.wait(120), service.process.stdout.read()) == (0, "")
    assert (service.token, capfd.readouterr().err) == ("a token+", "")
    assert (tmp_path / ".stipula/.gitignore").exists()
    with in_thread(tmp_path / ".stipula/workbench.sqlite3", tmp_path) as restarted:
        ended = User(restarted, same_as=user).ended(server, waiting)
    assert ended["error"]["code"] == "interrupted"


def test_a_result_waits_for_a_store_that_has_gone_away(postgres, tmp_path):
    with in_thread(postgres.new_database(), tmp_path) as service:
        user = User(service)
        server = user.add_server()
        waiting = user.start(server, "sleep", arguments={"seconds": 0.3})
        postgres.stop()
        try:
            assert user.get(server, 503)["reason"] == "dependency_failure"
        finally:
            postgres.start()
        assert user.ended(server, waiting)["status"] == "succeeded"
