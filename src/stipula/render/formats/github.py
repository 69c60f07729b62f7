"""Writes workflow commands, which GitHub Actions turns into annotations on files and lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stipula.render.escape import one_line, terminal_text
from stipula.render.findings import source_of
from stipula.render.notices import LEVELS, Level, Notice, notices, repository_path
from stipula.render.view import ReportView
from stipula.render.wording import clip, join_words

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_DATA_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
# The runner cuts a message at 4,096 characters, which would take its last lines.
_LINE_LIMIT = 1_200
_TITLE_LIMIT = 250
# GitHub keeps this many annotations of each level from one step, and silently drops the others.
_ANNOTATIONS_KEPT = 10


def write(view: ReportView) -> str:
    lines = [view.headline]
    lines += map(terminal_text, replace(view, show_all=True).context)
    found = notices(view)
    for level in LEVELS:
        lines += _write_level(level, [notice for notice in found if notice.level == level])
    return "\n".join(lines) + "\n"


def _write_level(level: Level, found: Sequence[Notice]) -> Iterator[str]:
    """Annotate as many notices as GitHub keeps, and print the others into the log."""
    if len(found) <= _ANNOTATIONS_KEPT:
        yield from map(_annotate, found)
        return
    ordered = _alternate_topics(found)
    # The last annotation says that there are more.
    annotated = ordered[: _ANNOTATIONS_KEPT - 1]
    logged = ordered[_ANNOTATIONS_KEPT - 1 :]
    yield from map(_annotate, annotated)
    yield (
        f"::{_COMMANDS[level]} title=And {len(logged)} more::GitHub shows only "
        f"{_ANNOTATIONS_KEPT} annotations of a kind. The log of this step has the others."
    )
    for notice in logged:
        first, *rest = notice.told
        yield _clean(join_words(level, source_of(notice.entry), first, separator=": "))
        yield from (f"  {_clean(line)}" for line in rest)


def _alternate_topics(found: Sequence[Notice]) -> list[Notice]:
    """Put the first notice of every topic first, so that no one cause takes all annotations."""
    seen: Counter[str] = Counter()
    turns = []
    for notice in found:
        turns.append((seen[notice.topic], notice))
        seen[notice.topic] += 1
    turns.sort(key=lambda turn: turn[0])
    return [notice for _, notice in turns]


def _annotate(notice: Notice) -> str:
    properties: dict[str, object] = {}
    file = notice.entry.get("file")
    if file:
        properties["file"] = repository_path(file)
        properties["line"] = notice.entry.get("line")
    properties["title"] = clip(notice.title, _TITLE_LIMIT)
    written = ",".join(
        f"{key}={one_line(str(value)).translate(_PROPERTY_ESCAPES)}"
        for key, value in properties.items()
        if value
    )
    message = "\n".join(map(_clean, notice.told))
    return f"::{_COMMANDS[notice.level]} {written}::{message.translate(_DATA_ESCAPES)}"


def _clean(line: str) -> str:
    return terminal_text(clip(line, _LINE_LIMIT))
