"""Names changelog pages, and cuts their Markdown to a size that GitHub renders."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from stipula.render.changes import captioned_values
from stipula.render.entries import ChangeEntry
from stipula.render.escape import markdown_block, visible
from stipula.render.markdown_items import MarkdownItems, folded, list_item
from stipula.render.wording import compact_json

# GitHub's Markdown API takes 400 KB, the least of its limits. The rest is for a page's frame.
PAGE_BYTES = 390_000
# A contract's first page keeps this much for unreleased changes, however few there are. So those
# never move a release to another page.
UNRELEASED_BYTES = 150_000
INDEX_PAGE = "index.md"
WHOLE = MarkdownItems()
BRIEF = MarkdownItems(characters=4_000, names=5)
_CHUNK_CHARACTERS = 50_000


def name_page(contract: str, number: int = 1) -> str:
    """Name a page of a contract. All lie in one folder, so that links are the same on each."""
    if number > 1:
        return f"{contract}.page-{number}.md"
    if f"{contract.lower()}.md" == INDEX_PAGE:
        return f"{contract}.contract.md"
    return f"{contract}.md"


def link(text: str, path: str) -> str:
    """Write a link. `text` is Markdown already."""
    return f"[{text}]({quote(path)})"


def join_blocks(blocks: Sequence[str]) -> str:
    return "\n\n".join(blocks) + "\n"


def count_bytes(blocks: Sequence[str]) -> int:
    return sum(len(block.encode()) + len("\n\n") for block in blocks)


def paginate(blocks: Sequence[str], first_room: int = PAGE_BYTES) -> list[list[str]]:
    """Deal blocks out to pages. A page that starts under an earlier heading repeats it."""
    pages: list[list[str]] = [[]]
    room = first_room
    heading = ""
    for block in blocks:
        size = count_bytes([block])
        is_heading = block.startswith("#")
        if size > room and pages[-1]:
            room = PAGE_BYTES
            pages.append([])
            if heading and not is_heading:
                pages[-1].append(heading)
        if is_heading:
            heading = block
        room -= size
        pages[-1].append(block)
    return pages


def write_literal_entry(change: ChangeEntry) -> Iterator[str]:
    """Write a change as one block, or as several if its values are too large for one page."""
    whole = WHOLE.change(change)
    if count_bytes([whole]) <= PAGE_BYTES:
        yield whole
        return
    yield list_item(BRIEF.change_line(change))
    for caption, value in captioned_values(change):
        text = visible(compact_json(value))
        starts = range(0, len(text), _CHUNK_CHARACTERS)
        for number, start in enumerate(starts, 1):
            block = markdown_block(text[start : start + _CHUNK_CHARACTERS])
            yield folded(f"{caption}, part {number} of {len(starts)}", block)
