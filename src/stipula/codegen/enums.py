"""Names the members of an enum: as its schema says, or else after their values."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from stipula.codegen.naming import find_unused, join_words, normalise, spell_symbols
from stipula.documents.json_types import JsonObject

EnumValue = str | int

# Each of these lists the names in the order of `enum`, or maps each value to its name.
_NAMING_KEYWORDS = (
    *("x-enum-varnames", "x-enumNames", "x-enum-names", "x-enumVarnames"),
    *("x-speakeasy-enums", "x-fern-enum"),
)
_NAMELESS = "VALUE"


def find_given_names(parts: Sequence[JsonObject]) -> dict[EnumValue, str]:
    """Find the names that extensions such as `x-enum-varnames` give to values."""
    given: dict[EnumValue, str] = {}
    for part in parts:
        for value, name in _list_given_names(part):
            if isinstance(name, dict):  # as `x-fern-enum` has it
                name = name.get("name")
            if isinstance(value, str | int) and isinstance(name, str) and _spell(name):
                given.setdefault(value, name)
    return given


def name_members(
    values: Sequence[EnumValue], given: dict[EnumValue, str] | None = None
) -> dict[str, EnumValue]:
    """Return the values by their names: `IN_PROGRESS` for `in-progress`, `LT` for `<`.

    A value with a `given` name also keeps the name of its own words, as an alias after the others.
    """
    given = given or {}
    derived = _derive_names([str(value) for value in values])
    names: dict[EnumValue, str] = {}
    taken: set[str] = set()
    # Given names have the first choice, and then values that are names already.
    for value in sorted(values, key=lambda each: (each not in given, not str(each).isidentifier())):
        wanted = derived[str(value)]
        if value in given:
            wanted = _make_identifier(_spell(given[value]))
        names[value] = find_unused(wanted, taken)
        taken.add(names[value])

    members = {names[value]: value for value in values}
    for value in values:
        if value in given and _spell(str(value)).isidentifier():
            members.setdefault(derived[str(value)], value)
    return members


def _list_given_names(node: JsonObject) -> list[tuple[Any, Any]]:
    """List pairs of a value and its name. Extensions are unchecked, and so may hold anything."""
    values = node.get("enum", [])
    pairs: list[tuple[Any, Any]] = []
    for keyword in _NAMING_KEYWORDS:
        names = node.get(keyword)
        if isinstance(names, list):
            pairs += zip(values, names, strict=False)
        elif isinstance(names, dict):
            pairs += [(value, names.get(str(value))) for value in values]
    azure = node.get("x-ms-enum")
    if isinstance(azure, dict) and isinstance(azure.get("values"), list):
        entries = [entry for entry in azure["values"] if isinstance(entry, dict)]
        pairs += [(entry.get("value"), entry.get("name")) for entry in entries]
    # A title is prose, and serves only where the value has no words of its own.
    if "const" in node and not _spell(str(node["const"])).isidentifier():
        pairs.append((node["const"], node.get("title")))
    return pairs


def _derive_names(texts: list[str]) -> dict[str, str]:
    """Name each text by its words. Its symbols count where the words alone do not tell it apart."""
    words = {text: _spell(text) for text in texts}
    rivals = Counter(words.values())
    names = {}
    for text, name in words.items():
        if not name or rivals[name] > 1:
            name = _spell(spell_symbols(text))
        names[text] = _make_identifier(name)
    return names


def _spell(text: str) -> str:
    if text.startswith(("+", "-")):
        text = f"{spell_symbols(text[0])} {text[1:]}"
    return normalise(join_words(text).upper())


def _make_identifier(name: str) -> str:
    if name.isidentifier():
        return name
    return f"{_NAMELESS}_{name}".rstrip("_")
