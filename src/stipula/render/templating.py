"""The Jinja environment of every HTML page."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from stipula.render import changes, descriptions, entries, findings, text_diff
from stipula.render.escape import visible
from stipula.render.filters import NarrowedReport, PageFilter
from stipula.render.wording import clip, compact_json, plural, pretty_json, some_of

_FILTERS = {
    "captioned_values": changes.captioned_values,
    "clip": clip,
    "compact_json": compact_json,
    "count_changes": changes.count_changes,
    "group_changes": changes.group_changes,
    "count_edits": changes.count_edits,
    "json": pretty_json,
    "label": entries.label_of,
    "marked_lines": text_diff.marked_lines,
    "path_label": changes.path_label,
    "plural": plural,
    "some_of": some_of,
    "source": findings.source_of,
    "split_description": text_diff.split_description,
}


def html_environment(*packages: str) -> Environment:
    """Finds templates in the `templates` folder of each package, and then in ours."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "stipula.render")]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_show_hidden_characters,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(_FILTERS)
    environment.tests["description"] = descriptions.is_description
    environment.globals |= {"NarrowedReport": NarrowedReport, "PageFilter": PageFilter}
    return environment


def _show_hidden_characters(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return visible(value)
    return value
