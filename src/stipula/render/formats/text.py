"""The report for a terminal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from click import style

from stipula.render.changes import (
    ChangeGroup,
    count_changes,
    group_changes,
    is_description,
    path_label,
)
from stipula.render.escape import terminal_text
from stipula.render.findings import FindingGroup, label_of, source_of
from stipula.render.problems import ProblemGroup
from stipula.render.text_diff import description_lines, value_lines
from stipula.render.view import ReportView, Section
from stipula.render.wording import compact_json, plural, some_of

_NAMES_SHOWN = 5
_MEMBERS_SHOWN = 24
_VALUE_WIDTH = 110
_SCREENFUL = 40
_COLORS = {
    "breaking": "red",
    "error": "red",
    "-": "red",
    "undecided": "magenta",
    "review": "yellow",
    "warning": "yellow",
    "acknowledged": "cyan",
    "hint": "cyan",
    "compatible": "green",
    "+": "green",
}


class _StyledLine(NamedTuple):
    """Text that is not yet escaped, so that no line can skip the escaping."""

    text: str = ""
    depth: int = 0
    tone: str = ""
    bold: bool = False
    dim: bool = False

    def show(self, color: bool) -> str:
        text = terminal_text(self.text)
        if color and (self.tone or self.bold or self.dim):
            text = style(text, _COLORS.get(self.tone), bold=self.bold or None, dim=self.dim or None)
        return "  " * self.depth + text


def write(view: ReportView) -> str:
    headline = _StyledLine(view.headline, tone=view.tone, bold=True)
    lines = [headline, *_body(view)]
    if len(lines) > _SCREENFUL:
        lines += [_StyledLine(), headline]
    return "".join(f"{line.show(view.color)}\n" for line in lines)


def _body(view: ReportView) -> Iterator[_StyledLine]:
    for contract, baseline in view.baselines:
        yield _StyledLine(f"Baseline of {contract}: {baseline}")
    for section in view.breaks:
        yield from _section(section, view)
    for group in view.problem_groups:
        yield from _problems(group)
    for section in view.remarks:
        yield from _section(section, view)
    if view.descriptions:
        yield from _heading(f"Description changes ({len(view.descriptions):,})")
        yield from _changes(group_changes(view.descriptions), spell_descriptions=True)
    if view.changes:
        yield from _heading(f"Changes: {count_changes(view.changes)}")
        yield from _changes(group_changes(view.changes), spell_descriptions=False)
    if view.advice:
        sentence, command = view.advice
        yield from (_StyledLine(), _StyledLine(sentence), _StyledLine(command, 1, bold=True))


def _heading(title: str, tone: str = "") -> list[_StyledLine]:
    return [_StyledLine(), _StyledLine(title, tone=tone, bold=True)]


def _section(section: Section, view: ReportView) -> Iterator[_StyledLine]:
    yield from _heading(section.title, section.name)
    for group in section.groups:
        if section.name == "compatible":
            yield _StyledLine(f"{_where(group)}: {group.example['message']}".removeprefix(": "), 1)
        else:
            yield from _finding(group, with_ids=view.command == "check")


def _where(group: FindingGroup) -> str:
    subjects = group.subjects
    who = plural(len(subjects), "subject") if len(subjects) > 1 else "".join(subjects)
    return f"{who} {group.spot}".strip()


def _finding(group: FindingGroup, *, with_ids: bool) -> Iterator[_StyledLine]:
    finding = group.example
    yield _StyledLine()
    yield _StyledLine(f"{_where(group)} [{finding['rule']}]".lstrip(), 1, bold=True)
    yield _StyledLine(finding["message"], 2)
    if finding.get("witness"):
        yield _StyledLine(f"{group.witness_caption}:", 2)
        yield _StyledLine(compact_json(finding["witness"]["value"]), 3, tone=finding["verdict"])
    if group.affects:
        yield _StyledLine(f"Used by {some_of(group.affects, _NAMES_SHOWN)}", 2)
    if group.acknowledgement:
        yield _StyledLine(group.acknowledgement, 2, tone="acknowledged")
    if len(group.findings) == 1:
        yield _StyledLine(f"id {finding['id']}  {source_of(finding)}".rstrip(), 2, dim=True)
    else:
        yield _StyledLine(
            f"In {some_of(group.members(with_ids=with_ids), _MEMBERS_SHOWN)}", 2, dim=True
        )


def _problems(group: ProblemGroup) -> Iterator[_StyledLine]:
    yield from _heading(f"{group.severity} {group.rule} ({len(group.problems):,})", group.severity)
    for problem, others in group.told_once():
        first, *rest = problem["message"].split("\n")
        source = source_of(problem)
        parts = ("" if first.startswith(source) else source, label_of(problem), first)
        yield _StyledLine(": ".join(part for part in parts if part), 1)
        yield from (_StyledLine(line, 2) for line in rest)
        if others:
            yield _StyledLine(f"The same in {', '.join(others)}", 2)
    if group.clients:
        yield _StyledLine(f"Clients: {', '.join(group.clients)}", 1, dim=True)
    if group.fix:
        yield _StyledLine(f"Fix: {group.fix}", 1, tone="compatible")


def _changes(groups: Sequence[ChangeGroup], *, spell_descriptions: bool) -> Iterator[_StyledLine]:
    for group in groups:
        yield _StyledLine()
        yield _StyledLine(
            some_of(group.subjects, _NAMES_SHOWN) or "Added and removed", 1, bold=True
        )
        for change in group.changes:
            label = f"{change['kind']} {path_label(change)}"
            if spell_descriptions:
                values = description_lines(change)
            elif is_description(change):
                label, values = f"{label} (shown above)", []
            else:
                values = value_lines(change, _VALUE_WIDTH)
            yield _StyledLine(label, 2)
            yield from (_StyledLine(value, 3, tone=value[0]) for value in values)
