"""Writes the report for a pull request. It fits one GitHub comment, however large the change."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from stipula.render.changes import count_changes, group_changes
from stipula.render.descriptions import is_description
from stipula.render.entries import ChangeEntry, label_of
from stipula.render.escape import markdown_block
from stipula.render.findings import source_of
from stipula.render.fitting import Chapter, Item, fit
from stipula.render.markdown_items import MarkdownItems, list_item
from stipula.render.notes import write_notes
from stipula.render.problems import ProblemGroup
from stipula.render.text_diff import description_lines
from stipula.render.view import ReportView, Section
from stipula.render.wording import some_of

# GitHub allows 65,536 characters. Bytes are safe however it counts, and leave room for a preface.
_MAX_BYTES = 60_000
_FULL = MarkdownItems(characters=2_000, names=5, with_sources=True)
_BRIEF = MarkdownItems(characters=200, names=3)
_OPEN_DESCRIPTIONS = 10
_ICONS = {"breaking": "❌", "error": "❌", "undecided": "❓", "compatible": "✅"}
# Chapters that do not fit whole share the room in these proportions.
_ESSENTIAL = 6
_IMPORTANT = 3
_MINOR = 1


def write(view: ReportView) -> str:
    title = f"## {_ICONS.get(view.tone, '⚠️')} {view.title}\n\n{view.summary}".rstrip()
    chapters = [_untitled([title]), _untitled(_list_lines(view.context))]
    if view.is_quiet:
        chapters.append(_untitled(_list_lines(write_notes(view))))
    else:
        chapters += _write_body(view)
    if view.left_out:
        chapters.append(_untitled([f"{view.left_out} `--all` shows everything."]))
    return fit(chapters, _MAX_BYTES)


def _write_body(view: ReportView) -> Iterator[Chapter]:
    worst = [list_item(_BRIEF.text(cause.message)) for cause in view.overview]
    yield Chapter("The worst", _unshortened(worst), _ESSENTIAL)
    for section in view.breaks:
        yield _write_section(section, view, _ESSENTIAL)
    if view.advice:
        command = markdown_block(view.advice.command, "sh")
        yield _untitled([f"{view.advice.sentence}\n\n{command}"])

    problems = [item for group in view.problem_groups for item in _write_problems(group)]
    yield Chapter(f"Problems ({len(view.problems):,})", problems, _IMPORTANT)
    for section in view.remarks:
        yield _write_section(section, view, _MINOR)
    yield Chapter(
        f"Description changes ({len(view.descriptions):,})",
        _write_changes(view.descriptions, _write_description),
        _IMPORTANT,
        is_folded=len(view.descriptions) > _OPEN_DESCRIPTIONS,
    )
    if view.show_all:
        title = f"Changes: {count_changes(view.changes)}"
        yield Chapter(title, _write_changes(view.changes, _write_change), _MINOR, is_folded=True)


def _list_lines(lines: Iterable[str]) -> list[str]:
    return [list_item(_FULL.text(line)) for line in lines]


def _unshortened(blocks: Iterable[str]) -> list[Item]:
    return [Item(full=block, brief=block) for block in blocks]


def _untitled(blocks: Iterable[str]) -> Chapter:
    return Chapter("", _unshortened(blocks), _ESSENTIAL)


def _write_section(section: Section, view: ReportView, weight: int) -> Chapter:
    if section.name == "compatible":
        groups = [group for cause in section.causes for group in cause.groups]
        lines = [list_item(_BRIEF.finding_line(group)) for group in groups]
        return Chapter(section.title, _unshortened(lines), weight, is_folded=True)
    items = []
    for cause in section.causes:
        full = _FULL.cause(cause, view.groups_to_tell(cause))
        brief = list_item(f"{_BRIEF.text(cause.message)} (id {_BRIEF.code(cause.id)})")
        items.append(Item(full, brief))
    return Chapter(section.title, items, weight)


def _write_problems(group: ProblemGroup) -> Iterator[Item]:
    heading = f"#### {group.severity}: {_BRIEF.code(group.rule)} ({len(group.problems):,})"
    if group.clients:
        heading += f"\n\nClients: {_FULL.text(', '.join(group.clients))}"
    if group.fix:
        heading += f"\n\nFix: {_FULL.text(group.fix)}"

    for problem, others in group.told_once():
        lead = ""
        if label_of(problem):
            lead = f"{_BRIEF.code(label_of(problem))}: "
        line = lead + _FULL.text(problem["message"])
        if source_of(problem):
            line += f" ({_BRIEF.code(source_of(problem))})"
        repeats = ""
        if others:
            repeats = f"The same in {some_of(others, _FULL.names, _BRIEF.code)}"
        brief = list_item(lead + _BRIEF.text(problem["message"]))
        yield Item(list_item(line, repeats), brief, heading)


def _write_changes(
    changes: Sequence[ChangeEntry], write_in_full: Callable[[ChangeEntry], str]
) -> list[Item]:
    items = []
    for group in group_changes(changes):
        heading = _BRIEF.change_heading(group)
        for change in group.changes:
            brief = list_item(_BRIEF.change_line(change))
            items.append(Item(write_in_full(change), brief, heading))
    return items


def _write_description(change: ChangeEntry) -> str:
    lines = description_lines(change, _FULL.characters)
    return list_item(_FULL.change_line(change), markdown_block("\n".join(lines), "diff"))


def _write_change(change: ChangeEntry) -> str:
    if is_description(change):
        return list_item(f"{_FULL.change_line(change)} (shown above)")
    return _FULL.change(change)
