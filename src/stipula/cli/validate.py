"""`stipula validate`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stipula.cli._amendments import amendment_options
from stipula.cli._options import CallsCommand, calls_option
from stipula.cli.generate import formats_option, types_option

if TYPE_CHECKING:
    from stipula.codegen.generation import Formats, TypeMode
    from stipula.contract.model import Contract


@click.command(cls=CallsCommand)
@click.argument("source")
@click.argument("data", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--subject", metavar="NAME", help="The tool, operation or definition, if there are several."
)
@click.option(
    "--side", metavar="NAME", help="Which of the subject's schemas, such as input, body or 200."
)
@calls_option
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
    calls: tuple[Path, ...],
    formats: "Formats",
    types: "TypeMode",
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
) -> None:
    """Check JSON, JSON Lines (.jsonl, .ndjson), YAML or TOML files against a schema of SOURCE.

    With --calls, check recorded requests and replies against the whole contract.
    """
    if bool(data) == bool(calls):
        raise click.UsageError("name either the DATA files to check, or recordings with --calls")
    if calls and (subject or side or types != "json"):
        raise click.UsageError("--subject, --side and --types do not go with --calls")

    from stipula.sources.loading import load
    from stipula.validating.files import check_files

    contract = load(source, overlays=overlays, pins=pins)
    if calls:
        ctx.exit(_check_calls(contract, calls, formats))
    checked = 0
    invalid = 0
    for faults in check_files(contract, data, subject, side, formats=formats, types=types):
        checked += 1
        if faults:
            invalid += 1
            click.echo("\n".join(faults))
    click.echo(f"{checked} {'value' if checked == 1 else 'values'} checked, {invalid} invalid")
    ctx.exit(1 if invalid else 0)


def _check_calls(contract: "Contract", patterns: tuple[Path, ...], formats: "Formats") -> int:
    """Print each fault and a summary, and give the exit status."""
    from stipula.render.wording import plural
    from stipula.validating.calls import RecordingChecker
    from stipula.validating.files import make_printable

    checker = RecordingChecker(contract, formats=formats == "assert")
    checked = 0
    bad_requests = 0
    bad_replies = 0
    for call in checker.check(patterns):
        checked += 1
        bad_requests += bool(call.request_faults)
        bad_replies += bool(call.reply_faults)
        for line in call.describe_faults():
            click.echo(make_printable(line))
    for name, count in checker.counts.unreadable.items():
        click.echo(f"warning: {name}: {count:,} of its entries could not be read", err=True)
    summary = f"{plural(checked, 'call')} checked, {bad_requests:,} with an invalid request"
    summary += f", {bad_replies:,} with an invalid reply"
    if checker.counts.unrelated:
        summary += f"; {checker.counts.unrelated:,} for pages and the like were left out"
    click.echo(summary)
    return 1 if bad_requests or bad_replies else 0
