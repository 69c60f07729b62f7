"""`stipula lint` finds what real clients reject."""

from pathlib import Path
from typing import Any

import click

from stipula.cli._amendments import amendment_options, refuse_amendments
from stipula.cli._options import format_option, print_report


@click.command()
@click.argument("source", required=False, type=click.Path(path_type=Path))
@click.option(
    "--client",
    "clients",
    metavar="NAME",
    multiple=True,
    help="Make this client's warnings errors, such as openai or claude-code. Repeatable.",
)
@click.option(
    "--baseline",
    metavar="OLD",
    type=click.Path(path_type=Path),
    help="Show only problems of SOURCE that are new since this version of it.",
)
@format_option
@amendment_options
@click.pass_context
def command(
    ctx: click.Context,
    source: Path | None,
    clients: tuple[str, ...],
    baseline: Path | None,
    output_format: str,
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
) -> None:
    """Find what real clients reject in SOURCE, or in the project's contracts.

    Exits 1 if there is an error.
    """
    if baseline and not source:
        raise click.UsageError("--baseline needs a SOURCE; `stipula check` finds the project's own")
    if source:
        problems = _lint_source(source, clients, baseline, overlays, pins)
    else:
        refuse_amendments(overlays, pins)
        problems = _lint_project(clients)
    print_report({"problems": problems}, output_format)
    if any(problem["severity"] == "error" for problem in problems):
        ctx.exit(1)


def _lint_source(
    source: Path,
    clients: tuple[str, ...],
    old: Path | None,
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
) -> list[dict[str, Any]]:
    from stipula.lint.linting import lint
    from stipula.sources.loading import Amendments, read_contract

    amendments = Amendments(overlays, pins)
    baseline = None
    if old:
        baseline = read_contract(old, amendments=amendments)
    contract = read_contract(source, amendments=amendments)
    return [problem.to_dict() for problem in lint(contract, clients=clients, baseline=baseline)]


def _lint_project(clients: tuple[str, ...]) -> list[dict[str, Any]]:
    from stipula.lint.linting import lint
    from stipula.project.config import require_project

    project = require_project()
    return [
        {"contract": name, **problem.to_dict()}
        for name, config in project.contracts.items()
        for problem in lint(project.read(name), clients=(*config.clients, *clients))
    ]
