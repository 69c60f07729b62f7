"""The words that a server puts before a model. Changing them is how a tool is poisoned."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stipula.contract.kinds import LISTINGS, TOOL
from stipula.documents.pointers import Json

_SHOWN_IN_REPORTS = ("description", "instructions")
_PROSE = (*_SHOWN_IN_REPORTS, "title", "$comment")
_Path = tuple[str, ...]


class TextChange(NamedTuple):
    subject: str
    path: _Path
    is_of_new_subject: bool
    unseen: str
    """The new words, unless a report shows them anyway among its changed descriptions."""


def text_changes(accepted: Json, later: Sequence[Json]) -> Iterator[TextChange]:
    """The texts in the last of `later` that are not as they were when their subject was first seen.

    So a tool that came after the accepted version cannot be rewritten unnoticed either.
    """
    first: dict[str, Json] = {}
    for snapshot in (accepted, *later[:-1]):
        first = _entries(snapshot) | first
    known = _entries(accepted)
    for subject, entry in _entries(later[-1]).items():
        old, new = dict(_texts(first.get(subject, entry))), dict(_texts(entry))
        # A text that only moved, as when a union gains a branch, says nothing new.
        old_loose, new_loose = (
            {(_loose(p), text) for p, text in one.items()} for one in (old, new)
        )
        for path in old | new:
            is_written = path in new and (_loose(path), new[path]) not in old_loose
            is_erased = path not in new and (_loose(path), old[path]) not in new_loose
            if is_written or (is_erased and _exists(entry, path[:-1])):
                is_shown = subject in known and path in old and path[-1] in _SHOWN_IN_REPORTS
                yield TextChange(subject, path, False, "" if is_shown else new.get(path, ""))
        if new and subject not in known:
            yield TextChange(subject, (), True, "\n".join(dict.fromkeys(new.values())))


def _entries(snapshot: Json) -> dict[str, Json]:
    entries: dict[str, Json] = {"": {"instructions": snapshot.get("instructions")}}
    for section, listing in LISTINGS.items():
        prefix = "" if listing.kind is TOOL else f"{listing.kind.name}:"
        for index, entry in enumerate(snapshot.get(section) or ()):
            name = prefix + listing.name_of(entry)
            entries[f"{name}[{index}]" if name in entries else name] = entry
    return entries


def _texts(value: Json, path: _Path = ()) -> Iterator[tuple[_Path, str]]:
    if isinstance(value, str) and path and path[-1] in _PROSE and value.strip():
        yield path, " ".join(value.split())
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(part, (*path, str(key)))


def _loose(path: _Path) -> _Path:
    return tuple(step for step in path if not step.isdigit())


def _exists(value: Json, path: _Path) -> bool:
    for step in path:
        if not (isinstance(value, dict) and step in value):
            return False
        value = value[step]
    return True
