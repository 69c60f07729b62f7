"""Which files a site has."""

import inspect
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jinja2 import Environment
from markupsafe import Markup

from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract
from stipula.render.escape import visible
from stipula.render.history import History
from stipula.render.site.operations import (
    by_schema,
    parameter_table,
    parameter_tables,
    ways_to_authenticate,
)
from stipula.render.site.slugs import slugs
from stipula.render.site.subjects import SubjectView
from stipula.render.site.timeline import Timeline
from stipula.render.templating import html_environment
from stipula.schema.linked import referenced_names
from stipula.stack import cached_property, stack_safe

_CODE_SPAN = re.compile(r"(?<!`)``?([^`\n]+)``?(?!`)")


@dataclass(frozen=True)
class ContractView:
    contract: Contract
    history: History
    folder: str

    @cached_property
    def subjects(self) -> list[SubjectView]:
        """By kind in the source's order, but definitions last, and then by name or path."""
        subjects = self.contract.subjects
        kinds = sorted(
            dict.fromkeys(one.kind for one in subjects.values()), key=lambda k: k is DEFINITION
        )
        pages = slugs(subjects)
        views = (
            SubjectView(subject, name or self.history.name, f"{pages[name]}.html")
            for name, subject in subjects.items()
        )
        return sorted(views, key=lambda view: (kinds.index(view.subject.kind), view.sort_key))

    @cached_property
    def definition_pages(self) -> dict[str, str]:
        views = (view for view in self.subjects if view.subject.kind is DEFINITION)
        return {view.subject.name: view.page for view in views if view.subject.name}

    @cached_property
    def users(self) -> dict[str, list[SubjectView]]:
        """For each definition with a page, those that refer to it directly."""
        users = defaultdict(list)
        for view in self.subjects:
            if view.is_operation:
                nodes = [schema.root for schema in view.subject.schemas.values()]
            else:
                nodes = [self.contract.definitions.get(view.subject.name, True)]
            for name in referenced_names({"allOf": nodes}):
                users[name].append(view)
        return dict(users)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.history)


@stack_safe
def site_files(
    contracts: Sequence[tuple[Contract, History]], *, title: str = "Contracts"
) -> dict[str, str]:
    """The text of every file of the site, by its relative path."""
    for contract, _ in contracts:
        if not contract.tolerates_defects:
            contract.require_sound()
    folders = slugs([history.name for _, history in contracts])
    views = [ContractView(c, history, folders[history.name]) for c, history in contracts]
    environment = html_environment("stipula.render.site")
    environment.filters["prose"] = _prose
    for function in (by_schema, parameter_table, parameter_tables, ways_to_authenticate):
        environment.filters[function.__name__] = function
    environment.globals |= {"site_title": title, "contracts": views}
    return dict(_files(environment, views))


def _files(environment: Environment, views: Sequence[ContractView]) -> Iterator[tuple[str, str]]:
    def fill(template: str, **context: object) -> str:
        return environment.get_template(template).render(context)

    yield "site.css", fill("site.css")
    yield "site.js", fill("site.js")
    yield "contents.js", _contents(views)
    yield "index.html", fill("index.html", root="", path="index.html")
    for contract in views:
        path = f"{contract.folder}/index.html"
        yield path, fill("changelog.html", root="../", path=path, contract=contract)
        for view in contract.subjects:
            path = f"{contract.folder}/{view.page}"
            yield path, fill("subject.html", root="../", path=path, contract=contract, view=view)


def _contents(views: Sequence[ContractView]) -> str:
    """The sidebar's data. Written into every page, it would make a site grow quadratically."""
    contents = [
        {
            "name": visible(contract.history.name),
            "path": f"{contract.folder}/index.html",
            "subjects": [
                {
                    "name": visible(view.name),
                    "path": f"{contract.folder}/{view.page}",
                    "words": view.search_words,
                }
                for view in contract.subjects
            ],
        }
        for contract in views
    ]
    return f"const CONTENTS = {json.dumps(contents)};\n"


def _prose(text: str) -> Markup:
    """Plain text without its source indentation. Only `code spans` are taken as markup."""
    pieces = _CODE_SPAN.split(visible(inspect.cleandoc(text)))
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if index % 2 else piece
        for index, piece in enumerate(pieces)
    )
