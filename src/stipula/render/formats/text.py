"""The report for a terminal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from click import style

from stipula.render.causes import CauseView
from stipula.render.changes import (
    ChangeGroup,
    count_changes,
    group_changes,
    is_description,
    path_label,
)
from stipula.render.escape import terminal_text
from stipula.render.findings import FindingGroup, WitnessText, label_of, source_of
from stipula.render.problems import ProblemGroup
from stipula.render.text_diff import description_lines, value_lines
from stipula.render.view import ReportView, Section
from stipula.render.wording import clip, plural, some_of

_NAMES_SHOWN = 5
_MEMBERS_SHOWN = 24
_VALUE_WIDTH = 110
_WITNESS_WIDTH = 160
_SUBJECTS_SHOWN = 3
_CAUSES_EXPLAINED = 60
_DESCRIPTIONS_SHOWN = 10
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
    body = map(_StyledLine, view.notes()) if view.is_quiet else _body(view)
    lines = [headline, *map(_StyledLine, view.context), *body, *_end(view)]
    if len(lines) > _SCREENFUL:
        lines += [_StyledLine(), headline]
    return "".join(f"{line.show(view.color)}\n" for line in lines)


def _body(view: ReportView) -> Iterator[_StyledLine]:
    if view.overview:
        yield from _heading("The worst")
        yield from (_StyledLine(clip(one.message, _VALUE_WIDTH), 1) for one in view.overview)
    for section in view.breaks:
        yield from _section(section, view)
    for group in view.problem_groups:
        is_aside = view.is_gate and group.severity != "error" and not view.show_all
        yield from _problems(group, _SUBJECTS_SHOWN if is_aside else len(group.problems))
    for section in view.remarks:
        yield from _section(section, view)
    if view.descriptions:
        yield from _heading(f"Description changes ({len(view.descriptions):,})")
        yield from _descriptions(view)
    if view.changes and view.show_all:
        yield from _heading(f"Changes: {count_changes(view.changes)}")
        yield from _changes(group_changes(view.changes), spell_descriptions=False)


def _end(view: ReportView) -> Iterator[_StyledLine]:
    if view.left_out or (view.is_quiet and view.problems):
        yield from () if view.is_quiet else [_StyledLine()]
        yield _StyledLine(f"{view.left_out} --all shows everything.".lstrip(), dim=True)
    if view.advice:
        sentence, command = view.advice
        yield from (_StyledLine(), _StyledLine(sentence), _StyledLine(command, 1, bold=True))


def _heading(title: str, tone: str = "") -> list[_StyledLine]:
    return [_StyledLine(), _StyledLine(title, tone=tone, bold=True)]


def _section(section: Section, view: ReportView) -> Iterator[_StyledLine]:
    yield from _heading(section.title, section.name)
    for rank, cause in enumerate(section.causes):
        if section.name == "compatible":
            for group in cause.groups:
                yield _StyledLine(
                    f"{group.where}: {group.example['message']}".removeprefix(": "), 1
                )
        elif view.show_all or (view.tells_each_finding and cause.open_findings):
            yield from _in_full(cause, view)
        elif section in view.breaks and rank < _CAUSES_EXPLAINED:
            yield from _in_brief(cause)
        else:
            end = cause.acknowledgement if section.name == "acknowledged" else f"(id {cause.id})"
            yield _StyledLine(f"{cause.message} {end}", 1)


def _in_full(cause: CauseView, view: ReportView) -> Iterator[_StyledLine]:
    """With each of its findings, which stands alone if there is just one."""
    with_ids = view.command == "check" or view.show_all
    yield _StyledLine()
    if cause.is_simple:
        yield from _finding(cause.lead, 1, with_ids=with_ids)
    else:
        yield _StyledLine(cause.message, 1, bold=True)
        for group in cause.groups if view.show_all else cause.serious_groups:
            yield from _finding(group, 2, with_ids=with_ids)
    yield from (_StyledLine(sentence, 2) for sentence in cause.remedies)
    if cause.entry and len(cause.findings) > 1:
        yield _StyledLine(f"cause id {cause.id}", 2, dim=True)


def _in_brief(cause: CauseView) -> Iterator[_StyledLine]:
    yield from (_StyledLine(), _StyledLine(cause.message, 1, bold=True))
    if (witness := cause.lead.witness_text(_WITNESS_WIDTH)) and witness.language == "http":
        yield from _witness(witness, 2, cause.state)
    elif witness:
        yield _StyledLine(f"{witness.caption}: {witness.text}", 2, tone=cause.state)
    if cause.remedies:
        yield _StyledLine(" ".join(cause.remedies), 2)
    count = sum(len(group.findings) for group in cause.serious_groups)
    facts = [
        f"id {cause.id}",
        source_of(cause.lead.example),
        plural(count, "finding") if count > 1 else "",
        f"in {some_of(cause.subjects, _SUBJECTS_SHOWN)}" if cause.subjects[2:] else "",
        f"used by {some_of(cause.affects, _SUBJECTS_SHOWN)}" if cause.affects else "",
        cause.calls,
        cause.acknowledgement,
    ]
    yield _StyledLine("  ".join(filter(None, facts)), 2, dim=True)


def _finding(group: FindingGroup, depth: int, *, with_ids: bool) -> Iterator[_StyledLine]:
    finding, inner = group.example, depth + 1
    yield _StyledLine(f"{group.where} [{finding['rule']}]".lstrip(), depth, bold=depth == 1)
    yield _StyledLine(finding["message"], inner)
    if witness := group.witness_text():
        yield from _witness(witness, inner, finding["verdict"])
    if group.affects:
        yield _StyledLine(f"Used by {some_of(group.affects, _NAMES_SHOWN)}", inner)
    if group.calls:
        yield _StyledLine(group.calls, inner)
    if group.acknowledgement:
        yield _StyledLine(group.acknowledgement, inner, tone="acknowledged")
    if len(group.findings) == 1:
        yield _StyledLine(f"id {finding['id']}  {source_of(finding)}".rstrip(), inner, dim=True)
    else:
        members = some_of(group.members(with_ids=with_ids), _MEMBERS_SHOWN)
        yield _StyledLine(f"In {members}", inner, dim=True)


def _witness(witness: WitnessText, depth: int, tone: str) -> Iterator[_StyledLine]:
    yield _StyledLine(f"{witness.caption}:", depth)
    for line in witness.text.split("\n"):
        yield _StyledLine(line, depth + 1 if line else 0, tone=tone)


def _descriptions(view: ReportView) -> Iterator[_StyledLine]:
    # A watched server's words are what its reader is asked to trust.
    is_whole = view.show_all or view.command == "watch"
    shown = view.descriptions if is_whole else view.descriptions[:_DESCRIPTIONS_SHOWN]
    yield from _changes(group_changes(shown), spell_descriptions=True)
    if rest := view.descriptions[len(shown) :]:
        subjects = list(dict.fromkeys(filter(None, map(label_of, rest))))
        where = f", in {some_of(subjects, _MEMBERS_SHOWN)}" if subjects else ""
        yield from (_StyledLine(), _StyledLine(f"And {len(rest):,} more{where}.", 1))


def _problems(group: ProblemGroup, most: int) -> Iterator[_StyledLine]:
    yield from _heading(f"{group.severity} {group.rule} ({len(group.problems):,})", group.severity)
    told = list(group.told_once())
    for problem, others in told[:most]:
        first, *rest = problem["message"].split("\n")
        source = source_of(problem)
        parts = ("" if first.startswith(source) else source, label_of(problem), first)
        yield _StyledLine(": ".join(part for part in parts if part), 1)
        yield from (_StyledLine(line, 2) for line in rest)
        if others:
            yield _StyledLine(f"The same in {', '.join(others)}", 2)
    if told[most:]:
        yield _StyledLine(f"And {sum(1 + len(others) for _, others in told[most:]):,} more.", 1)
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
