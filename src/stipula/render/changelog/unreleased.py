"""Writes the changes since the latest release, so that git can merge them.

Several branches edit this text at once, and their merge must equal what `regen` would write. So
what is said of a subject depends on that subject alone: there are no totals, no causes, which may
span subjects, and no witnesses, which hold other subjects' values. Each subject also has a place
of its own. That is under a comment line which is always there, or else in a file of its own.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from urllib.parse import quote

from stipula.render.changelog.pages import (
    BRIEF,
    UNRELEASED_BYTES,
    count_bytes,
    join_blocks,
    link,
    name_page,
    paginate,
    write_literal_entry,
)
from stipula.render.changes import count_changes, count_edits, is_whole_subject
from stipula.render.entries import ChangeEntry, FindingEntry
from stipula.render.escape import markdown_text
from stipula.render.findings import FindingGroup
from stipula.render.history import CONSUMER_TITLES
from stipula.render.markdown_items import list_item
from stipula.render.view import ReportView
from stipula.render.wording import join_words

# With more subjects than this, the comment lines would swamp the page, and all go into files.
_MOST_PLACES = 300
_FILE_NAME_LENGTH = 60
_EXPLANATION = "<!-- Each subject has a line here, so that git can merge changes to them. -->"


@dataclass
class _SubjectChanges:
    findings: list[FindingEntry] = field(default_factory=list)
    changes: list[ChangeEntry] = field(default_factory=list)


@dataclass
class UnreleasedPages:
    section: str = ""
    """This text stands on the contract's first page, above the releases."""
    files: dict[str, str] = field(default_factory=dict)
    """The subjects that have no room there have whole pages, which are here by their paths."""


def unreleased_folder(contract: str) -> str:
    return f"{contract}/unreleased"


def write_unreleased(
    contract: str, released_subjects: Sequence[str], view: ReportView
) -> UnreleasedPages:
    """Write `view`, which compares the source with a release that has `released_subjects`."""
    changed = _split_by_subject(view)
    # What belongs to no subject goes by the empty name.
    places = sorted({"", *released_subjects})
    if len(places) > _MOST_PLACES:
        places = []

    pages = UnreleasedPages()
    if changed:
        pages.section += "## Unreleased\n\n"
    if changed.keys() - set(places):
        folder = link("a page each", f"{unreleased_folder(contract)}/")
        which = "New subjects" if places else "The subjects that changed"
        pages.section += f"{which} have {folder}.\n\n"
    if places:
        pages.section += f"{_EXPLANATION}\n"

    for subject in places:
        pages.section += f"<!-- {_spell_in_comment(subject)} -->\n"
        if subject in changed:
            share = UNRELEASED_BYTES // len(places)
            blocks = _write_in_place(contract, subject, changed.pop(subject), share, pages.files)
            pages.section += f"\n{join_blocks(blocks)}\n"
    for subject, own in changed.items():
        pages.files |= _write_files(contract, subject, own)
    return pages


def _split_by_subject(view: ReportView) -> dict[str, _SubjectChanges]:
    changed: dict[str, _SubjectChanges] = defaultdict(_SubjectChanges)
    for finding in view.findings:
        changed[finding["subject"]].findings.append(finding)
    for change in view.changes:
        changed[change["subject"]].changes.append(change)
    return dict(changed)


def _spell_in_comment(subject: str) -> str:
    """Percent-encode a name, including the hyphens with which it could end the comment."""
    spelled = quote(subject, safe=" /{}:", errors="surrogatepass")
    return spelled.replace("--", "%2D%2D") or "(the whole)"


def _write_in_place(
    contract: str, subject: str, own: _SubjectChanges, room: int, files: dict[str, str]
) -> list[str]:
    """Write as much of a subject as fits into `room`. If that is not all, add to `files`."""
    heading = f"### {_name_subject(contract, subject)}"
    findings = _write_findings(own)
    whole = [heading, *findings, *_write_changes(own)]
    if count_bytes(whole) <= room:
        return whole
    own_files = _write_files(contract, subject, own)
    files |= own_files
    pointer = link(count_changes(own.changes), next(iter(own_files)))
    if count_bytes([heading, *findings, pointer]) <= room:
        return [heading, *findings, pointer]
    return [heading, pointer]


def _write_files(contract: str, subject: str, own: _SubjectChanges) -> dict[str, str]:
    # The hash tells apart names that differ only in case or in punctuation.
    words = re.sub(r"[^A-Za-z0-9_]+", "-", subject)[:_FILE_NAME_LENGTH].strip("-")
    digest = sha256(subject.encode(errors="surrogatepass")).hexdigest()[:6]
    stem = join_words(words, digest, separator="-")

    title = f"# {_name_subject(contract, subject)}: unreleased changes"
    back = link("Changelog", f"../../{name_page(contract)}")
    pages = paginate([*_write_findings(own), *_write_changes(own)])
    files = {}
    for number, page in enumerate(pages, 1):
        if number < len(pages):
            page.append(link("Next page", name_page(stem, number + 1)))
        path = f"{unreleased_folder(contract)}/{name_page(stem, number)}"
        files[path] = join_blocks([title, back, *page])
    return files


def _name_subject(contract: str, subject: str) -> str:
    if subject:
        return BRIEF.code(subject)
    return markdown_text(contract)


def _write_findings(own: _SubjectChanges) -> list[str]:
    items = []
    for finding in sorted(own.findings, key=_order_finding):
        alone = FindingGroup([finding])
        line = join_words(BRIEF.spot(alone), BRIEF.text(finding["message"]), separator=": ")
        if finding["verdict"] != "compatible":
            line = f"**{CONSUMER_TITLES[finding['verdict']]}.** {line}"
        items.append(list_item(line, BRIEF.text(alone.acknowledgement)))
    return items


def _order_finding(finding: FindingEntry) -> tuple[int, str, str, str, str]:
    """The report's own order depends on which subject first used a shared schema."""
    rank = list(CONSUMER_TITLES).index(finding["verdict"])
    value = finding.get("part") or finding["direction"] or ""
    return (rank, value, finding["location"], finding["rule"], finding["message"])


def _write_changes(own: _SubjectChanges) -> list[str]:
    blocks = []
    edits = count_edits(change for change in own.changes if not is_whole_subject(change))
    if edits:
        blocks.append(f"{edits}:")
    for change in own.changes:
        blocks += write_literal_entry(change)
    return blocks
