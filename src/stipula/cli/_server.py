"""The options that name a live server."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

_COMMAND = "stipula.server_command"

timeout_option = click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    help="How long each server may take. By default 30.",
)
_OPTIONS = (
    click.option("--url", metavar="URL", help="A server over HTTP, in place of a command."),
    click.option(
        "--header",
        "headers",
        metavar="'NAME: ${VARIABLE}'",
        multiple=True,
        help="An HTTP header, such as 'Authorization: Bearer ${TOKEN}'. Keep the single quotes.",
    ),
    click.option(
        "--env",
        metavar="NAME[=VALUE]",
        multiple=True,
        help="A variable for the command. With no value it is passed on, required and kept secret.",
    ),
    click.option("--cwd", metavar="FOLDER", help="Where the command runs."),
    click.option(
        "--transport",
        metavar="NAME",
        help="streamable_http or sse. By default a URL is tried as both.",
    ),
    click.option(
        "--protocol",
        metavar="REVISION",
        help="The protocol revision to ask for. By default, the server's newest.",
    ),
    timeout_option,
)


class ServerCommand(click.Command):
    """Keeps what follows `--` apart from the command's own arguments."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = len(args)
        if "--" in args:
            split = args.index("--")
        ctx.meta[_COMMAND] = args[split + 1 :]
        try:
            return super().parse_args(ctx, args[:split])
        except click.UsageError as error:
            if "--" in args or isinstance(error, click.BadParameter):
                raise
            hint = "A server's command goes after --, as in: -- python server.py"
            raise click.UsageError(f"{error.format_message()}\n{hint}", ctx) from error

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


def server_command() -> list[str]:
    """Return what follows `--` in a `ServerCommand`."""
    return list(click.get_current_context().meta[_COMMAND])


def server_table_options(callback: Callable[..., None]) -> Callable[..., None]:
    """Add the options that name a server, and pass them to the command as `table`.

    That is a `server` table as in the configuration, which is empty if no server is named. The
    command must be a `ServerCommand`.
    """

    @wraps(callback)
    def with_table(*args: Any, timeout: float | None, **values: Any) -> None:
        table = {key: values.pop(key) for key in ("url", "cwd", "transport", "protocol")}
        table["command"] = server_command()
        table["headers"] = dict(map(_parse_header, values.pop("headers")))
        table["env"] = dict(map(_parse_variable, values.pop("env")))
        if any(table.values()):  # By itself, a timeout names no server.
            table["timeout"] = timeout
        given = {key: value for key, value in table.items() if value}
        callback(*args, table=given, timeout=timeout, **values)

    decorated: Callable[..., None] = with_table
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def print_warning(text: str) -> None:
    click.echo(f"warning: {text}", err=True)


def _parse_header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:  # The text is not shown, since it may be the secret itself.
        raise click.UsageError("--header takes the form 'Authorization: Bearer ${TOKEN}'")
    return name.strip(), value.strip()


def _parse_variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:  # The variable is passed on from our own environment.
        value = f"${{{name}}}"
    return name, value
