"""`stipula validate`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stipula.cli._amendments import amendment_options
from stipula.cli.generate import formats_option, types_option

if TYPE_CHECKING:
    from stipula.codegen.generation import Formats, TypeMode


@click.command()
@click.argument("source")
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--subject", metavar="NAME", help="The tool, operation or definition, if there are several."
)
@click.option(
    "--side", metavar="NAME", help="Which of the subject's schemas, such as input, body or 200."
)
@formats_option
@types_option
@amendment_options
@click.pass_context
def command(
    ctx: click.Context,
    source: str,
    data: tuple[Path, ...],
    subject: str | None,
    side: str | None,
    formats: "Formats",
    types: "TypeMode",
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
) -> None:
    """Check JSON, JSON Lines (.jsonl, .ndjson), YAML or TOML files against a schema of SOURCE."""
    from stipula.sources.loading import load
    from stipula.validating.files import check_files

    checked = invalid = 0
    contract = load(source, overlays=overlays, pins=pins)
    for faults in check_files(contract, data, subject, side, formats=formats, types=types):
        checked += 1
        if faults:
            invalid += 1
            click.echo("\n".join(faults))
    click.echo(f"{checked} {'value' if checked == 1 else 'values'} checked, {invalid} invalid")
    ctx.exit(1 if invalid else 0)
