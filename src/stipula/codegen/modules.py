"""The modules that hold a package's types: one, or for a large contract one for each subject."""

from collections.abc import Iterable

from datamodel_code_generator import PythonVersion
from datamodel_code_generator.format import CodeFormatter, Formatter

from stipula.codegen.emitting import emit
from stipula.codegen.expressions import Types, named_in
from stipula.codegen.naming import IMPORTS, NATIVE_IMPORTS
from stipula.codegen.runtime.linking import TYPES_FOLDER, list_names, name_module
from stipula.codegen.spelling import SpelledTypes
from stipula.codegen.text import docstring, render

# pydantic takes as long over a class as over ten attributes, and about 0.3 s over this many.
_MOST_ATTRIBUTES_AT_IMPORT = 5000
_CLASS_IN_ATTRIBUTES = 10
_SECTIONS = (
    ("datetime", "decimal", "enum", "typing", "uuid"),
    ("pydantic", "typing_extensions"),
    ("._schema",),
)


def type_modules(spelled: SpelledTypes, functions: list[str], credit: str | None) -> dict[str, str]:
    """`__init__.py`, which exports every type and `functions`, and the modules behind it."""
    types = spelled.types
    summary = f"Models that accept exactly what the contract's schemas accept.\n\n{credit or ''}"
    common = {
        "docstring": docstring(summary),
        "synonyms": types.synonyms,
        "exports": [*sorted([*types.names(), *types.synonyms]), *functions],
    }
    if not _is_large(types):
        return {"__init__.py": render("package", **_one_module(spelled, functions), **common)}
    modules = _by_module(sorted(types.names()))
    files = {
        "__init__.py": render("lazy_package", modules=modules, functions=functions, **common),
        f"{TYPES_FOLDER}/__init__.py": '"""The types, by subject. Import them from above."""\n',
    }
    for module, names in modules.items():
        files[f"{TYPES_FOLDER}/{module}.py"] = _part(spelled, names)
    return files


def _one_module(spelled: SpelledTypes, functions: list[str]) -> dict[str, str]:
    types, defined = spelled.types, set[str]()
    used, code, incomplete = set(functions), [], []
    for name in _used_first(spelled):
        statement = emit(name, spelled, defined)
        defined.add(name)
        used |= statement.names
        code.append(statement.code)
        if name in types.classes and any(x in types for x in statement.names - defined):
            incomplete.append(f"{name}.model_rebuild()")
    text = "\n\n\n".join([*code, "\n".join(incomplete)])
    return {"imports": _imports(used, types), "code": _formatted(text)}


def _part(spelled: SpelledTypes, names: list[str]) -> str:
    """Its classes need no other module. Its aliases, which come last, import their alternatives."""
    types = spelled.types
    aliases = [name for name in names if name in types.aliases]
    alternatives = (x for name in aliases for x in named_in(types.aliases[name].expression))
    needed = {name for name in alternatives if name in types.classes}
    statements = {name: emit(name, spelled, needed) for name in names}
    used = {name for statement in statements.values() for name in statement.names}
    quoted = _by_module(sorted(name for name in used - needed - {*names} if name in types))
    return render(
        "types",
        imports=_imports(used | ({"TYPE_CHECKING"} if quoted else set()), types, up="."),
        quoted=quoted,
        classes=[statements[name].code for name in names if name not in aliases],
        needed=_by_module(sorted(needed.difference(names))),
        aliases=[statements[name].code for name in aliases],
    )


def _is_large(types: Types) -> bool:
    costs = (_CLASS_IN_ATTRIBUTES + len(model.attributes) for model in types.classes.values())
    return sum(costs) + len(types.names()) > _MOST_ATTRIBUTES_AT_IMPORT


def _by_module(names: Iterable[str]) -> dict[str, list[str]]:
    modules: dict[str, list[str]] = {}
    for name in names:
        modules.setdefault(name_module(name), []).append(name)
    return dict(sorted(modules.items()))


def _used_first(spelled: SpelledTypes) -> list[str]:
    """Each type after those that it uses. In a circle, aliases wait for the classes."""
    types = spelled.types
    ordered: dict[str, None] = {}
    waiting: dict[str, None] = {}
    uses: dict[str, list[str]] = {}
    pending = sorted(types.names(), reverse=True)
    while pending:
        name = pending[-1]
        if name not in uses:
            texts = map(spelled.text, types.expressions_of(name))
            uses[name] = sorted({x for text in texts for x in list_names(text) if x in types})
            pending += (x for x in reversed(uses[name]) if x not in uses)
        elif pending.pop() not in ordered and name not in waiting:
            must_wait = name in types.aliases and any(x not in ordered for x in uses[name])
            (waiting if must_wait else ordered)[name] = None
    return [*ordered, *waiting]


def _formatted(code: str) -> str:
    formatter = CodeFormatter(
        PythonVersion.PY_311,
        formatters=[Formatter.BUILTIN],
        builtin_format_line_length=100,
        skip_string_normalization=True,
    )
    return formatter.format_code(code + "\n").rstrip()


def _imports(used: set[str], types: Types, up: str = "") -> str:
    names = {module: [x for x in known if x in used] for module, known in IMPORTS.items()}
    for name, module in NATIVE_IMPORTS.items():
        names.setdefault(module, [])
        names[module] += [name] if name in used and name not in types else []
        names[module] += [f"{name} as _{name}"] if f"_{name}" in used else []
    sections = (
        [
            f"from {up if module[0] == '.' else ''}{module} import {', '.join(names[module])}"
            for module in section
            if names[module]
        ]
        for section in _SECTIONS
    )
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
