"""`stipula diff` compares two sources."""

from pathlib import Path
from typing import Literal

import click

from stipula.cli._amendments import amendment_options
from stipula.cli._options import CallsCommand, comparison_options, print_report
from stipula.cli._startup import import_deepdiff_for_json


@click.command(cls=CallsCommand)
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@comparison_options
@amendment_options
def command(
    old: Path,
    new: Path,
    output_format: str,
    calls: tuple[Path, ...],
    show_all: bool,
    direction: Literal["input", "output", "both"] | None,
    strict: bool,
    subjects: tuple[str, ...],
    fail_on: str,
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
) -> None:
    """Say what changed from OLD to NEW, and what it breaks.

    Each is a schema, a tool list, an OpenAPI document, a TypeSpec file, a release, a folder or a
    glob.
    """
    import_deepdiff_for_json()
    from stipula.compare.entry import compare
    from stipula.compare.policy import Policy
    from stipula.compare.report import fails
    from stipula.render.introduction import name_version
    from stipula.sources.loading import load

    policy = Policy(direction=direction, strict=strict, subjects=subjects)
    if fail_on == "used" and not calls:
        raise click.UsageError("--fail-on used needs a recording: give one with --calls")
    before = load(old, overlays=overlays, pins=pins)
    after = load(new, overlays=overlays, pins=pins)
    compared = compare(before, after, policy)
    if calls:
        from stipula.calls.recorded.impact import require_uses, with_impact

        compared = with_impact(compared, before, after, policy, calls)
        if fail_on == "used":
            require_uses([compared])
    report = compared.to_dict()
    if output_format == "html":
        report["shares"] = compared.write_shares(report["findings"])
        report["versions"] = {"old": name_version(old, before), "new": name_version(new, after)}
    print_report(report, output_format, fail_on, show_all)
    if any(fails(finding, fail_on) for finding in report["findings"]):
        click.get_current_context().exit(1)
