"""Reports, changelogs and the site, as people read them.

Names load on first use, so that a command pays only for the format that it prints.
"""

from typing import TYPE_CHECKING

from stipula import lazy
from stipula.render.descriptions import description_changes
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
else:
    __getattr__ = lazy.exports(
        __name__,
        {
            "changelog": ["changelog_files", "changelog_index", "changelog_page"],
            "junit_writer": ["JunitCase", "junit_xml"],
            "site": ["site_files"],
            "templating": ["html_environment"],
        },
    )

__all__ = [
    "FORMATS",
    "Entry",
    "History",
    "JunitCase",
    "changelog_files",
    "changelog_index",
    "changelog_page",
    "clip",
    "description_changes",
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
