"""Writes the page that lists the changelogs of all contracts."""

from collections.abc import Mapping, Sequence

from stipula.render.changelog.pages import link, name_page
from stipula.render.escape import markdown_text
from stipula.sources.releases import Release


def write_index(releases: Mapping[str, Sequence[Release]]) -> str:
    """List each contract with its releases. Unreleased edits would make branches conflict here."""
    rows = [["Contract", "Latest release", "Date", "Releases"], ["---"] * 4]
    for contract, own in sorted(releases.items()):
        name = link(markdown_text(contract), name_page(contract))
        if own:
            rows.append([name, markdown_text(own[-1].version), own[-1].date, str(len(own))])
        else:
            rows.append([name, "none", "", "0"])
    return "# Schema changelogs\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)
