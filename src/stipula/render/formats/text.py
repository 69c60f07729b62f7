"""The report for a terminal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from click import style

from stipula.render.changes import ChangeGroup, is_description, path_label
from stipula.render.digest import Digest, Section
from stipula.render.escape import terminal_text
from stipula.render.findings import FindingGroup, label_of, source_of
from stipula.render.problems import ProblemGroup
from stipula.render.text_diff import description_lines, value_lines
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


class _Line(NamedTuple):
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


def write(digest: Digest) -> str:
    headline = _Line(digest.headline, tone=digest.tone, bold=True)
    lines = [headline, *_body(digest)]
    if len(lines) > _SCREENFUL:
        lines += [_Line(), headline]
    return "".join(f"{line.show(digest.color)}\n" for line in lines)


def _body(digest: Digest) -> Iterator[_Line]:
    for contract, baseline in digest.baselines:
        yield _Line(f"Baseline of {contract}: {baseline}")
    for section in digest.breaks:
        yield from _section(section, digest)
    for group in digest.problem_groups:
        yield from _problems(group)
    for section in digest.remarks:
        yield from _section(section, digest)
    if digest.descriptions:
        yield from _heading(f"Description changes ({len(digest.descriptions):,})")
        yield from _changes(digest.description_groups, spell_descriptions=True)
    if digest.changes:
        yield from _heading(f"Changes: {digest.change_count}")
        yield from _changes(digest.change_groups, spell_descriptions=False)
    if digest.advice:
        sentence, command = digest.advice
        yield from (_Line(), _Line(sentence), _Line(command, 1, bold=True))


def _heading(title: str, tone: str = "") -> list[_Line]:
    return [_Line(), _Line(title, tone=tone, bold=True)]


def _section(section: Section, digest: Digest) -> Iterator[_Line]:
    yield from _heading(section.title, section.name)
    for group in section.groups:
        if section.name == "compatible":
            yield _Line(f"{_where(group)}: {group.example['message']}".removeprefix(": "), 1)
        else:
            yield from _finding(group, with_ids=digest.command == "check")


def _where(group: FindingGroup) -> str:
    subjects = group.subjects
    who = plural(len(subjects), "subject") if len(subjects) > 1 else "".join(subjects)
    return f"{who} {group.spot}".strip()


def _finding(group: FindingGroup, *, with_ids: bool) -> Iterator[_Line]:
    finding = group.example
    yield _Line()
    yield _Line(f"{_where(group)} [{finding['rule']}]".lstrip(), 1, bold=True)
    yield _Line(finding["message"], 2)
    if finding.get("witness"):
        yield _Line(f"{group.witness_caption}:", 2)
        yield _Line(compact_json(finding["witness"]["value"]), 3, tone=finding["verdict"])
    if group.affects:
        yield _Line(f"Used by {some_of(group.affects, _NAMES_SHOWN)}", 2)
    if group.acknowledgement:
        yield _Line(group.acknowledgement, 2, tone="acknowledged")
    if len(group.findings) == 1:
        yield _Line(f"id {finding['id']}  {source_of(finding)}".rstrip(), 2, dim=True)
    else:
        yield _Line(f"In {some_of(group.members(with_ids=with_ids), _MEMBERS_SHOWN)}", 2, dim=True)


def _problems(group: ProblemGroup) -> Iterator[_Line]:
    yield from _heading(f"{group.severity} {group.rule} ({len(group.problems):,})", group.severity)
    for problem, others in group.told_once():
        first, *rest = problem["message"].split("\n")
        source = source_of(problem)
        parts = ("" if first.startswith(source) else source, label_of(problem), first)
        yield _Line(": ".join(part for part in parts if part), 1)
        yield from (_Line(line, 2) for line in rest)
        if others:
            yield _Line(f"The same in {', '.join(others)}", 2)
    if group.clients:
        yield _Line(f"Clients: {', '.join(group.clients)}", 1, dim=True)
    if group.fix:
        yield _Line(f"Fix: {group.fix}", 1, tone="compatible")


def _changes(groups: Sequence[ChangeGroup], *, spell_descriptions: bool) -> Iterator[_Line]:
    for group in groups:
        yield _Line()
        yield _Line(some_of(group.subjects, _NAMES_SHOWN) or "Added and removed", 1, bold=True)
        for change in group.changes:
            label = f"{change['kind']} {path_label(change)}"
            if spell_descriptions:
                values = description_lines(change)
            elif is_description(change):
                label, values = f"{label} (shown above)", []
            else:
                values = value_lines(change, _VALUE_WIDTH)
            yield _Line(label, 2)
            yield from (_Line(value, 3, tone=value[0]) for value in values)
