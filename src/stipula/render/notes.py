"""Writes the few lines in which a check that passed tells what it saw."""

from stipula.render.causes import CauseView
from stipula.render.changes import path_label
from stipula.render.entries import ChangeEntry, label_of
from stipula.render.problems import ProblemGroup
from stipula.render.text_diff import split_description
from stipula.render.view import ReportView, Section
from stipula.render.wording import clip, join_words

_MOST_NOTES = 6
_NOTE_WIDTH = 200


def write_notes(view: ReportView) -> list[str]:
    """Give each kind of remark an equal share of the lines, and count what is left over."""
    kinds = []
    for section in view.remarks:
        kinds.append([_note_cause(section, cause) for cause in section.causes])
    kinds.append([_note_description(change) for change in view.descriptions])
    warnings = [group for group in view.problem_groups if group.severity == "warning"]
    kinds.append([_note_warning(group) for group in warnings])
    kinds = [notes for notes in kinds if notes]

    shown = []
    for notes in kinds:
        shown += notes[: _MOST_NOTES // len(kinds)]
    left_over = sum(map(len, kinds)) - len(shown)
    if left_over:
        shown.append(f"And {left_over:,} more.")
    return shown


def _note_cause(section: Section, cause: CauseView) -> str:
    message = clip(cause.message, _NOTE_WIDTH)
    return join_words(f"{section.label}:", message, cause.acknowledgement)


def _note_description(change: ChangeEntry) -> str:
    split = split_description(change)
    edits = []
    if split.old:
        edits.append(f"- {clip(split.old, _NOTE_WIDTH)}")
    if split.new:
        edits.append(f"+ {clip(split.new, _NOTE_WIDTH)}")
    where = join_words(label_of(change), path_label(change))
    return f"Text {change['kind']}: {where}: {' '.join(edits)}"


def _note_warning(group: ProblemGroup) -> str:
    first = group.problems[0]
    message = join_words(label_of(first), first["message"], separator=": ")
    return f"Warning {group.rule} ({len(group.problems):,}): {clip(message, _NOTE_WIDTH)}"
