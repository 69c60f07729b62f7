"""`stipula workbench`."""

import gc
from contextlib import suppress

import click

_ADDRESS = "127.0.0.1:8470"


@click.command()
@click.option(
    "--http",
    "address",
    metavar="[ADDRESS]",
    is_flag=False,
    default=_ADDRESS,
    flag_value=_ADDRESS,
    help=f"Serve at [HOST:]PORT, by default {_ADDRESS}.",
)
@click.option(
    "--allow-secret",
    "secrets",
    metavar="NAME",
    multiple=True,
    help="Let servers be sent this environment variable. Repeatable.",
)
@click.option(
    "--allow-server",
    "servers",
    metavar="SERVER",
    multiple=True,
    help="Allow this command line or URL, and then no other. Repeatable.",
)
@click.option(
    "--allow-host",
    "hosts",
    metavar="NAME",
    multiple=True,
    help="Also answer to this host name, such as a proxy's. Repeatable.",
)
def command(
    address: str, secrets: tuple[str, ...], servers: tuple[str, ...], hosts: tuple[str, ...]
) -> None:
    """Serve the workbench: a web page and an HTTP API for trying and testing MCP servers.

    It prints a URL that signs you in. STIPULA_TOKEN fixes its token, and STIPULA_STORE its store.
    """
    from stipula.workbench.app import WorkbenchServer
    from stipula.workbench.replica import Replica

    server = WorkbenchServer(Replica.in_current_folder(secrets, servers), address, hosts)
    gc.freeze()
    gc.set_threshold(10_000)  # Unlike other commands, this one lives long enough to make garbage.
    click.echo(server.sign_in_url)
    with suppress(KeyboardInterrupt):
        server.run()
