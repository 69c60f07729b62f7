"""Changelog pages. They depend on the histories alone, never on the machine or the folder."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from stipula.compare.report import WORST_FIRST
from stipula.render.changes import (
    ChangeJson,
    captioned_values,
    changes_by_subject,
    count_changes,
    count_edits,
)
from stipula.render.escape import markdown_block, markdown_text, visible
from stipula.render.history import History, HistoryEntry
from stipula.render.markdown_items import MarkdownItems, folded, list_item
from stipula.render.view import ReportView
from stipula.render.wording import compact_json

_ITEMS = MarkdownItems()
_BRIEF = MarkdownItems(characters=4_000, names=5)
_LINES = MarkdownItems(characters=250)
_INDEX = "index.md"
_FINDINGS_PER_FOLD = 300
# GitHub's Markdown API takes 400 KB, the least of its limits. The rest is for a page's frame.
PAGE_BYTES = 390_000
_INLINE_BYTES = 150_000
_CHUNK_CHARACTERS = 50_000


def changelog_files(histories: Sequence[History]) -> dict[str, str]:
    """The pages of each contract and their index, by relative path."""
    pages = {path: text for history in histories for path, text in _pages(history)}
    return pages | {_INDEX: _index(histories)}


def _pages(history: History) -> Iterator[tuple[str, str]]:
    """The contract's page, and in a folder of its name all that would not render there."""
    blocks = [markdown_text(history.credit)] if history.credit else []
    for entry in history.entries:
        blocks += _summary(entry, history)
        details = list(_details(entry.view)) if entry.view else []
        if sum(len(block.encode()) for block in details) <= _INLINE_BYTES or not entry.view:
            blocks += details
            continue
        links = []
        for number, page in enumerate(_paginated(details), 1):
            path = f"{history.name}/{entry.title}-{number}.md"
            heading = f"# {markdown_text(f'{history.name} {entry.title}')}: details, page {number}"
            yield path, _page([heading, f"[Summary](../{quote(_file_name(history))})", *page])
            links.append(f"[page {number}]({quote(path)}){_span(page)}")
        blocks += [f"### {count_changes(entry.view.changes)}", "\n".join(map(list_item, links))]
    pages = _paginated(blocks if history.entries else [*blocks, "Nothing has been released yet."])
    for number, page in enumerate(pages, 1):
        # Beside the first page, so that links are the same on all.
        older = [f"[Older entries]({quote(_file_name(history, number + 1))})"]
        title = f"# {markdown_text(history.name)}: schema changelog"
        yield _file_name(history, number), _page([title, *page, *older[: len(pages) - number]])


def _page(blocks: Sequence[str]) -> str:
    return "\n\n".join(blocks) + "\n"


def _paginated(blocks: Sequence[str]) -> list[list[str]]:
    """A page that starts under a heading of the one before repeats that."""
    pages: list[list[str]] = [[]]
    size, heading = 0, ""
    for block in blocks:
        size += (own := len(block.encode()) + len("\n\n"))
        if size > PAGE_BYTES and pages[-1]:
            size = own
            pages.append([] if block.startswith("#") or not heading else [heading])
        heading = block if block.startswith("#") else heading
        pages[-1].append(block)
    return pages


def _span(page: Sequence[str]) -> str:
    """What its first and last headings name."""
    names = [block.lstrip("# ") for block in page if block.startswith("#### ")]
    return f": {' to '.join(dict.fromkeys([names[0], names[-1]]))}" if names else ""


def _index(histories: Sequence[History]) -> str:
    rows = [
        ("Contract", "Latest release", "Date", "Releases", "Unreleased edits"),
        ("---",) * 5,
        *map(_index_row, sorted(histories, key=lambda history: history.name)),
    ]
    return "# Schema changelogs\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _file_name(history: History, page: int = 1) -> str:
    name = f"{history.name}.md" if page == 1 else f"{history.name}.page-{page}.md"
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


def _summary(entry: HistoryEntry, history: History) -> Iterator[str]:
    yield "## " + markdown_text(f"{entry.title} ({entry.date})" if entry.date else entry.title)
    if entry.credit and entry.credit != history.credit:
        yield markdown_text(entry.credit)
    if (view := entry.view) is None:
        yield "First release." if entry.version else "Nothing has been released yet."
        return
    yield f"**{view.title}.** {view.summary}".rstrip()
    if view.overview:
        yield "\n".join(list_item(_LINES.text(cause.message)) for cause in view.overview)
    for section in view.sections:
        if section.name != "compatible":
            yield f"### {section.title}"
            for cause in section.causes:
                yield _BRIEF.cause(cause, cause.serious_groups if view.tells_each_finding else ())


def _details(view: ReportView) -> Iterator[str]:
    """The findings that the summary left to their causes, and the literal entries."""
    groups = [group for cause in view.causes for group in cause.groups]
    if not view.tells_each_finding:
        yield "#### Findings"
    for verdict in ("compatible",) if view.tells_each_finding else WORST_FIRST:
        own = [group for group in groups if group.example["verdict"] == verdict]
        for start in range(0, len(own), _FINDINGS_PER_FOLD):
            some = own[start : start + _FINDINGS_PER_FOLD]
            title = f"{verdict.capitalize()} findings ({sum(len(g.findings) for g in some):,})"
            yield folded(title, "\n".join(list_item(_LINES.finding_line(g)) for g in some))
    if view.changes:
        yield f"### {count_changes(view.changes)}"
    subjects = changes_by_subject(view.changes)
    for group in subjects:
        yield _BRIEF.change_heading(group)
        if group.subjects and len(subjects) > 1:
            yield f"{count_edits(group.changes)}."
        for change in group.changes:
            yield from _literal_entry(change)


def _literal_entry(change: ChangeJson) -> Iterator[str]:
    """In several blocks if its values are too large for one page."""
    if len((whole := _ITEMS.change(change)).encode()) <= PAGE_BYTES:
        yield whole
        return
    yield list_item(_BRIEF.change_line(change))
    for caption, value in captioned_values(change):
        text = visible(compact_json(value))
        starts = range(0, len(text), _CHUNK_CHARACTERS)
        for number, start in enumerate(starts, 1):
            block = markdown_block(text[start : start + _CHUNK_CHARACTERS])
            yield folded(f"{caption}, part {number} of {len(starts)}", block)
