"""Reads paths such as `/notes.delete` and `/getNote`, which say in words what methods would."""

from dataclasses import dataclass

from stipula.contract.http import TEMPLATE_VARIABLE, Operation
from stipula.schema.values.vocabulary import is_id, words_of

LIST = "LIST"
"""Stands beside the methods for a `GET` of all records."""

_METHODS_BY_VERB = {
    **dict.fromkeys(["add", "create", "make", "new", "register", "signup", "upload"], "POST"),
    **dict.fromkeys(["get", "info", "read", "show"], "GET"),
    **dict.fromkeys(["edit", "modify", "update"], "PATCH"),
    **dict.fromkeys(["delete", "destroy", "remove"], "DELETE"),
    "list": LIST,
}
CREATING_WORDS = frozenset(verb for verb, method in _METHODS_BY_VERB.items() if method == "POST")


@dataclass(frozen=True)
class Phrase:
    method: str
    """The method that its verb stands for."""
    segments: list[str]
    """The path of the records that it is about."""


def segments_of(operation: Operation) -> list[str]:
    return operation.bare_path.strip("/").split("/")


def method_of(operation: Operation) -> str:
    """Give the method, or the one that a verb in the path stands for."""
    phrase = read_phrase(operation)
    if phrase is None or phrase.method == LIST:
        return operation.method
    return phrase.method


def read_phrase(operation: Operation) -> Phrase | None:
    """Read the end of the path as a verb and a noun, in either order, if it is that."""
    *before, last = segments_of(operation)
    words = words_of(last)
    if not words or TEMPLATE_VARIABLE.search(last):
        return None
    verb, *noun = words
    if verb not in _METHODS_BY_VERB:
        *noun, verb = words
    method = _METHODS_BY_VERB.get(verb)
    if method is None or not _can_stand_for(operation, method):
        return None
    if noun:
        return Phrase(method, [*before, "-".join(noun)])
    if not before:
        return None
    if not TEMPLATE_VARIABLE.search(before[-1]) or method == "POST":
        return Phrase(method, before)
    # With a body, `/teams/{id}/remove` may well remove a member, and not the team.
    if method == "DELETE" and operation.body is None and verb != "remove" and before[1:]:
        return Phrase(method, before[:-1])
    return None


def _can_stand_for(operation: Operation, method: str) -> bool:
    if method == LIST:
        return operation.method == "GET"
    if method == "GET":
        needed = [one for one in operation.parameters.values() if one.required]
        has_id = any(one.location == "query" and is_id(one.name) for one in needed)
        return operation.method == "GET" and has_id
    if method == "POST":
        return operation.method == "POST"
    return operation.method in ("POST", "PUT", method)
