"""Changelog pages. They depend on the histories alone, never on the machine or the folder."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from stipula.render.changes import changes_by_subject, count_changes, count_edits
from stipula.render.escape import markdown_text
from stipula.render.history import History, HistoryEntry
from stipula.render.markdown_items import MarkdownItems, folded, list_item
from stipula.render.view import ReportView

_ITEMS = MarkdownItems()
_INDEX = "index.md"


def changelog_files(histories: Sequence[History]) -> dict[str, str]:
    """A page for each contract and their index, by file name."""
    pages = {_file_name(history): changelog_page(history) for history in histories}
    return pages | {_INDEX: _index(histories)}


def changelog_page(history: History) -> str:
    blocks = [f"# {markdown_text(history.name)}: schema changelog"]
    if history.credit:
        blocks.append(markdown_text(history.credit))
    for entry in history.entries:
        blocks += _entry(entry, history)
    if not history.entries:
        blocks.append("Nothing has been released yet.")
    return "\n\n".join(blocks) + "\n"


def _index(histories: Sequence[History]) -> str:
    rows = [
        ("Contract", "Latest release", "Date", "Releases", "Unreleased edits"),
        ("---",) * 5,
        *map(_index_row, sorted(histories, key=lambda history: history.name)),
    ]
    return "# Schema changelogs\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _file_name(history: History) -> str:
    name = f"{history.name}.md"
    return f"{history.name}.contract.md" if name.lower() == _INDEX else name


def _index_row(history: History) -> tuple[str, ...]:
    latest = history.latest_release
    edits = [entry.report for entry in history.entries if not entry.version]
    return (
        f"[{markdown_text(history.name)}]({quote(_file_name(history))})",
        markdown_text(latest.title) if latest else "none",
        markdown_text(latest.date or "") if latest else "",
        str(sum(entry.version is not None for entry in history.entries)),
        next((str(report["verdict"]) for report in edits if report), "none" if latest else ""),
    )


def _entry(entry: HistoryEntry, history: History) -> Iterator[str]:
    yield "## " + markdown_text(f"{entry.title} ({entry.date})" if entry.date else entry.title)
    if entry.credit and entry.credit != history.credit:
        yield markdown_text(entry.credit)
    if entry.report is None:
        yield "First release." if entry.version else "Nothing has been released yet."
        return
    view = ReportView(entry.report)
    yield f"**{view.title}.** {view.summary}".rstrip()
    yield from _findings(view)
    if view.changes:
        yield f"### {count_changes(view.changes)}"
    groups = changes_by_subject(view.changes)
    for group in groups:
        yield _ITEMS.change_heading(group)
        if group.subjects and len(groups) > 1:
            yield f"{count_edits(group.changes)}."
        yield from map(_ITEMS.change, group.changes)


def _findings(view: ReportView) -> Iterator[str]:
    for section in view.sections:
        if section.name == "compatible":
            lines = (list_item(_ITEMS.finding_line(group)) for group in section.groups)
            yield folded(section.title, "\n".join(lines))
        else:
            yield f"### {section.title}"
            yield from map(_ITEMS.finding, section.groups)
