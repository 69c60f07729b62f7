"""Literal changes, arranged for readers: by subject, and once where many subjects share them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stipula.documents.equality import same_json
from stipula.render.findings import label_of
from stipula.render.wording import plural

ChangeJson = Mapping[str, Any]

# Two subjects with the same edit still read best apart.
_SHARED_FROM = 3
SIDE_TITLES = {"input": "Input schema", "output": "Output schema", "value": "Schema"}
_PREFIXED_KINDS = ("prompt", "resource", "template")


@dataclass(frozen=True)
class ChangeGroup:
    """Changes that were made to each of some subjects."""

    subjects: Sequence[str]
    """Empty for subjects that came or went whole, which name themselves."""
    changes: Sequence[ChangeJson]


def is_whole_subject(change: ChangeJson) -> bool:
    return change["side"] is None and not change["path"]


def is_description(change: ChangeJson) -> bool:
    """Whether the change is to words that models read, and not to a property of that name."""
    path = change["path"]
    is_text = any(isinstance(change.get(key), str) for key in ("old", "new"))
    is_instructions = path == ["instructions"] and change["side"] is None
    return is_text and (path[-1:] == ["description"] or is_instructions)


def path_label(change: ChangeJson) -> str:
    """What was edited: `Input schema / properties / plan_token`, or `tool search`."""
    if is_whole_subject(change):
        if not change["subject"]:
            return " ".join(filter(None, ("contract", change.get("contract"))))
        kind = _kind(change)
        return label_of(change) if kind in _PREFIXED_KINDS else f"{kind} {label_of(change)}"
    side = [SIDE_TITLES[change["side"]]] if change["side"] else []
    return " / ".join([*side, *(str(step) or '""' for step in change["path"])])


def captioned_values(change: ChangeJson) -> list[tuple[str, Any]]:
    if change["kind"] == "changed":
        return [("Previous value", change["old"]), ("New value", change["new"])]
    if change["kind"] == "added":
        return [("Added value", change["new"])]
    return [("Removed value", change["old"])]


def by_parameter(change: ChangeJson) -> list[ChangeJson]:
    """An edit to an operation's list of parameters as one for each, and any other as it is."""
    lists = [change.get(key, []) for key in ("old", "new")]
    is_listing = "subject_kind" in change and change["path"][-1:] == ["parameters"]
    if not (is_listing and all(isinstance(one, list) for one in lists)):
        return [change]
    old, new = ({_parameter_name(one): one for one in parameters} for parameters in lists)
    shared = {key: value for key, value in change.items() if key not in ("old", "new")}
    entries: list[ChangeJson] = []
    for name in old | new:
        values = {key: side[name] for key, side in (("old", old), ("new", new)) if name in side}
        kind = "changed" if len(values) == 2 else "added" if name in new else "removed"
        if not same_json(old.get(name), new.get(name)):
            entries.append({**shared, **values, "kind": kind, "path": [*change["path"], name]})
    return entries or [change]


def _parameter_name(parameter: Any) -> str:
    fields = parameter if isinstance(parameter, dict) else {}
    return " ".join(str(fields[key]) for key in ("in", "name", "$ref") if key in fields)


def changes_by_subject(changes: Iterable[ChangeJson]) -> list[ChangeGroup]:
    """The subjects that came or went, and then each other subject's changes in order."""
    groups: dict[tuple[str, ...], list[ChangeJson]] = defaultdict(list, {(): []})
    for change in changes:
        groups[() if is_whole_subject(change) else (_holder(change),)].append(change)
    return [ChangeGroup(subjects, members) for subjects, members in groups.items() if members]


