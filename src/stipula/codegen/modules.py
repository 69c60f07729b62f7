"""Lays out a package's types in modules: one, or for a large contract one for each subject.

Two branches that change different subjects must merge in git. So the order of the types depends on
their names alone, and the imports at the top of a module do not depend on what its types use.
"""

from collections.abc import Iterable

from datamodel_code_generator.format import CodeFormatter, Formatter, PythonVersion

from stipula.codegen.emitting import StatementWriter
from stipula.codegen.expressions import Named, list_alternatives, walk_names
from stipula.codegen.naming import sort_by_owner
from stipula.codegen.package_types import PackageTypes
from stipula.codegen.runtime.linking import TYPES_FOLDER, name_module
from stipula.codegen.text import docstring, render

# pydantic takes as long over a class as over ten attributes, and about 0.3 s over this many.
_MOST_ATTRIBUTES_AT_IMPORT = 5000
_CLASS_IN_ATTRIBUTES = 10
_LINE_LENGTH = 100


def write_type_modules(
    types: PackageTypes, functions: list[str], *, native: bool, credit: str | None
) -> dict[str, str]:
    """Write `__init__.py`, which exports every type and `functions`, and the modules behind it."""
    writer = StatementWriter(types)
    names = sort_by_owner(types.collect_defined())
    summary = f"Models that accept exactly what the contract's schemas accept.\n\n{credit or ''}"
    common = {
        "docstring": docstring(summary),
        "functions": functions,
        "synonyms": {name: types.synonyms[name] for name in sort_by_owner(types.synonyms)},
        "exports": [*sort_by_owner([*names, *types.synonyms]), *functions],
    }
    if not _is_large(types):
        imports = _write_imports(writer, native, "._schema")
        code = _write_all_types(writer, types, names)
        return {"__init__.py": render("package", imports=imports, code=code, **common)}

    modules = _group_by_module(names)
    files = {
        "__init__.py": render("lazy_package", modules=modules, **common),
        f"{TYPES_FOLDER}/__init__.py": '"""The types, by subject. Import them from above."""\n',
    }
    imports = _write_imports(writer, native, ".._schema")
    for module, own_names in modules.items():
        files[f"{TYPES_FOLDER}/{module}.py"] = _write_part(writer, types, own_names, imports)
    return files


def _is_large(types: PackageTypes) -> bool:
    cost = len(types.collect_defined())
    for model in types.classes.values():
        cost += _CLASS_IN_ATTRIBUTES + len(model.attributes)
    return cost > _MOST_ATTRIBUTES_AT_IMPORT


def _write_imports(writer: StatementWriter, native: bool, schema_module: str) -> str:
    def write_name(name: str) -> str:
        spelling = writer.spell_import(name)
        if spelling == name:
            return name
        return f"{name} as {spelling}"

    return render("type_imports", native=native, schema=schema_module, name=write_name).rstrip()


def _write_classes(writer: StatementWriter, types: PackageTypes, names: list[str]) -> list[str]:
    """Write the classes and enums. Their annotations are text, so their order does not matter."""
    statements = []
    for name in names:
        if name in types.classes:
            statements.append(writer.write_class(name))
        elif name in types.enums:
            statements.append(writer.write_enum(name))
    return statements


def _write_all_types(writer: StatementWriter, types: PackageTypes, names: list[str]) -> str:
    aliases = [name for name in names if name in types.aliases]
    # Aliases that use no other type come first, so that pydantic can complete most classes at once.
    early = [name for name in aliases if not any(walk_names(types.aliases[name].expression))]
    statements = [writer.write_alias(name, ()) for name in early]
    statements += _write_classes(writer, types, names)
    defined = {*early, *types.classes, *types.enums}
    for name in aliases:
        if name not in defined:
            statements.append(writer.write_alias(name, defined))
            defined.add(name)
    formatter = CodeFormatter(
        PythonVersion.PY_311,
        formatters=[Formatter.BUILTIN],
        builtin_format_line_length=_LINE_LENGTH,
        skip_string_normalization=True,
    )
    return formatter.format_code("\n\n\n".join(statements) + "\n").rstrip()


def _write_part(
    writer: StatementWriter, types: PackageTypes, names: list[str], imports: str
) -> str:
    """Write the module of one subject.

    Its classes need no other module. Its aliases come last, and import the classes among their
    alternatives. All other types are imported for type checkers only.
    """
    aliases = [name for name in names if name in types.aliases]
    needed: set[str] = set()
    used: set[str] = set()
    for name in aliases:
        needed |= _find_needed(writer, types, name)
        used.update(walk_names(types.aliases[name].expression))
    for name in names:
        if name in types.classes:
            used |= _find_used(types, name)
    return render(
        "types",
        imports=imports,
        quoted=_group_by_module(sorted(used.difference(needed, names))),
        classes=_write_classes(writer, types, names),
        needed=_group_by_module(sorted(needed.difference(names))),
        aliases=[writer.write_alias(name, needed) for name in aliases],
    )


def _find_needed(writer: StatementWriter, types: PackageTypes, alias: str) -> set[str]:
    """Find the types that an alias does not quote, and that must so be there when it is defined."""
    flat_list = writer.find_flat_list(alias)
    if flat_list is not None:
        return set(walk_names(flat_list))
    needed = set()
    for alternative in list_alternatives(types.aliases[alias].expression):
        if isinstance(alternative, Named) and alternative.name in types.classes:
            needed.add(alternative.name)
    return needed


def _find_used(types: PackageTypes, class_name: str) -> set[str]:
    model = types.classes[class_name]
    used = set(walk_names(model.extra_values))
    for attribute in model.attributes:
        used.update(walk_names(attribute.expression))
    return used


def _group_by_module(names: Iterable[str]) -> dict[str, list[str]]:
    modules: dict[str, list[str]] = {}
    for name in names:
        modules.setdefault(name_module(name), []).append(name)
    return dict(sorted(modules.items()))
