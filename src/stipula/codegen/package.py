"""The files of one generated package."""

import ast
import keyword
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from stipula.codegen.catalog import Catalog, catalog_of
from stipula.codegen.emitting import emit
from stipula.codegen.expressions import Types
from stipula.codegen.naming import IMPORTS
from stipula.codegen.text import docstring, json_literal
from stipula.codegen.widening import Widener
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract
from stipula.documents.pointers import Json
from stipula.schema.explaining.compiled import CompiledSchemas

# Rules that names and text from a schema cannot keep, and those that want a newer Python than 3.11.
_NOQA = (
    "# ruff: noqa: E501, E741, E742, I001, N801\n"
    "# ruff: noqa: RUF001, RUF002, RUF022, RUF036, RUF100, UP007, UP035, UP037, UP040, UP045"
)
_REQUIREMENTS = {
    "jsonschema_rs": "jsonschema-rs>=0.66.1,<0.67",
    "pydantic": "pydantic>=2.14,<3",
    "pydantic_core": "pydantic-core>=2.50,<3",
    "typing_extensions": "typing-extensions>=4.15,<5",
}
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def package_files(
    contract: Contract, *, formats: str, credit: str | None, runtime: str
) -> dict[str, str]:
    """`runtime` is the relative import of the runtime module."""
    catalog = catalog_of(contract)
    compiled = CompiledSchemas(catalog.definitions, assert_formats=formats == "assert")
    types = Widener(catalog, compiled).run()
    types.synonyms |= dict(_repeated(catalog, types))
    tools = [subject.entry for subject in contract.subjects.values() if subject.kind is TOOL]
    files = {
        "__init__.py": _module(types, credit, has_tools=bool(tools)),
        "requirements.txt": "".join(f"{line}\n" for line in _REQUIREMENTS.values()),
        "_schema.py": _render(
            "schema",
            runtime=runtime,
            document=json_literal(_document(catalog, types, formats), levels=2),
            tools=tools and json_literal(tools, levels=2),
        ),
    }
    if short_names := dict(_short_names(catalog, types)):
        files["definitions.py"] = _render("definitions", short_names=short_names)
    return files


def _render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.py.jinja2").render(noqa=_NOQA, **values)


def _module(types: Types, credit: str | None, *, has_tools: bool) -> str:
    code = emit(types)
    functions = ["adapter", "tool_list"] if has_tools else ["adapter"]
    used = {"_PACKAGE", *functions, *_names_in(code)}
    text = f"Models that accept exactly what the contract's schemas accept.\n\n{credit or ''}"
    return _render(
        "package",
        docstring=docstring(text),
        imports={module: [x for x in names if x in used] for module, names in IMPORTS.items()},
        code=code.rstrip(),
        synonyms=types.synonyms,
        exports=[*sorted([*types.classes, *types.aliases, *types.synonyms]), *functions],
    )


def _names_in(code: str) -> Iterator[str]:
    """Also those in the quoted types of recursive aliases."""
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Name(name):
                yield name
            case ast.Subscript(ast.Name(generic), inside) if generic != "Literal":
                for part in inside.elts if isinstance(inside, ast.Tuple) else [inside]:
                    if isinstance(part, ast.Constant) and isinstance(part.value, str):
                        yield from _names_in(part.value)


def _document(catalog: Catalog, types: Types, formats: str) -> Json:
    schemas = {name: model.schema for name, model in types.classes.items()}
    schemas |= {name: alias.schema for name, alias in types.aliases.items()}
    return {
        "formats": formats,
        "subjects": {
            subject: {side: types.values[key] for side, key in sides.items()}
            for subject, sides in sorted(catalog.subjects.items())
        },
        "types": dict(sorted(schemas.items())),
        "definitions": dict(sorted(catalog.definitions.items())),
    }


def _repeated(catalog: Catalog, types: Types) -> Iterator[tuple[str, str]]:
    """A shared definition, and each class inside it, under the name of every tool that uses it."""
    for name, key in catalog.synonyms.items():
        yield name, types.original(catalog.names[key])
        for suffix, inner in _inside(key, catalog, types):
            yield catalog.taken.claim(name + suffix), inner


def _short_names(catalog: Catalog, types: Types) -> Iterator[tuple[str, str]]:
    for name, (key, *rivals) in catalog.short_names.items():
        if not rivals and not keyword.iskeyword(name):
            yield name, catalog.names[key]
            yield from ((name + suffix, inner) for suffix, inner in _inside(key, catalog, types))


def _inside(key: str, catalog: Catalog, types: Types) -> Iterator[tuple[str, str]]:
    for inner in types.inside.get(key, ()):
        yield inner.removeprefix(catalog.names[key]), inner
