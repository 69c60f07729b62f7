"""`stipula generate` writes a package of models, with no project."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stipula.cli._amendments import amendment_options

if TYPE_CHECKING:
    from stipula.codegen.generation import Formats, TypeMode

formats_option = click.option(
    "--formats",
    type=click.Choice(["annotate", "assert"], case_sensitive=False),
    default="annotate",
    show_default=True,
    help="Whether `format` only describes a value, or is enforced.",
)
types_option = click.option(
    "--types",
    type=click.Choice(["json", "native"], case_sensitive=False),
    default="json",
    show_default=True,
    help="With native, dates, times, durations, UUIDs and decimals are enforced, and in models "
    "they and named enums get their Python types.",
)


@click.command()
@click.argument("source")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder that becomes the package.",
)
@formats_option
@types_option
@click.option("--client", is_flag=True, help="Add a typed client of the tools or operations.")
@click.option("--service", is_flag=True, help="Add an abstract class with which to serve them.")
@amendment_options
def command(
    source: str,
    output: Path,
    formats: "Formats",
    types: "TypeMode",
    client: bool,
    service: bool,
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
) -> None:
    """Make an importable package of pydantic models from SOURCE."""
    from stipula.codegen.generation import generate
    from stipula.codegen.python_patterns import is_python_pattern
    from stipula.sources.loading import load

    contract = load(source, overlays=overlays, pins=pins)
    generate(contract, output, formats=formats, types=types, client=client, service=service)
    for defect in contract.defects:
        outcome = "the models do not check this"
        if is_python_pattern(defect):
            outcome = "the models read it as Python does"
        click.echo(f"warning: {defect.error()}; {outcome}", err=True)
    click.echo(f"Generated {output}")
