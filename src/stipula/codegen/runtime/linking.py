"""Resolves the names in annotations, and loads the types of a large package as they are needed.

Such a package has a module below `_types` for each subject, and these import each other for type
checkers only. So the names that an annotation uses are put into its module before it is read.
"""

import re
import sys
from importlib import import_module
from inspect import get_annotations
from keyword import iskeyword
from types import GenericAlias
from typing import Annotated, Any, ForwardRef, Never, Union, get_args, get_origin

TYPES_FOLDER = "_types"

_LONGEST_FILE_NAME = 80
_CONTAINERS = (list, tuple, dict)
_WORD_BOUNDARY = re.compile("(?<=[a-z0-9])(?=[A-Z])")
# A string literal, whose text is passed over, or else a name.
_TOKEN = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|([^\s\[\](),|="']+)""")


def name_module(type_name: str) -> str:
    """Name the module of a type and of all that are named after it, for any file system."""
    owner = type_name.partition("_")[0]
    letters = owner.encode("ascii", "ignore").decode()
    return "_" + _WORD_BOUNDARY.sub("_", letters).lower()[:_LONGEST_FILE_NAME]


def list_names(annotation: str) -> list[str]:
    """List the names in the text of an annotation."""
    return [name for name in _TOKEN.findall(annotation) if name]


def is_alias(annotation: Any) -> bool:
    """Tell whether this is a `TypeAliasType`."""
    return hasattr(annotation, "__value__")


def load(package: str, name: str) -> Any:
    """Import one type of a large package from its module."""
    module = import_module(f"{package}.{TYPES_FOLDER}.{name_module(name)}")
    return getattr(module, name)


def link(declared: Any) -> None:
    """Give a class or an alias the names that it uses, and each alias among them its own."""
    package, is_large, _ = getattr(declared, "__module__", "").rpartition(f".{TYPES_FOLDER}.")
    if not is_large:
        return
    users = [declared]
    for user in users:  # The list grows meanwhile.
        namespace = vars(sys.modules[user.__module__])
        for name in _find_type_names(user):
            if name not in namespace:
                namespace[name] = load(package, name)
            if is_alias(namespace[name]) and namespace[name] not in users:
                users.append(namespace[name])


def resolve_alias(alias: Any) -> list[Any]:
    """List the alternatives of an alias, with what is quoted in them evaluated."""
    link(alias)
    resolved = []
    for alternative in _list_alternatives(alias):
        if alternative is not Never:  # It only pads a union of one quotation.
            resolved.append(_resolve(alternative, alias))
    return resolved


def evaluate(annotation: str, declared: Any) -> Any:
    """Evaluate an annotation of a linked class or alias. The text is the package's own code."""
    return eval(annotation, vars(sys.modules[declared.__module__]))


def _resolve(annotation: Any, alias: Any) -> Any:
    origin = get_origin(annotation)
    if origin in _CONTAINERS:
        arguments = [_resolve(argument, alias) for argument in get_args(annotation)]
        return GenericAlias(origin, tuple(arguments))
    text = _get_quotation(annotation)
    if text:
        return evaluate(text, alias)
    return annotation


def _list_alternatives(alias: Any) -> tuple[Any, ...]:
    # The value is `Annotated[value, check]`, into which Python merges a decimal's own note.
    value, *notes, _ = get_args(alias.__value__)
    if get_origin(value) is Union:
        return get_args(value)
    if notes:
        return (Annotated[value, *notes],)
    return (value,)


def _get_quotation(annotation: Any) -> str:
    """Return the text of a quoted annotation, or the empty string for any other."""
    if isinstance(annotation, ForwardRef):
        return annotation.__forward_arg__
    if isinstance(annotation, str):
        return annotation
    return ""


def _find_type_names(declared: Any) -> set[str]:
    """Find the names that may be the package's types, in the text of a class or an alias."""
    texts: list[str] = []
    if is_alias(declared):
        for alternative in _list_alternatives(declared):
            texts.append(_get_quotation(alternative))
            if get_origin(alternative) in _CONTAINERS:
                texts += map(_get_quotation, get_args(alternative))
    else:
        texts += get_annotations(declared).values()
    names = list_names(" ".join(texts))
    return {name for name in names if name[0].isupper() and not iskeyword(name)}
