"""`stipula generate`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from stipula.codegen.generation import Formats

formats_option = click.option(
    "--formats",
    type=click.Choice(["annotate", "assert"], case_sensitive=False),
    default="annotate",
    show_default=True,
    help="Whether `format` only describes a value, or is enforced.",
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
def command(source: str, output: Path, formats: "Formats") -> None:
    """Make an importable package of pydantic models from SOURCE."""
    from stipula.codegen.generation import generate

    generate(source, output, formats=formats)
    click.echo(f"Generated {output}")
