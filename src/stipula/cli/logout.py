"""`stipula logout` forgets a sign-in."""

import click

from stipula.cli.login import check_url


@click.command()
@click.argument("url", type=check_url)
def command(url: str) -> None:
    """Forget the sign-in to the MCP server at URL, and revoke its tokens."""
    from stipula.connections.mcp.connecting import run_blocking
    from stipula.connections.oauth.flows import sign_out
    from stipula.connections.oauth.saved import SavedSignIn, without_credentials

    address = without_credentials(url)
    saved = SavedSignIn(url)
    if not saved.exists():
        click.echo(f"You are not signed in to {address}")
    elif run_blocking(sign_out(saved)):
        click.echo(f"Signed out of {address}, and its tokens are revoked")
    else:
        click.echo(f"Signed out of {address}. Its tokens are deleted here, but were not revoked.")
