"""Puts together the changelog pages of a project.

Writing a contract's releases takes a comparison for each, and a fresh clone has no cache. So the
first page carries a seal: a hash of the released text and of all that this was made from. While
the seal holds, a check takes that text as it stands.
"""

import json
import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from stipula.documents.outputs import own_files, read_generated
from stipula.project.cache import Cache
from stipula.project.config import Project
from stipula.project.history import HistoryBuilder
from stipula.render.changelog.index import write_index
from stipula.render.changelog.pages import INDEX_PAGE, join_blocks, name_page
from stipula.render.changelog.released import ReleasedPages, write_released, write_title
from stipula.render.changelog.unreleased import write_unreleased
from stipula.render.escape import markdown_text
from stipula.render.history import History
from stipula.render.view import ReportView

_SEAL_LINE = "<!-- The releases below have the seal {seal}. -->\n\n"
_SEAL = re.compile(r"^<!-- The releases below have the seal (\w+)\. -->\n\n", re.MULTILINE)


def changelog_files(project: Project, cache: Cache, *, trusts_seals: bool) -> dict[str, str]:
    """Write the pages of each contract and their index, by their paths in the changelog."""
    files: dict[str, str] = {}
    for name in project.contracts:
        files |= _write_contract(HistoryBuilder(project, name, cache), trusts_seals)
    files[INDEX_PAGE] = write_index({name: project.releases(name) for name in project.contracts})
    return files


def _write_contract(builder: HistoryBuilder, trusts_seals: bool) -> dict[str, str]:
    config = builder.config
    top = [write_title(config.name)]
    if config.credit:
        top.append(markdown_text(config.credit))
    if not builder.releases:
        return {name_page(config.name): join_blocks([*top, "Nothing has been released yet."])}

    released = None
    if trusts_seals and builder.project.changelog:
        released = _read_sealed(builder.project.changelog, config.name, builder.released_inputs)
    if released is None:
        released = write_released(History(config.name, config.credit, builder.released_entries()))
    seal_line = _SEAL_LINE.format(seal=_compute_seal(builder.released_inputs, released))

    comparison = builder.compare_unreleased()
    unreleased = write_unreleased(config.name, comparison["subjects"], ReportView(comparison))
    first_page = f"{join_blocks(top)}\n{unreleased.section}{seal_line}{released.newest}"
    return {name_page(config.name): first_page, **unreleased.files, **released.others}


def _compute_seal(inputs: Sequence[object], released: ReleasedPages) -> str:
    facts = json.dumps([inputs, released.newest, released.others], sort_keys=True)
    return sha256(facts.encode()).hexdigest()[:16]


def _read_sealed(folder: Path, contract: str, inputs: Sequence[object]) -> ReleasedPages | None:
    """Read a contract's released text from its pages, unless that or `inputs` has changed."""
    ours = dict(own_files(folder, {".md"}))
    first_page = ours.get(name_page(contract))
    if first_page is None:
        return None
    text = read_generated(first_page)
    seal = _SEAL.search(text)
    if seal is None:
        return None

    is_other_page = re.compile(rf"{re.escape(contract)}(\.page-\d+|/[^/]+)\.md").fullmatch
    others = {name: read_generated(path) for name, path in ours.items() if is_other_page(name)}
    released = ReleasedPages(text[seal.end() :], others)
    if _compute_seal(inputs, released) != seal[1]:
        return None
    return released
