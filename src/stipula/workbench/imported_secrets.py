"""Reads the secrets of imported servers from their clients' files again, at start-up."""

from contextlib import suppress

from stipula.workbench.client_files import list_client_servers
from stipula.workbench.policy import ServerPolicy, list_secret_names
from stipula.workbench.refusals import RequestRefused
from stipula.workbench.storage import Storage
from stipula.workbench.tables import SERVERS


def restore_secrets(storage: Storage, policy: ServerPolicy) -> None:
    wanted: dict[str, set[str]] = {}
    for server in storage.select(SERVERS):
        if server.row.client_file:
            names = wanted.setdefault(server.row.client_file, set())
            names.update(list_secret_names(server.value.configuration))
    for path, names in wanted.items():
        with suppress(RequestRefused):  # Connecting then says that a secret is missing.
            for listed in list_client_servers(path, policy):
                for name in listed.secrets.keys() & names:
                    policy.hold_secret(name, listed.secrets[name])
