"""`stipula login` signs in to an MCP server."""

import os
import threading
import webbrowser

import click

SECRET_VARIABLE = "STIPULA_CLIENT_SECRET"


def check_url(url: str) -> str:
    if not url.lower().startswith(("http://", "https://")):
        # The URL is not shown, since it may hold a key.
        raise ValueError("it starts with http:// or https://")
    return url


@click.command()
@click.argument("url", type=check_url)
@click.option(
    "--scope",
    "scopes",
    metavar="SCOPE",
    multiple=True,
    help="A scope to ask for. Repeatable.  [default: those that the server suggests]",
)
@click.option("--client-id", metavar="ID", help="A client that you have registered yourself.")
@click.option(
    "--client-secret",
    metavar="SECRET",
    help=f"Its secret. Other users can see a command line, so prefer to set {SECRET_VARIABLE}.",
)
@click.option(
    "--redirect-uri",
    metavar="URI",
    help="The loopback address that you registered for it, to sign in as a person.",
)
@click.option(
    "--issuer",
    metavar="URL",
    help="The authorisation server.  [default: the one that the MCP server names]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    default=300,
    show_default=True,
    help="How long to wait for the browser.",
)
def command(
    url: str,
    scopes: tuple[str, ...],
    client_id: str | None,
    client_secret: str | None,
    redirect_uri: str | None,
    issuer: str | None,
    no_browser: bool,
    timeout: float,
) -> None:
    """Sign in to the MCP server at URL, for all other commands.

    You sign in in a browser. With --client-id and a secret, and no --redirect-uri, the client signs
    in as itself (client credentials), as CI needs.
    """
    from stipula.connections.errors import printable
    from stipula.connections.mcp.connecting import run_blocking
    from stipula.connections.oauth.flows import sign_in
    from stipula.connections.oauth.saved import SignInSettings, without_credentials

    if client_id is None and (client_secret or redirect_uri):
        raise click.UsageError("--client-secret and --redirect-uri go with --client-id")
    if client_id is not None:
        client_secret = client_secret or os.environ.get(SECRET_VARIABLE) or None
    # One `--scope` may hold several, with spaces between them as in OAuth itself.
    each_scope = tuple(" ".join(scopes).split())
    settings = SignInSettings(url, each_scope, issuer, client_id, client_secret, redirect_uri)

    async def open_url(address: str) -> None:
        click.echo(f"To sign in, open {address}", err=True)
        if not no_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    tokens = run_blocking(sign_in(settings, open_url, timeout))
    issued_by = printable(tokens.authorization_server.issuer)
    click.echo(f"Signed in to {without_credentials(url)}, by {issued_by}")
    if tokens.scopes:
        click.echo(f"Scopes: {printable(' '.join(tokens.scopes))}")
