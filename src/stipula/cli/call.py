"""`stipula call` calls one built-in tool."""

import os
import sys
from pathlib import Path

import click


@click.command()
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@click.pass_context
def command(ctx: click.Context, tool: str, arguments: str) -> None:
    """Call one built-in tool and print its reply.

    JSON is the object of arguments. The exit status is 1 when the reply is a failure, or
    reports a check that failed.
    """
    import anyio

    from stipula.adapters import builtin
    from stipula.documents.json_parser import parse_json
    from stipula.documents.writing import dump_json

    # In an ASCII locale, Python leaves the UTF-8 of an argument undecoded.
    text = os.fsencode(arguments).decode(errors="surrogateescape")
    parsed = parse_json(text, "the arguments").data
    if not isinstance(parsed, dict):
        raise click.BadParameter("the arguments must be a JSON object", param_hint="JSON")
    on_progress = None
    if sys.stderr.isatty():
        on_progress = _show_progress
    result = anyio.run(builtin.server(Path.cwd()).call, tool, parsed, on_progress)
    if result.structured_content is not None:
        click.echo(dump_json(result.structured_content), nl=False)
    else:
        for block in result.content:
            if block.type == "text":
                click.echo(block.text, err=result.is_error)
    if result.is_error or _reports_a_failed_check(result.structured_content):
        ctx.exit(1)


def _reports_a_failed_check(reply: object) -> bool:
    """Tell whether a tool ran well, but its reply says that what it checked is at fault."""
    match reply:
        case (
            {"valid": False}
            | {"policy_status": "denied"}
            | {"result": {"oracle_status": "fail" | "inconclusive"}}
            | {"result": {"status": "failed" | "cancelled" | "interrupted"}}
        ):
            return True
    return False


async def _show_progress(done: float, total: float | None, message: str | None) -> None:
    count = f"{done:.0f}"
    if total is not None:
        count += f"/{total:.0f}"
    click.echo(f"[{count}] {message or ''}", err=True)
