"""The options that add to a source without editing it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


def _parse_pins(ctx: click.Context, _: click.Parameter, texts: tuple[str, ...]) -> dict[str, Path]:
    pins = {}
    for text in texts:
        url, _separator, path = text.rpartition("=")  # the URL's query may hold one too
        if not url.lower().startswith(("http://", "https://")) or not path:
            raise click.BadParameter("write it as https://example.com/money.json=money.json")
        pins[url] = Path(path)
    return pins


overlay_option = click.option(
    "--overlay",
    "overlays",
    metavar="FILE",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="An OpenAPI Overlay that edits the source as it is read. Repeatable.",
)
pin_option = click.option(
    "--pin",
    "pins",
    metavar="URL=PATH",
    multiple=True,
    callback=_parse_pins,
    help="A local copy of a file that the source refers to by URL. Repeatable.",
)


def amendment_options(command: _Command) -> _Command:
    """Add `--overlay` and `--pin`, whose values `load` takes as `overlays` and `pins`."""
    return overlay_option(pin_option(command))


def refuse_amendments(overlays: tuple[Path, ...], pins: dict[str, Path]) -> None:
    """Refuse the two options where no SOURCE is named for them to apply to."""
    if overlays or pins:
        raise click.UsageError(
            "--overlay and --pin need a SOURCE; a project's contracts have the settings "
            "`overlays` and `pins`"
        )
