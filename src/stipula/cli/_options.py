"""The options that several commands share, and the printing of a report."""

import os
import sys
from collections.abc import Callable, Mapping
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
    type=click.Choice(["breaking", "undecided", "review", "never"], case_sensitive=False),
    default="undecided",
    show_default=True,
    help="Exit 1 on a finding with this verdict or a worse one.",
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


def comparison_options(command: _Command) -> _Command:
    """The options of `diff` and `check`."""
    for option in (fail_on_option, subject_option, strict_option, direction_option, all_option):
        command = option(command)
    return format_option(command)


def wants_color() -> bool:
    """Whether stdout is a terminal, unless NO_COLOR or FORCE_COLOR decides."""
    if os.environ.get("NO_COLOR"):
        return False
    return os.environ.get("FORCE_COLOR", "0") not in ("", "0") or sys.stdout.isatty()


def print_report(
    report: Mapping[str, Any],
    output_format: str,
    fail_on: str = "undecided",
    show_all: bool = False,
) -> None:
    color = wants_color()
    text = render(report, output_format, fail_on=fail_on, color=color, show_all=show_all)
    click.echo(text, nl=False, color=color)
