"""The output formats. Each is a module here with `write(view) -> str`, and a name below."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from stipula.errors import StipulaError

FORMATS = ("text", "json", "markdown", "github", "junit", "sarif", "html")


def render(
    report: Mapping[str, Any],
    format: str,
    *,
    fail_on: str = "undecided",
    color: bool = False,
    show_all: bool = False,
) -> str:
    """A report of `diff`, `lint` or `check` in one of `FORMATS`.

    `fail_on` is the mildest verdict that the run fails on; `color` matters to `text` only.
    `show_all` adds every finding and literal change to `text` and `markdown`.
    """
    from stipula.render.view import ReportView

    if format not in FORMATS:
        raise StipulaError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    text: str = import_module(f"{__name__}.{format}").write(
        ReportView(report, fail_on, color, show_all)
    )
    return text
