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
_FULL = MarkdownItems(characters=2_000, names=12, with_sources=True)
_BRIEF = MarkdownItems(characters=200, names=3)
_ICONS = {"breaking": "❌", "error": "❌", "undecided": "❓", "compatible": "✅"}


def write(view: ReportView) -> str:
    title = f"## {_ICONS.get(view.tone, '⚠️')} {view.title}\n\n{view.summary}".rstrip()
    baselines = [
        list_item(f"Baseline of {_BRIEF.code(contract)}: {_BRIEF.text(baseline)}")
        for contract, baseline in view.baselines
    ]
    problems = [item for group in view.problem_groups for item in _problems(group)]
    parts = [
        _fixed([title]),
        _fixed(baselines),
        *(_section(section, weight=6) for section in view.breaks),
        _fixed(_advice(view)),
        Chapter(f"Problems ({len(view.problems):,})", problems, weight=3),
        *(_section(section, weight=1) for section in view.remarks),
        Chapter(
            f"Description changes ({len(view.descriptions):,})",
            _changes(view.descriptions, _description),
            weight=3,
        ),
        Chapter(
            f"Changes: {count_changes(view.changes)}",
            _changes(view.changes, _change),
            is_folded=True,
        ),
    ]
    return fit(parts, _MAX_BYTES)


def _fixed(blocks: Sequence[str]) -> Chapter:
    return Chapter("", [Item(block, block) for block in blocks], weight=6)


def _advice(view: ReportView) -> list[str]:
    if view.advice is None:
        return []
    sentence, command = view.advice
    return [f"{sentence}\n\n{markdown_block(command, 'sh')}"]


def _section(section: Section, weight: int) -> Chapter:
    is_compatible = section.name == "compatible"
    items = []
    for group in section.groups:
        brief = list_item(_BRIEF.finding_line(group))
        items.append(Item(brief if is_compatible else _FULL.finding(group), brief))
    return Chapter(section.title, items, weight, is_folded=is_compatible)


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
