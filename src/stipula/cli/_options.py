"""The options that several commands share, and the printing of a report."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from stipula.render.formats import FORMATS, render

_Command = TypeVar("_Command", bound=Callable[..., Any])

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="text",
    show_default=True,
    help="How to print the report.",
)
fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(["breaking", "undecided", "review", "used", "never"], case_sensitive=False),
    default="undecided",
    show_default=True,
    help="Exit 1 on a finding with this verdict or a worse one; with used, on one that hits a "
    "recorded call.",
)
direction_option = click.option(
    "--direction",
    type=click.Choice(["input", "output", "both"], case_sensitive=False),
    help="Which way plain schemas and definitions flow. A tool's sides have their own.",
)
strict_option = click.option(
    "--strict",
    is_flag=True,
    help="Judge open objects as sets: senders may use names that nothing declares.",
)
subject_option = click.option(
    "--subject",
    "subjects",
    metavar="NAME",
    multiple=True,
    # In an ASCII locale, Python leaves the UTF-8 of an argument undecoded.
    type=lambda name: name.encode(errors="surrogateescape").decode(),
    help="Compare only this tool or definition. Repeatable.",
)
all_option = click.option(
    "--all",
    "show_all",
    is_flag=True,
    help="In text and Markdown, also show each finding and each literal change.",
)
calls_option = click.option(
    "--calls",
    metavar="FILE...",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Recorded calls: JSON Lines or HAR files, or globs of them.",
)


class CallsCommand(click.Command):
    """Lets `--calls` take several files, as a shell's glob gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # This many words are left over when the command's own arguments have taken theirs.
        surplus = len(self.make_parser(ctx).parse_args(list(args))[1])
        words: list[str] = []
        for word in args:
            if surplus and not word.startswith("-") and _ends_with_a_recording(words):
                words.append(f"--calls={word}")
                surplus -= 1
            else:
                words.append(word)
        return super().parse_args(ctx, words)


def _ends_with_a_recording(words: list[str]) -> bool:
    """Tell whether the last of these words is a value of `--calls`."""
    if not words or words[-1] == "--calls":
        return False
    return words[-1].startswith("--calls=") or words[-2:-1] == ["--calls"]


def comparison_options(command: _Command) -> _Command:
    """Add the options that `diff` and `check` share."""
    for option in (fail_on_option, subject_option, strict_option, direction_option, all_option):
        command = option(command)
    return format_option(calls_option(command))


def wants_color() -> bool:
    """Tell whether stdout is a terminal, unless NO_COLOR or FORCE_COLOR decides."""
    if os.environ.get("NO_COLOR"):
        return False
    return os.environ.get("FORCE_COLOR", "0") not in ("", "0") or sys.stdout.isatty()


def print_report(
    report: Mapping[str, Any],
    output_format: str,
    fail_on: str = "undecided",
    show_all: bool = False,
) -> None:
    """Print a JSON report to stdout in one of the output formats."""
    color = wants_color()
    text = render(report, output_format, fail_on=fail_on, color=color, show_all=show_all)
    click.echo(text, nl=False, color=color)
