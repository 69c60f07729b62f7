"""Labels, groups and counts the literal changes of a report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonArray, JsonValue
from stipula.render.entries import ChangeEntry, label_of
from stipula.render.wording import join_words, plural

# Two subjects with the same edit still read best apart.
_SHARED_FROM = 3
SIDE_TITLES = {"input": "Input schema", "output": "Output schema", "value": "Schema"}
# The names of these subjects start with their kind, as in `prompt:greet`.
_PREFIXED_KINDS = ("prompt", "resource", "template")


@dataclass(frozen=True)
class ChangeGroup:
    """Holds changes that were made to each of some subjects."""

    subjects: Sequence[str]
    """This is empty for subjects that came or went whole, whose changes name them."""
    changes: Sequence[ChangeEntry]


def is_whole_subject(change: ChangeEntry) -> bool:
    return change["side"] is None and not change["path"]


def path_label(change: ChangeEntry) -> str:
    """Name what was edited, as in `Input schema / properties / token` or `tool search`."""
    if is_whole_subject(change):
        return _label_subject(change)
    steps = [str(step) or '""' for step in change["path"]]
    if change["side"]:
        steps.insert(0, SIDE_TITLES[change["side"]])
    return " / ".join(steps)


def _label_subject(change: ChangeEntry) -> str:
    if not change["subject"]:
        return join_words("contract", change.get("contract"))
    kind = _kind_of(change)
    if kind in _PREFIXED_KINDS:
        return label_of(change)
    return f"{kind} {label_of(change)}"


def captioned_values(change: ChangeEntry) -> list[tuple[str, JsonValue]]:
    if change["kind"] == "changed":
        return [("Previous value", change["old"]), ("New value", change["new"])]
    if change["kind"] == "added":
        return [("Added value", change["new"])]
    return [("Removed value", change["old"])]


def narrow_change(
    change: ChangeEntry, steps: Sequence[str], values: Mapping[str, JsonValue]
) -> ChangeEntry:
    """Make the entry for one part of a change. `values` has that part's `old`, `new` or both."""
    part = change.copy()
    part["path"] = [*change["path"], *steps]
    part.pop("old", None)
    part.pop("new", None)
    part["kind"] = "changed"
    if "old" in values:
        part["old"] = values["old"]
    else:
        part["kind"] = "added"
    if "new" in values:
        part["new"] = values["new"]
    else:
        part["kind"] = "removed"
    return part


def split_by_parameter(change: ChangeEntry) -> list[ChangeEntry]:
    """Split an edit to an operation's list of parameters into an entry for each parameter."""
    if "subject_kind" not in change or change["path"][-1:] != ["parameters"]:
        return [change]
    old_list = change.get("old", [])
    new_list = change.get("new", [])
    if not (isinstance(old_list, list) and isinstance(new_list, list)):
        return [change]

    versions = {"old": _index_parameters(old_list), "new": _index_parameters(new_list)}
    entries = []
    for name in versions["old"] | versions["new"]:
        values = {key: named[name] for key, named in versions.items() if name in named}
        if not same_json(values.get("old"), values.get("new")):
            entries.append(narrow_change(change, [name], values))
    # If only the order differs, the list as a whole is the change.
    return entries or [change]


def _index_parameters(parameters: JsonArray) -> dict[str, JsonValue]:
    return {_name_parameter(parameter): parameter for parameter in parameters}


def _name_parameter(parameter: JsonValue) -> str:
    if not isinstance(parameter, dict):
        return ""
    return " ".join(str(parameter[key]) for key in ("in", "name", "$ref") if key in parameter)


def changes_by_subject(changes: Iterable[ChangeEntry]) -> list[ChangeGroup]:
    """Make one group of the subjects that came or went, and then one for each other subject."""
    whole = []
    edits: dict[str, list[ChangeEntry]] = defaultdict(list)
    for change in changes:
        if is_whole_subject(change):
            whole.append(change)
        else:
            edits[_name_holder(change)].append(change)
    groups = [ChangeGroup((holder,), own) for holder, own in edits.items()]
    if whole:
        groups.insert(0, ChangeGroup((), whole))
    return groups


def group_changes(changes: Iterable[ChangeEntry]) -> list[ChangeGroup]:
    """Group by subject, but put an edit that many subjects share once, at the end."""
    edits = [(_identify_edit(change), change) for change in changes]
    holders: dict[str, list[str]] = defaultdict(list)
    for edit, change in edits:
        holders[edit].append(_name_holder(change))

    own = []
    shared: dict[tuple[str, ...], list[ChangeEntry]] = defaultdict(list)
    for edit, change in edits:
        if is_whole_subject(change) or len(holders[edit]) < _SHARED_FROM:
            own.append(change)
        elif _name_holder(change) == holders[edit][0]:
            shared[tuple(holders[edit])].append(change)
    shared_groups = [ChangeGroup(subjects, members) for subjects, members in shared.items()]
    return changes_by_subject(own) + shared_groups


def count_changes(changes: Sequence[ChangeEntry]) -> str:
    """Count edits and subjects, as in `68 schema fields changed; 2 tools added, 1 changed`."""
    edits = count_edits(change for change in changes if not is_whole_subject(change))
    subjects = _count_subjects(change for change in changes if change["subject"])
    return join_words(edits, subjects, separator="; ") or "no changes"


def count_edits(changes: Iterable[ChangeEntry]) -> str:
    """Count edited fields, as in `68 schema fields changed; 1 other field changed`."""
    counts: Counter[str] = Counter()
    for change in changes:
        if change["side"]:
            counts["schema"] += 1
        else:
            counts[change.get("subject_kind", "other")] += 1
    # Schema fields come first, and other fields last.
    kinds = sorted(counts, key=lambda kind: (kind != "schema", kind == "other", kind))
    amounts = [plural(counts[kind], f"{kind} field") for kind in kinds]
    return "; ".join(f"{amount} changed" for amount in amounts)


def _count_subjects(changes: Iterable[ChangeEntry]) -> str:
    kinds: dict[str, str] = {}
    fates: dict[str, str] = {}
    for change in changes:
        label = label_of(change)
        kinds[label] = _kind_of(change)
        fates[label] = change["kind"] if is_whole_subject(change) else "changed"
    counts = Counter(fates.values())
    if counts == {"changed": 1}:
        return ""

    noun = "subject"
    if len(set(kinds.values())) == 1:
        noun = next(iter(kinds.values()))
    parts: list[str] = []
    for fate in ("added", "removed", "changed"):
        if not counts[fate]:
            continue
        if parts:
            parts.append(f"{counts[fate]:,} {fate}")
        else:
            parts.append(f"{plural(counts[fate], noun)} {fate}")
    return ", ".join(parts)


def _kind_of(change: ChangeEntry) -> str:
    """A report names the kinds of OpenAPI. Those of MCP follow from names and sides."""
    if "subject_kind" in change:
        return change["subject_kind"]
    prefix, colon, _ = change["subject"].partition(":")
    if colon and prefix in _PREFIXED_KINDS:
        return prefix
    if is_whole_subject(change):
        value = change.get("new", change.get("old"))
        is_tool = isinstance(value, dict) and value.get("name") == change["subject"]
    else:
        is_tool = change["side"] != "value"
    return "tool" if is_tool else "definition"


def _name_holder(change: ChangeEntry) -> str:
    if label_of(change):
        return label_of(change)
    if change["side"]:
        return "the schema"
    return "the contract"


def _identify_edit(change: ChangeEntry) -> str:
    """The same edit gives the same text in whichever subject it was made."""
    return repr([change.get(key) for key in ("contract", "side", "kind", "path", "old", "new")])
