"""Writes the report for a terminal."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from click import style

from stipula.render.causes import CauseView
from stipula.render.changes import count_changes, group_changes, path_label
from stipula.render.descriptions import is_description
from stipula.render.entries import ChangeEntry, label_of
from stipula.render.escape import terminal_text
from stipula.render.findings import FindingGroup, WitnessText, source_of
from stipula.render.notes import write_notes
from stipula.render.problems import ProblemGroup
from stipula.render.text_diff import description_lines, value_lines
from stipula.render.view import ReportView, Section
from stipula.render.wording import clip, join_words, plural, some_of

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


class _Line(NamedTuple):
    """Holds text that is not yet escaped, so that no line can skip the escaping."""

    text: str = ""
    depth: int = 0
    tone: str = ""
    bold: bool = False
    dim: bool = False

    def show(self, color: bool) -> str:
        text = terminal_text(self.text)
        if color and (self.tone or self.bold or self.dim):
            # For False, click would write a code that switches the style off.
            text = style(text, _COLORS.get(self.tone), bold=self.bold or None, dim=self.dim or None)
        return "  " * self.depth + text


_EMPTY = _Line()


def write(view: ReportView) -> str:
    headline = _Line(view.headline, tone=view.tone, bold=True)
    lines = [headline, *map(_Line, view.context)]
    if view.is_quiet:
        lines += map(_Line, write_notes(view))
    else:
        lines += _write_body(view)
    lines += _write_end(view)
    if len(lines) > _SCREENFUL:
        # The first line has scrolled away by now.
        lines += [_EMPTY, headline]
    return "".join(f"{line.show(view.color)}\n" for line in lines)


def _write_body(view: ReportView) -> Iterator[_Line]:
    if view.overview:
        yield from _write_heading("The worst")
        for cause in view.overview:
            yield _Line(clip(cause.message, _VALUE_WIDTH), 1)
    for section in view.breaks:
        yield from _write_section(section, view)
    for group in view.problem_groups:
        is_aside = view.is_gate and group.severity != "error" and not view.show_all
        most = _SUBJECTS_SHOWN if is_aside else len(group.problems)
        yield from _write_problems(group, most)
    for section in view.remarks:
        yield from _write_section(section, view)
    if view.descriptions:
        yield from _write_heading(f"Description changes ({len(view.descriptions):,})")
        yield from _write_descriptions(view)
    if view.changes and view.show_all:
        yield from _write_heading(f"Changes: {count_changes(view.changes)}")
        yield from _write_changes(view.changes, _write_change)


def _write_end(view: ReportView) -> Iterator[_Line]:
    if view.left_out and not view.is_quiet:
        yield _EMPTY
    if view.left_out or (view.is_quiet and view.problems):
        yield _Line(join_words(view.left_out, "--all shows everything."), dim=True)
    if view.advice:
        yield _EMPTY
        yield _Line(view.advice.sentence)
        yield _Line(view.advice.command, 1, bold=True)


def _write_heading(title: str, tone: str = "") -> list[_Line]:
    return [_EMPTY, _Line(title, tone=tone, bold=True)]


def _write_section(section: Section, view: ReportView) -> Iterator[_Line]:
    yield from _write_heading(section.title, section.name)
    for rank, cause in enumerate(section.causes):
        if section.name == "compatible":
            for group in cause.groups:
                yield _Line(join_words(group.where, group.example["message"], separator=": "), 1)
        elif view.show_all or (view.tells_each_finding and cause.open_findings):
            yield from _write_in_full(cause, view)
        elif section in view.breaks and rank < _CAUSES_EXPLAINED:
            yield from _write_in_brief(cause)
        elif section.name == "acknowledged":
            yield _Line(f"{cause.message} {cause.acknowledgement}", 1)
        else:
            yield _Line(f"{cause.message} (id {cause.id})", 1)


def _write_in_full(cause: CauseView, view: ReportView) -> Iterator[_Line]:
    """Write a cause with each of its findings. A single finding stands for its cause."""
    with_ids = view.command == "check" or view.show_all
    yield _EMPTY
    if cause.is_simple:
        yield from _write_finding(cause.lead, 1, with_ids=with_ids)
    else:
        yield _Line(cause.message, 1, bold=True)
        for group in view.groups_to_tell(cause):
            yield from _write_finding(group, 2, with_ids=with_ids)
    for sentence in cause.remedies:
        yield _Line(sentence, 2)
    if cause.has_own_id:
        yield _Line(f"cause id {cause.id}", 2, dim=True)


def _write_in_brief(cause: CauseView) -> Iterator[_Line]:
    yield _EMPTY
    yield _Line(cause.message, 1, bold=True)
    witness = cause.lead.witness_text(_WITNESS_WIDTH)
    if witness and witness.language == "http":
        yield from _write_witness(witness, 2, cause.state)
    elif witness:
        yield _Line(f"{witness.caption}: {witness.text}", 2, tone=cause.state)
    if cause.remedies:
        yield _Line(" ".join(cause.remedies), 2)

    facts = [f"id {cause.id}", source_of(cause.lead.example)]
    count = sum(len(group.findings) for group in cause.serious_groups)
    if count > 1:
        facts.append(plural(count, "finding"))
    # The message itself names up to two subjects.
    if len(cause.subjects) > 2:
        facts.append(f"in {some_of(cause.subjects, _SUBJECTS_SHOWN)}")
    if cause.affects:
        facts.append(f"used by {some_of(cause.affects, _SUBJECTS_SHOWN)}")
    facts += [cause.calls, cause.acknowledgement]
    yield _Line(join_words(*facts, separator="  "), 2, dim=True)


def _write_finding(group: FindingGroup, depth: int, *, with_ids: bool) -> Iterator[_Line]:
    finding = group.example
    inner = depth + 1
    yield _Line(join_words(group.where, f"[{finding['rule']}]"), depth, bold=depth == 1)
    yield _Line(finding["message"], inner)
    witness = group.witness_text()
    if witness:
        yield from _write_witness(witness, inner, finding["verdict"])
    if group.affects:
        yield _Line(f"Used by {some_of(group.affects, _NAMES_SHOWN)}", inner)
    if group.calls:
        yield _Line(group.calls, inner)
    if group.acknowledgement:
        yield _Line(group.acknowledgement, inner, tone="acknowledged")
    if len(group.findings) == 1:
        identity = join_words(f"id {finding['id']}", source_of(finding), separator="  ")
        yield _Line(identity, inner, dim=True)
    else:
        members = some_of(group.members(with_ids=with_ids), _MEMBERS_SHOWN)
        yield _Line(f"In {members}", inner, dim=True)


def _write_witness(witness: WitnessText, depth: int, tone: str) -> Iterator[_Line]:
    yield _Line(f"{witness.caption}:", depth)
    for line in witness.text.split("\n"):
        if line:
            yield _Line(line, depth + 1, tone=tone)
        else:
            yield _EMPTY


def _write_descriptions(view: ReportView) -> Iterator[_Line]:
    # A watched server's words are what its reader is asked to trust.
    if view.show_all or view.command == "watch":
        yield from _write_changes(view.descriptions, _write_description)
        return
    yield from _write_changes(view.descriptions[:_DESCRIPTIONS_SHOWN], _write_description)
    rest = view.descriptions[_DESCRIPTIONS_SHOWN:]
    if not rest:
        return
    sentence = f"And {len(rest):,} more"
    subjects = [label for label in dict.fromkeys(map(label_of, rest)) if label]
    if subjects:
        sentence += f", in {some_of(subjects, _MEMBERS_SHOWN)}"
    yield _EMPTY
    yield _Line(f"{sentence}.", 1)


def _write_problems(group: ProblemGroup, most: int) -> Iterator[_Line]:
    title = f"{group.severity} {group.rule} ({len(group.problems):,})"
    yield from _write_heading(title, group.severity)
    told = list(group.told_once())
    for problem, others in told[:most]:
        first, *rest = problem["message"].split("\n")
        source = source_of(problem)
        if first.startswith(source):
            source = ""
        yield _Line(join_words(source, label_of(problem), first, separator=": "), 1)
        for line in rest:
            yield _Line(line, 2)
        if others:
            yield _Line(f"The same in {', '.join(others)}", 2)
    untold = sum(1 + len(others) for _, others in told[most:])
    if untold:
        yield _Line(f"And {untold:,} more.", 1)
    if group.clients:
        yield _Line(f"Clients: {', '.join(group.clients)}", 1, dim=True)
    if group.fix:
        yield _Line(f"Fix: {group.fix}", 1, tone="compatible")


def _write_changes(
    changes: Sequence[ChangeEntry], write_one: Callable[[ChangeEntry], list[_Line]]
) -> Iterator[_Line]:
    for group in group_changes(changes):
        yield _EMPTY
        yield _Line(some_of(group.subjects, _NAMES_SHOWN) or "Added and removed", 1, bold=True)
        for change in group.changes:
            yield from write_one(change)


def _write_description(change: ChangeEntry) -> list[_Line]:
    return _write_values(change, description_lines(change))


def _write_change(change: ChangeEntry) -> list[_Line]:
    if is_description(change):
        return [_Line(f"{change['kind']} {path_label(change)} (shown above)", 2)]
    return _write_values(change, value_lines(change, _VALUE_WIDTH))


def _write_values(change: ChangeEntry, values: Sequence[str]) -> list[_Line]:
    """Each of `values` starts with the sign, `-` or `+`, that gives it its colour."""
    label = _Line(f"{change['kind']} {path_label(change)}", 2)
    return [label, *(_Line(value, 3, tone=value[0]) for value in values)]
