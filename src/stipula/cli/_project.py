"""The option that names a project's folder."""

from pathlib import Path

import click

project_option = click.option(
    "--project",
    metavar="FOLDER",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project's folder. By default it is the current one, or the nearest above.",
)
