"""Says what a run would start and call, so that the user can agree to exactly that."""

import json
from collections import Counter
from typing import Any

from pydantic import MISSING

from stipula.adapters.workbench.suite import Suite
from stipula.store.digests import sha256_of
from stipula.workbench.reviewing import read_listings
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.suite_files import content_of
from stipula.workbench.tables import SERVERS
from stipula_models.workbench import PlannedTool, RunPlan, Server


def plan_run(storage: Storage, workspace: int, suite: Suite) -> RunPlan:
    """No server is started for this, so what is known of a tool is what was last listed."""
    servers = [storage.get(SERVERS, workspace, server_id) for server_id in suite.servers]
    hints = {server.row.id: _read_hints(storage, server) for server in servers}
    counts = Counter((case.server_id, case.tool_name) for case in suite.test_cases)
    tools = []
    for (server_id, name), calls in counts.items():
        is_read_only = hints[server_id].get(name, MISSING)
        tools.append(
            PlannedTool(server_id=server_id, tool_name=name, calls=calls, is_read_only=is_read_only)
        )
    return RunPlan(
        name=suite.snapshot.name,
        digest=digest_of(suite),
        servers=[server.value for server in servers],
        tools=tools,
        allow_effects=dict(suite.allow_effects),
    )


def digest_of(suite: Suite) -> str:
    """Hash all that decides which commands a run starts, and what it sends them."""
    parts: list[Any] = [*suite.servers.values(), *suite.test_cases]
    return sha256_of(json.dumps([content_of(part) for part in parts], sort_keys=True))


def _read_hints(storage: Storage, server: Stored[Server]) -> dict[str, bool]:
    """Tell for each tool that the server has listed whether it was marked read-only."""
    hints = {}
    for listing in read_listings(storage, server)[:1]:
        for tool in listing.value.tools.items:
            match tool:
                case {"name": str(name), "annotations": {"readOnlyHint": True}}:
                    hints[name] = True
                case {"name": str(name)}:
                    hints[name] = False
    return hints
