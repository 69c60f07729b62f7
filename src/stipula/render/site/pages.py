"""Decides which files a site has, and fills them."""

import json
from collections.abc import Iterator, Sequence

from jinja2 import Environment

from stipula.contract.model import Contract
from stipula.documents.json_types import JsonObject
from stipula.render.changes import SIDE_TITLES
from stipula.render.escape import visible
from stipula.render.history import History
from stipula.render.site import navigation, operations, prose
from stipula.render.site.contracts import ContractView
from stipula.render.site.examples.curl import MCP_REVISION
from stipula.render.site.examples.values import indent_json
from stipula.render.site.field_lists import PageFields
from stipula.render.site.search_index import build_search_index
from stipula.render.site.slugs import slug_of, slugs
from stipula.render.templating import html_environment
from stipula.stack import stack_safe

_FILTERS = {
    "anchor_of_tag": navigation.anchor_of_tag,
    "group_by_schema": operations.group_by_schema,
    "group_parameters": operations.group_parameters,
    "identify_response": operations.identify_response,
    "indent_json": indent_json,
    "list_servers": operations.list_servers,
    "markdown": prose.render_prose,
    "slug": slug_of,
    "summarise": prose.summarise,
}


@stack_safe
def site_files(
    contracts: Sequence[tuple[Contract, History]], *, title: str = "Contracts"
) -> dict[str, str]:
    """Give the text of every file of the site, by its relative path."""
    for contract, _ in contracts:
        if not contract.tolerates_defects:
            contract.require_sound()
    folders = slugs([history.name for _, history in contracts])
    views = [ContractView(one, history, folders[history.name]) for one, history in contracts]

    environment = html_environment("stipula.render.site")
    environment.filters.update(_FILTERS)
    environment.tests["safe_address"] = prose.is_safe_address
    environment.globals |= {
        "site_title": title,
        "contracts": views,
        "MCP_REVISION": MCP_REVISION,
        "SIDE_TITLES": SIDE_TITLES,
    }
    return dict(_write_files(environment, views))


def _write_files(
    environment: Environment, contracts: Sequence[ContractView]
) -> Iterator[tuple[str, str]]:
    def fill(template: str, **context: object) -> str:
        return environment.get_template(template).render(context)

    for asset in ("site.css", "site.js", "search.js"):
        yield asset, fill(asset)
    # Written into every page, the sidebar would make a site grow quadratically.
    yield "contents.js", _write_script("CONTENTS", _list_contents(contracts))
    subjects = [view for contract in contracts for view in contract.subjects]
    yield "search-index.js", _write_script("SEARCH_INDEX", build_search_index(subjects))

    yield "index.html", fill("index.html", root="", path="index.html")
    for contract in contracts:
        path = f"{contract.folder}/index.html"
        yield path, fill("changelog.html", root="../", path=path, contract=contract)
        for view in contract.subjects:
            path = f"{contract.folder}/{view.page}"
            template = "subject.html"
            if view.operation:
                template = "operation.html"
            fields = PageFields(contract.fields, contract.reader)
            context = {"contract": contract, "view": view, "fields": fields}
            yield path, fill(template, root="../", path=path, **context)


def _list_contents(contracts: Sequence[ContractView]) -> JsonObject:
    """List each subject once. A group of the sidebar names its subjects by their numbers."""
    subjects: list[JsonObject] = []
    listings = []
    for contract in contracts:
        numbers = {}
        for view in contract.subjects:
            numbers[view.page] = len(subjects)
            entry = {"label": visible(view.label), "path": f"{contract.folder}/{view.page}"}
            if view.operation:
                entry["method"] = visible(view.operation.method)
            subjects.append(entry)
        groups = []
        for group in contract.groups:
            members = [numbers[view.page] for view in group.subjects]
            groups.append({"title": visible(group.title), "subjects": members})
        listing = {
            "name": visible(contract.history.name),
            "folder": contract.folder,
            "hasChangelog": bool(contract.history.entries),
            "groups": groups,
        }
        listings.append(listing)
    return {"subjects": subjects, "contracts": listings}


def _write_script(name: str, data: JsonObject) -> str:
    """A page that is opened from disk may load a script, but no JSON."""
    return f"const {name} = {json.dumps(data, separators=(',', ':'))};\n"
