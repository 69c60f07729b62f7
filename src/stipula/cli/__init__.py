"""Defines the command line.

Each command imports the library only when it runs, so that `--help` is quick.
"""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from stipula.errors import StipulaError

COMMANDS = (
    "init",
    "regen",
    "generate",
    "diff",
    "check",
    "accept",
    "snapshot",
    "release",
    "lint",
    "validate",
    "docs",
    "record",
    "mock",
    "watch",
    "login",
    "logout",
    "serve",
    "call",
    "test",
    "workbench",
    "gpu",
)


class _CouldNotRun(click.ClickException):
    """Ends a command with exit status 2, which says that it could not do its work."""

    exit_code = 2


class _Commands(click.Group):
    """Finds each command as `command` in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except (StipulaError, OSError) as error:
            raise _CouldNotRun(str(error)) from error
        except Exception as error:
            if os.environ.get("STIPULA_DEBUG"):
                raise
            # Python's own exit status, 1, would pass for a check that ran and failed.
            raise _CouldNotRun(
                f"a fault in Stipula itself: {error!r}. "
                "Please report it, with the traceback that STIPULA_DEBUG=1 shows."
            ) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stipula")
def cli() -> None:
    """Schema-first contracts for MCP tools and JSON APIs.

    Exit status: 0 is fine, 1 is a check that ran and failed, 2 is one that could not run.
    """


def main() -> None:
    """Set up the process, and run the command that its arguments name."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The command owns its process, which the library does not.
    sys.setrecursionlimit(20_000)  # for `json`, to write a witness from the longest chain
    gc.set_threshold(1_000_000)  # nearly all objects live to the end of a command
    atexit.register(gc.freeze)  # the last search for garbage would only delay the exit
    cli(prog_name="stipula")
