"""Applies OpenAPI Overlays, which edit a document as it is read and leave its file alone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from jsonpath import JSONPathEnvironment, JSONPathError, JSONPathMatch

from stipula.documents import limits
from stipula.documents.document import Document, Place
from stipula.documents.equality import copy_json
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.documents.pointers import from_pointer
from stipula.documents.reading import adopt_value
from stipula.errors import Location

_VERSION = re.compile(r"1\.([01])(\.\d+)?")
_ACTION_FIELDS = ("target", "description", "update", "copy", "remove")


class _Slot(NamedTuple):
    """A member of an object or an item of an array, which can be read and replaced."""

    container: Any
    key: str | int

    @property
    def value(self) -> Any:
        return self.container[self.key]


@dataclass
class _History:
    """What the actions did to one object or array, so that errors can name the right line."""

    container: JsonObject | JsonArray
    """Held so that no other object takes over its id."""
    written_by: dict[str | int, Place] = field(default_factory=dict)
    """The place in an overlay of each member that an action wrote."""
    removed: list[int] = field(default_factory=list)
    """The index of each item that was removed, at the time of its removal."""

    def first_index(self, index: int) -> int:
        """Find the index that an item would have if none had been removed."""
        for removed in reversed(self.removed):
            if index >= removed:
                index += 1
        return index


def apply_overlays(document: Document, overlays: Iterable[Document]) -> Document:
    """Make the document that results from each action of each overlay in turn."""
    editor = _Editor(document)
    for overlay in overlays:
        editor.apply(overlay)
    # The actions may have nested values more deeply than a file may.
    data = adopt_value(editor.data, document.name).data
    return Document(document.name, data, lambda pointer: editor.locate(pointer).line, editor.locate)


class _Editor:
    """Applies overlays to a copy of a document, and remembers which of them wrote each value."""

    def __init__(self, original: Document) -> None:
        self._original = original
        # The copy shares no parts, as a YAML alias and its anchor do. The list gives it a slot.
        self._root = _Slot([copy_json(original.data)], 0)
        self._histories: dict[int, _History] = {}
        self._copied_characters = 0
        self._is_strict = True

    @property
    def data(self) -> Any:
        return self._root.value

    def apply(self, overlay: Document) -> None:
        # Version 1.0 left much open, and overlays that were written for it rely on that.
        self._is_strict = _read_minor_version(overlay) > 0
        actions = overlay.data.get("actions")
        if not isinstance(actions, list):
            raise Place(overlay, "/actions").error("an overlay needs an array of actions")
        for index in range(len(actions)):
            self._apply_action(Place(overlay).child("actions", index))

    def locate(self, pointer: str) -> Location:
        """Find where a value of the result was written: in the document, or in an overlay."""
        place = Place(self._original)
        value = self.data
        tokens = from_pointer(pointer)
        for depth, token in enumerate(tokens):
            key: str | int = token
            history = self._histories.get(id(value)) or _History(value)
            if isinstance(value, list) and token.isdecimal() and int(token) < len(value):
                key = history.first_index(int(token))
                value = value[int(token)]
            elif isinstance(value, dict) and token in value:
                value = value[token]
            else:
                return place.child(*tokens[depth:]).location()
            place = history.written_by.get(key) or place.child(key)
        return place.location()

    def _apply_action(self, place: Place) -> None:
        action = _read_action(place)
        targets = self._select(place.child("target"))
        if action.get("remove"):
            self._remove(targets, place)
        elif "update" in action:
            self._update(targets, action["update"], place.child("update"))
        elif "copy" in action and targets:
            sources = self._select(place.child("copy"))
            if len(sources) != 1:
                raise place.child("copy").error(f"copy must select one value, not {len(sources)}")
            self._update(targets, copy_json(sources[0].value), place.child("copy"))

    def _select(self, query: Place) -> list[_Slot]:
        """Find the values that a JSONPath selects, each once."""
        if not isinstance(query.value, str):
            raise query.error("must be a JSONPath, such as $.paths['/pets'].get")
        environment = JSONPathEnvironment(strict=self._is_strict)
        environment.max_recursion_depth = limits.MAX_NESTING + 1
        try:
            matches = list(environment.finditer(query.value, self.data))
        except (JSONPathError, RecursionError, re.error) as error:
            reason = getattr(error, "message", error)
            raise query.error(f"{query.value!r} is no valid JSONPath: {reason}") from error
        slots = {match.parts: self._slot_of(match, query) for match in matches}
        return list(slots.values())

    def _slot_of(self, match: JSONPathMatch, query: Place) -> _Slot:
        slot = self._root
        for part in match.parts:
            container = slot.value
            # Beyond the standard, `[200]` selects a status, and `~` selects keys themselves.
            if isinstance(container, dict):
                part = str(part)
                if part not in container:
                    raise query.error(f"{query.value!r} selects something other than values")
            slot = _Slot(container, part)
        return slot

    def _history_of(self, container: JsonObject | JsonArray) -> _History:
        return self._histories.setdefault(id(container), _History(container))

    def _remove(self, targets: list[_Slot], action: Place) -> None:
        if any(target is self._root for target in targets):
            raise action.child("target").error("an action cannot remove the whole document")
        items = []
        for container, key in targets:
            if isinstance(key, int):
                items.append((key, container))
            else:
                del container[key]
        # From the end, so that the other items keep their indexes until their turn.
        for index, array in sorted(items, key=lambda item: item[0], reverse=True):
            del array[index]
            self._history_of(array).removed.append(index)

    def _update(self, targets: list[_Slot], update: JsonValue, place: Place) -> None:
        if self._is_strict and len({_noun(target.value) for target in targets}) > 1:
            raise place.error("the targets must be all objects, all arrays or all plain values")
        self._count_growth(len(targets) * len(repr(update)), place)
        for target in targets:
            if isinstance(target.value, list) and not isinstance(update, list):
                self._append(target.value, update, place)
            elif _noun(target.value) == _noun(update):
                self._merge(target, update, place)
            else:
                raise place.error(f"{_noun(update)} cannot update {_noun(target.value)}")

    def _count_growth(self, characters: int, place: Place) -> None:
        """Refuse an overlay that doubles the document again and again."""
        self._copied_characters += characters
        if self._copied_characters > limits.MAX_FILE_BYTES:
            limit = limits.MAX_FILE_BYTES // 2**20
            raise place.error(f"the overlays add more than the limit of {limit} MiB")

    def _merge(self, target: _Slot, update: JsonValue, place: Place) -> None:
        pending = [(target, update, place)]
        for target, update, place in pending:
            old = target.value
            if isinstance(old, dict) and isinstance(update, dict):
                for name, member in update.items():
                    if name in old:
                        pending.append((_Slot(old, name), member, place.child(name)))
                    else:
                        self._write(_Slot(old, name), member, place.child(name))
            elif isinstance(old, list) and isinstance(update, list):
                for index, item in enumerate(update):
                    self._append(old, item, place.child(index))
            elif _noun(old) == _noun(update) or (update is not None and not self._is_strict):
                self._write(target, update, place)
            elif update is not None:  # null is a key with nothing below it, in YAML
                raise place.error(
                    f"{_noun(update)} cannot update {_noun(old)}; remove that in an earlier action"
                )

    def _append(self, array: JsonArray, item: JsonValue, place: Place) -> None:
        array.append(None)
        self._write(_Slot(array, len(array) - 1), item, place)

    def _write(self, slot: _Slot, value: JsonValue, place: Place) -> None:
        container, key = slot
        container[key] = copy_json(value)
        history = self._history_of(container)
        if isinstance(key, int):
            key = history.first_index(key)
        history.written_by[key] = place


def _read_minor_version(overlay: Document) -> int:
    if not isinstance(overlay.data, dict) or "overlay" not in overlay.data:
        raise Place(overlay).error("is no OpenAPI Overlay: it needs `overlay: 1.1.0` and `actions`")
    written = overlay.data["overlay"]
    version = _VERSION.fullmatch(str(written))
    if version is None:
        message = f"has the version {written!r}; Stipula reads Overlay 1.0 and 1.1"
        raise Place(overlay, "/overlay").error(message)
    return int(version[1])


def _read_action(place: Place) -> JsonObject:
    action = place.value
    if not isinstance(action, dict) or "target" not in action:
        raise place.error("an action must be an object with a `target`")
    for key in action:
        if key not in _ACTION_FIELDS and not key.startswith("x-"):
            fields = ", ".join(_ACTION_FIELDS)
            raise place.child(key).error(f"an action has no field {key!r}; its fields are {fields}")
    if not isinstance(action.get("remove", False), bool):
        raise place.child("remove").error("remove must be true or false")
    if "update" in action and "copy" in action and not action.get("remove"):
        raise place.error("an action takes `update` or `copy`, not both")
    return action


def _noun(value: JsonValue) -> str:
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return "an array"
    return "a plain value"
