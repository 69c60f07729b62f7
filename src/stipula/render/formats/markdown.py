"""The report for a pull request. It fits one GitHub comment, however large the change."""

from collections.abc import Callable, Iterator, Sequence

from stipula.render.changes import ChangeJson, count_changes, group_changes, is_description
from stipula.render.escape import markdown_block
from stipula.render.findings import label_of, source_of
from stipula.render.fitting import Chapter, Item, fit
from stipula.render.markdown_items import MarkdownItems, list_item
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


def write(view: ReportView) -> str:
    title = f"## {_ICONS.get(view.tone, '⚠️')} {view.title}\n\n{view.summary}".rstrip()
    parts = [_fixed([title]), _fixed([list_item(_FULL.text(line)) for line in view.context])]
    if view.is_quiet:
        parts.append(_fixed([list_item(_FULL.text(note)) for note in view.notes()]))
    else:
        parts += _body(view)
    if view.left_out:
        parts.append(_fixed([f"{view.left_out} `--all` shows everything."]))
    return fit(parts, _MAX_BYTES)


def _body(view: ReportView) -> Iterator[Chapter]:
    worst = [list_item(_BRIEF.text(cause.message)) for cause in view.overview]
    yield Chapter("The worst", [Item(line, line) for line in worst], weight=6)
    yield from (_section(section, view, weight=6) for section in view.breaks)
    yield _fixed(_advice(view))
    problems = [item for group in view.problem_groups for item in _problems(group)]
    yield Chapter(f"Problems ({len(view.problems):,})", problems, weight=3)
    yield from (_section(section, view, weight=1) for section in view.remarks)
    title = f"Description changes ({len(view.descriptions):,})"
    is_long = len(view.descriptions) > _OPEN_DESCRIPTIONS
    yield Chapter(title, _changes(view.descriptions, _description), weight=3, is_folded=is_long)
    if view.show_all:
        title = f"Changes: {count_changes(view.changes)}"
        yield Chapter(title, _changes(view.changes, _change), is_folded=True)


def _fixed(blocks: Sequence[str]) -> Chapter:
    return Chapter("", [Item(block, block) for block in blocks], weight=6)


def _advice(view: ReportView) -> list[str]:
    if view.advice is None:
        return []
    sentence, command = view.advice
    return [f"{sentence}\n\n{markdown_block(command, 'sh')}"]


def _section(section: Section, view: ReportView, weight: int) -> Chapter:
    if section.name == "compatible":
        groups = (group for cause in section.causes for group in cause.groups)
        lines = [list_item(_BRIEF.finding_line(group)) for group in groups]
        return Chapter(section.title, [Item(line, line) for line in lines], weight, is_folded=True)
    items = []
    for cause in section.causes:
        told = cause.groups if view.show_all else cause.serious_groups
        full = _FULL.cause(cause, told if view.tells_each_finding else ())
        items.append(
            Item(full, list_item(f"{_BRIEF.text(cause.message)} (id {_BRIEF.code(cause.id)})"))
        )
    return Chapter(section.title, items, weight)


def _problems(group: ProblemGroup) -> Iterator[Item]:
    paragraphs = [f"#### {group.severity}: {_BRIEF.code(group.rule)} ({len(group.problems):,})"]
    if group.clients:
        paragraphs.append(f"Clients: {_FULL.text(', '.join(group.clients))}")
    if group.fix:
        paragraphs.append(f"Fix: {_FULL.text(group.fix)}")
    heading = "\n\n".join(paragraphs)
    for problem, others in group.told_once():
        subject, source = label_of(problem), source_of(problem)
        lead = f"{_BRIEF.code(subject)}: " if subject else ""
        end = f" ({_BRIEF.code(source)})" if source else ""
        same = f"The same in {some_of(others, _FULL.names, _BRIEF.code)}" if others else ""
        full = list_item(lead + _FULL.text(problem["message"]) + end, same)
        yield Item(full, list_item(lead + _BRIEF.text(problem["message"])), heading)


def _changes(changes: Sequence[ChangeJson], in_full: Callable[[ChangeJson], str]) -> list[Item]:
    items = []
    for group in group_changes(changes):
        heading = _BRIEF.change_heading(group)
        items += [
            Item(in_full(change), list_item(_BRIEF.change_line(change)), heading)
            for change in group.changes
        ]
    return items


def _description(change: ChangeJson) -> str:
    lines = description_lines(change, _FULL.characters)
    return list_item(_FULL.change_line(change), markdown_block("\n".join(lines), "diff"))


def _change(change: ChangeJson) -> str:
    if is_description(change):
        return list_item(f"{_FULL.change_line(change)} (shown above)")
    return _FULL.change(change)
