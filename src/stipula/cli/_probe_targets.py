"""Works out what `stipula test --probe` is to probe."""

import os
from pathlib import Path

import click

from stipula.adapters.workbench import ProbeTarget
from stipula.connections.endpoints import ModelsEndpoint, endpoint_from_table
from stipula.connections.server import Server
from stipula.contract.model import Contract
from stipula.documents.json_types import JsonObject
from stipula.project.config import Project, find_project
from stipula.project.live import identified


def find_targets(
    table: JsonObject, contract: Contract | None, source: str | None, timeout: float | None
) -> list[ProbeTarget]:
    """Give the server that the options name, or else those of the project's contracts.

    `table` is a `server` table as typed, and `contract` is what `source` has loaded.
    """
    table = dict(table)
    headers = table.pop("headers", {})
    # This refuses a credential that is written out, where the shell's history would keep it.
    Server.from_table({"url": "http://service", "headers": headers}, Path.cwd())
    if table.keys() - {"timeout"}:
        endpoint = endpoint_from_table(table, Path.cwd())
        return [ProbeTarget(endpoint, contract, headers, timeout, contract_file=source or "")]

    project = find_project()
    names = _list_contracts_with_servers(project) if project else []
    if project is None or not names:
        raise click.UsageError(
            "--probe takes `-- COMMAND`, --url or --app, or a project whose contracts have a server"
        )
    if source is not None and len(names) > 1:
        names = [name for name in names if _belongs_to(project, name, Path(source))] or names
    if len(names) > 1 and (source or headers):
        raise click.UsageError(
            f"--contract and --header go with one server, but {', '.join(names)} each have one; "
            "name it with --url or --app"
        )
    targets = []
    for name in names:
        config = project.contract(name)
        assert config.server is not None
        target = ProbeTarget(
            identified(config.server, project, name),
            contract or project.load(name),
            headers,
            timeout,
            name,
            contract_file=source or os.path.relpath(config.source),
        )
        targets.append(target)
    return targets


def _list_contracts_with_servers(project: Project) -> list[str]:
    return [
        name
        for name, config in project.contracts.items()
        if config.server is not None and not isinstance(config.server, ModelsEndpoint)
    ]


def _belongs_to(project: Project, name: str, source: Path) -> bool:
    """Tell whether a file is the contract's own source, or one of its releases."""
    path = source.resolve()
    is_release = path.is_relative_to(project.home(name).resolve())
    return is_release or path == project.contract(name).source.resolve()