def group_changes(changes: Iterable[ChangeJson]) -> list[ChangeGroup]:
    """Like `changes_by_subject`, but an edit that many subjects share stands once, at the end."""
    edits = [(_edit(change), change) for change in changes]
    holders: dict[str, list[str]] = defaultdict(list)
    for edit, change in edits:
        holders[edit].append(_holder(change))
    own, shared = [], defaultdict(list)
    for edit, change in edits:
        if is_whole_subject(change) or len(holders[edit]) < _SHARED_FROM:
            own.append(change)
        elif _holder(change) == holders[edit][0]:
            shared[tuple(holders[edit])].append(change)
    return changes_by_subject(own) + [ChangeGroup(*group) for group in shared.items()]


def count_changes(changes: Sequence[ChangeJson]) -> str:
    """`68 schema fields changed; 2 tools added, 1 changed`."""
    edits = [change for change in changes if not is_whole_subject(change)]
    subjects = _count_subjects(change for change in changes if change["subject"])
    return "; ".join(part for part in (count_edits(edits), subjects) if part) or "no changes"


def count_edits(changes: Iterable[ChangeJson]) -> str:
    """`68 schema fields changed; 1 other field changed`. Only a side's fields are schema fields."""
    counts = Counter(
        "schema" if change["side"] else change.get("subject_kind", "other") for change in changes
    )
    kinds = sorted(counts, key=lambda kind: (kind != "schema", kind == "other", kind))
    return "; ".join(f"{plural(counts[kind], f'{kind} field')} changed" for kind in kinds)


def _count_subjects(changes: Iterable[ChangeJson]) -> str:
    fates = {
        label_of(change): (_kind(change), change["kind"] if is_whole_subject(change) else "changed")
        for change in changes
    }
    kinds = {kind for kind, _ in fates.values()}
    noun = kinds.pop() if len(kinds) == 1 else "subject"
    counts = Counter(fate for _, fate in fates.values())
    if counts == {"changed": 1}:
        return ""
    parts: list[str] = []
    for fate in ("added", "removed", "changed"):
        if counts[fate]:
            parts.append(f"{f'{counts[fate]:,}' if parts else plural(counts[fate], noun)} {fate}")
    return ", ".join(parts)


def _kind(change: ChangeJson) -> str:
    """A report names the kinds of OpenAPI. Those of MCP follow from names and sides."""
    if "subject_kind" in change:
        return str(change["subject_kind"])
    prefix, colon, _ = change["subject"].partition(":")
    if colon and prefix in _PREFIXED_KINDS:
        return str(prefix)
    if is_whole_subject(change):
        value = change.get("new", change.get("old"))
        is_tool = isinstance(value, dict) and value.get("name") == change["subject"]
        return "tool" if is_tool else "definition"
    return "definition" if change["side"] == "value" else "tool"


def _holder(change: ChangeJson) -> str:
    return label_of(change) or ("the schema" if change["side"] else "the contract")


def _edit(change: ChangeJson) -> str:
    return repr([change.get(key) for key in ("contract", "side", "kind", "path", "old", "new")])


def description_changes(changes: Iterable[ChangeJson]) -> Iterator[ChangeJson]:
    """Those among `changes`, and those inside the arrays that are compared whole."""
    for change in changes:
        if is_description(change):
            yield change
        elif change["kind"] == "changed":
            yield from _inside(change)


def _inside(change: ChangeJson) -> Iterator[ChangeJson]:
    old, new = (dict(_texts(change[key], ())) for key in ("old", "new"))
    # A text that only moved to another index has not changed.
    kept = set(old.values()) & set(new.values())
    shared = {key: value for key, value in change.items() if key not in ("old", "new")}
    for path in old | new:
        texts = {key: side[path] for key, side in (("old", old), ("new", new)) if path in side}
        if texts := {key: text for key, text in texts.items() if text not in kept}:
            kind = "changed" if len(texts) == 2 else "added" if "new" in texts else "removed"
            yield {**shared, **texts, "kind": kind, "path": [*change["path"], *path]}


def _texts(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, str) and path[-1:] == ("description",):
        yield path, value
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(part, (*path, str(key)))
