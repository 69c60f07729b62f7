"""Workflow commands, which GitHub Actions turns into annotations on files and lines."""

from dataclasses import replace

from stipula.render.escape import one_line, terminal_text
from stipula.render.notices import Notice, notices, repository_path
from stipula.render.view import ReportView
from stipula.render.wording import clip

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})
# The runner cuts a message at 4,096 characters, which would take its last lines.
_LINE_LIMIT = 1_200


def write(view: ReportView) -> str:
    lines = [
        view.headline,
        *map(terminal_text, replace(view, show_all=True).context),
        *map(_annotation, notices(view)),
    ]
    return "\n".join(lines) + "\n"


def _annotation(notice: Notice) -> str:
    file = notice.entry.get("file")
    properties = {
        "file": file and repository_path(file),
        "line": file and notice.entry.get("line"),
        "title": clip(notice.title, 250),
    }
    written = ",".join(
        f"{key}={one_line(str(value)).translate(_PROPERTY)}"
        for key, value in properties.items()
        if value
    )
    message = "\n".join(terminal_text(clip(line, _LINE_LIMIT)) for line in notice.told)
    return f"::{_COMMANDS[notice.level]} {written}::{message.translate(_DATA)}"
