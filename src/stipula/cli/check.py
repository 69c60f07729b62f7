"""`stipula check` is the gate of a pull request."""

from pathlib import Path
from typing import Literal

import click

from stipula.cli._options import CallsCommand, comparison_options, print_report
from stipula.cli._project import project_option
from stipula.cli._server import print_warning, timeout_option
from stipula.cli._startup import import_deepdiff_for_json


def _refuse_empty(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    """Refuse an empty revision, which in CI comes from a variable that is not set."""
    if value == "":
        raise click.BadParameter("it is empty, so there is nothing to compare with")
    return value


against_option = click.option(
    "--against",
    metavar="REF",
    callback=_refuse_empty,
    help="Compare with the merge base of this git revision, not with the latest release.",
)


@click.command(cls=CallsCommand)
@against_option
@click.option("--update", is_flag=True, help="First refresh snapshots and generated files.")
@timeout_option
@comparison_options
@project_option
def command(
    against: str | None,
    update: bool,
    timeout: float | None,
    output_format: str,
    calls: tuple[Path, ...],
    show_all: bool,
    direction: Literal["input", "output", "both"] | None,
    strict: bool,
    subjects: tuple[str, ...],
    fail_on: str,
    project: Path | None,
) -> None:
    """Gate a change: stale files, live drift and breaks.

    Checks that generated files are current, that each live server matches its contract, and that
    each contract is compatible with its baseline.
    """
    import_deepdiff_for_json()
    from stipula.project.check import check
    from stipula.project.comparison import CompareOptions
    from stipula.project.config import require_project

    report = check(
        require_project(project),
        CompareOptions(direction, strict, subjects, calls),
        against=against,
        update=update,
        fail_on=fail_on,
        timeout=timeout,
        with_shares=output_format == "html",
        warn=print_warning,
    )
    print_report(report, output_format, fail_on, show_all)
    if not report["passed"]:
        click.get_current_context().exit(1)
