"""A server's question waits for a person who has seen it, and for nobody else."""

import time

import pytest

from stipula.workbench import questions
from tests.published_servers import everything_server
from tests.workbench.running import CONSENT, eventually

pytestmark = pytest.mark.slow


def test_a_question_is_declined_unless_someone_has_seen_it(user, monkeypatch):
    command, *arguments = everything_server()
    server = user.add_server({"transport": "stdio", "command": command, "arguments": arguments})
    asking = {"tool": "trigger-elicitation-request", "confirmation": CONSENT}
    monkeypatch.setattr(questions, "SECONDS_TO_BE_SEEN", 0)
    assert "declined" in str(user.call(server, **asking)["result"])

    monkeypatch.setattr(questions, "SECONDS_TO_BE_SEEN", 2)
    waiting = user.start(server, **asking, timeoutMs=2000)
    [question] = eventually(lambda: user.get(f"{server}/state")["questions"])
    time.sleep(2.2)  # Both limits pass.
    answer = {"action": "accept", "content": {"name": "Zoë"}}
    user.post(f"{server}/questions/{question['id']}/answer", {"result": answer})
    assert "Zoë" in str(user.ended(server, waiting)["result"])
