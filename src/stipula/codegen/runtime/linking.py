"""Loading the types of a large package as they are needed.

Such a package has a module below `_types` for each subject, and these import each other for type
checkers only. So the names that an annotation uses are put into its module before it is read.
"""

import re
import sys
from importlib import import_module
from inspect import get_annotations
from keyword import iskeyword
from typing import Annotated, Any, ForwardRef, Never, Union, get_args, get_origin

TYPES_FOLDER = "_types"

_LONGEST_FILE_NAME = 80
_CONTAINERS = (list, tuple, dict)
TOKEN = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|([^\s\[\](),|="']+)""")


def module_of(name: str) -> str:
    """The module of a type and of all that are named after it. Any file system can hold it."""
    owner = name.partition("_")[0].encode("ascii", "ignore").decode()
    return "_" + re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", owner).lower()[:_LONGEST_FILE_NAME]


def names_in(annotation: str) -> list[str]:
    return [name for _, name in TOKEN.findall(annotation) if name]


def is_alias(annotation: Any) -> bool:
    return hasattr(annotation, "__value__")


def resolved_value(alias: Any) -> list[Any]:
    """The alternatives of an alias, with what is quoted in them evaluated."""

    def resolved(part: Any) -> Any:
        if get_origin(part) in _CONTAINERS:
            return get_origin(part)[tuple(map(resolved, get_args(part)))]
        return eval(text, namespace) if (text := _quotation(part)) else part

    link(alias)
    namespace = vars(sys.modules[alias.__module__])
    return [resolved(part) for part in _alternatives(alias) if part is not Never]


def _alternatives(alias: Any) -> tuple[Any, ...]:
    value, *notes, _ = get_args(alias.__value__)
    if get_origin(value) is Union:
        return get_args(value)
    return (Annotated[value, *notes] if notes else value,)


def _quotation(part: Any) -> str:
    text = part.__forward_arg__ if isinstance(part, ForwardRef) else part
    return text if isinstance(text, str) else ""


def _annotations(declared: Any) -> list[str]:
    if not is_alias(declared):
        return list(get_annotations(declared).values())
    parts = _alternatives(declared)
    inner = (x for part in parts if get_origin(part) in _CONTAINERS for x in get_args(part))
    return list(map(_quotation, (*parts, *inner)))


def load(package: str, name: str) -> Any:
    return getattr(import_module(f"{package}.{TYPES_FOLDER}.{module_of(name)}"), name)


def link(declared: Any) -> None:
    """Give a class or an alias the names that it uses, and each alias among them its own."""
    package, is_split, _ = declared.__module__.rpartition(f".{TYPES_FOLDER}.")
    pending = [declared] if is_split else []
    for user in pending:
        namespace = vars(sys.modules[user.__module__])
        texts = _annotations(user)
        for name in {name for text in texts for name in names_in(text) if name[0].isupper()}:
            if name not in namespace and not iskeyword(name):
                namespace[name] = load(package, name)
            if is_alias(namespace.get(name)) and namespace[name] not in pending:
                pending.append(namespace[name])


def evaluate(annotation: str, model: type) -> Any:
    """An annotation in a class that is complete. The text is code of the package itself."""
    return eval(annotation, vars(sys.modules[model.__module__]))
