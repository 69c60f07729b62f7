"""Reports, changelogs and the site, as people read them.

Names load on first use, so that a command pays only for the format that it prints.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from stipula.render.escape import (
    markdown_block,
    markdown_code,
    markdown_text,
    terminal_text,
    xml_text,
)
from stipula.render.formats import FORMATS, render
from stipula.render.history import Entry, History
from stipula.render.wording import clip, plural

if TYPE_CHECKING:
    from stipula.render.changelog import changelog_files, changelog_index, changelog_page
    from stipula.render.junit_writer import JunitCase, junit_xml
    from stipula.render.site import site_files
    from stipula.render.templating import html_environment

_MODULE_OF = {
    "JunitCase": "junit_writer",
    "changelog_files": "changelog",
    "changelog_index": "changelog",
    "changelog_page": "changelog",
    "html_environment": "templating",
    "junit_xml": "junit_writer",
    "site_files": "site",
}

__all__ = [
    "FORMATS",
    "Entry",
    "History",
    "JunitCase",
    "changelog_files",
    "changelog_index",
    "changelog_page",
    "clip",
    "html_environment",
    "junit_xml",
    "markdown_block",
    "markdown_code",
    "markdown_text",
    "plural",
    "render",
    "site_files",
    "terminal_text",
    "xml_text",
]


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
