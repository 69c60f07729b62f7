"""Writes what each release of a contract changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stipula.compare.report import WORST_FIRST
from stipula.render.changelog.pages import (
    BRIEF,
    PAGE_BYTES,
    UNRELEASED_BYTES,
    count_bytes,
    join_blocks,
    link,
    name_page,
    paginate,
    write_literal_entry,
)
from stipula.render.changes import changes_by_subject, count_changes, count_edits
from stipula.render.escape import markdown_text
from stipula.render.history import CONSUMER_TITLES, History, HistoryEntry
from stipula.render.markdown_items import MarkdownItems, folded, list_item
from stipula.render.view import ReportView

_LINES = MarkdownItems(characters=250)
_FINDINGS_PER_FOLD = 300
# Details that take more than this get pages of their own.
_INLINE_BYTES = 150_000


class ReleasedPages(NamedTuple):
    newest: str
    """This text ends the contract's first page."""
    others: dict[str, str]
    """Older releases and long details have whole pages, which are here by their paths."""


def write_title(contract: str) -> str:
    return f"# {markdown_text(contract)}: schema changelog"


def write_released(history: History) -> ReleasedPages:
    """Write the releases of a history, newest first."""
    blocks: list[str] = []
    others = {}
    for entry in history.entries:
        if entry.version is None:
            continue
        blocks += _write_summary(entry, history.credit)
        if entry.view is None:
            continue
        details = list(_write_details(entry.view))
        if count_bytes(details) <= _INLINE_BYTES:
            blocks += details
            continue
        links = []
        for number, page in enumerate(paginate(details), 1):
            path = f"{history.name}/{entry.title}-{number}.md"
            title = f"# {markdown_text(f'{history.name} {entry.title}')}: details, page {number}"
            back = link("Summary", f"../{name_page(history.name)}")
            others[path] = join_blocks([title, back, *page])
            links.append(list_item(link(f"page {number}", path) + _name_span(page)))
        blocks += [f"### {count_changes(entry.view.changes)}", "\n".join(links)]

    pages = paginate(blocks, first_room=PAGE_BYTES - UNRELEASED_BYTES)
    for number, page in enumerate(pages[:-1], 1):
        page.append(link("Older entries", name_page(history.name, number + 1)))
    for number, page in enumerate(pages[1:], 2):
        others[name_page(history.name, number)] = join_blocks([write_title(history.name), *page])
    return ReleasedPages(join_blocks(pages[0]), others)


def _name_span(page: Sequence[str]) -> str:
    """Name the first and the last subject on a page of details."""
    names = [block.removeprefix("#### ") for block in page if block.startswith("#### ")]
    if not names:
        return ""
    if names[0] == names[-1]:
        return f": {names[0]}"
    return f": {names[0]} to {names[-1]}"


def _write_summary(entry: HistoryEntry, contract_credit: str | None) -> Iterator[str]:
    """Write the heading of a release, and each cause that its consumers must look at."""
    title = entry.title
    if entry.date:
        title += f" ({entry.date})"
    yield f"## {markdown_text(title)}"
    if entry.credit and entry.credit != contract_credit:
        yield markdown_text(entry.credit)
    view = entry.view
    if view is None:
        yield "First release."
        return
    yield f"**{view.title}.** {entry.summary}".rstrip()
    if view.overview:
        yield "\n".join(list_item(_LINES.text(cause.message)) for cause in view.overview)
    for section in view.sections:
        if section.name == "compatible":
            continue
        yield f"### {CONSUMER_TITLES.get(section.name, section.label)} ({len(section.causes):,})"
        for cause in section.causes:
            yield BRIEF.cause(cause, view.groups_to_tell(cause))


def _write_details(view: ReportView) -> Iterator[str]:
    """Write the findings that the summary left out, and then the literal entries."""
    if view.tells_each_finding:
        yield from _fold_findings(view, "compatible")
    else:
        yield "#### Findings"
        for verdict in WORST_FIRST:
            yield from _fold_findings(view, verdict)

    if view.changes:
        yield f"### {count_changes(view.changes)}"
    groups = changes_by_subject(view.changes)
    for group in groups:
        yield BRIEF.change_heading(group)
        if group.subjects and len(groups) > 1:
            yield f"{count_edits(group.changes)}."
        for change in group.changes:
            yield from write_literal_entry(change)


def _fold_findings(view: ReportView, verdict: str) -> Iterator[str]:
    groups = [group for cause in view.causes for group in cause.groups]
    groups = [group for group in groups if group.example["verdict"] == verdict]
    for start in range(0, len(groups), _FINDINGS_PER_FOLD):
        some = groups[start : start + _FINDINGS_PER_FOLD]
        count = sum(len(group.findings) for group in some)
        lines = [list_item(_LINES.finding_line(group)) for group in some]
        yield folded(f"{verdict.capitalize()} findings ({count:,})", "\n".join(lines))
