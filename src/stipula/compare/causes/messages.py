"""Says in a sentence what a group of effects comes to."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from stipula.compare.causes.effects import Action, Effect, Group, group_by
from stipula.compare.causes.moves import Move
from stipula.compare.causes.subjects import CAME, WENT
from stipula.compare.wording import LOST, Step, Wildcard, join_words, name_of


class _Verb(NamedTuple):
    singular: str
    plural: str

    def agree_with(self, names: Sequence[str]) -> str:
        if len(names) > 1:
            return self.plural
        return self.singular


_MOST_NAMED = 3
_WHOLE_SIDES = {"input": "the input", "output": "the result"}
_MUST_BE_SENT = ("required-property-added", "required-part-added")
_WAS = _Verb("was", "were")
# The most harmful comes first.
_VERBS: dict[Action, _Verb] = {
    "removed": _Verb("was removed", "were removed"),
    "required": _Verb("is now required", "are now required"),
    "optional": _Verb("is no longer required", "are no longer required"),
    "added": _Verb("was added", "were added"),
}
_MOVES = {
    "renamed": "{old} {was} renamed to {new}",
    "wrapped": "{old} moved into {new}",
    "unwrapped": "{old} gave way to its own {new}",
}


def join_some(names: Iterable[str], conjunction: str = "and") -> str:
    """Name the first few, as in "a, b, c and 4 more"."""
    return join_words(dict.fromkeys(names), conjunction, _MOST_NAMED)


def write_message(group: Group, leading: Group, moves: Sequence[Move]) -> str:
    """Describe a group. `leading` are the effects that give it its verdict."""
    if group[0].finding.rule in (WENT, CAME):
        return _describe_subjects(group)
    where = _describe_place(leading)
    what = _describe_edits(group, leading, moves)
    if where:
        return f"{where}: {what}"
    return what


def _describe_place(effects: Group) -> str:
    """Name the subjects, and the part of them if all the effects are in the same one."""
    subjects = list(dict.fromkeys(effect.holder.subject for effect in effects))
    words = [" and ".join(subjects)]
    if len(subjects) > 2:
        words = [f"{len(subjects)} {_noun_for(effects)}s"]
    sides = {effect.holder.side for effect in effects}
    if len(sides) == 1 and all(effect.finding.part for effect in effects):
        words += sides
    return ", ".join(word for word in words if word)


def _noun_for(effects: Group) -> str:
    kinds = {effect.finding.subject_kind for effect in effects}
    if len(kinds) == 1:
        return kinds.pop()
    return "subject"


def _describe_subjects(group: Group) -> str:
    """Describe subjects that came, went or were renamed."""
    subjects = [effect for effect in group if effect.finding.rule in (WENT, CAME)]
    names = [effect.holder.subject for effect in subjects]
    noun = _noun_for(subjects)
    if subjects[0].finding.rule != subjects[-1].finding.rule:
        first = f"The {noun} {names[0]} was renamed to {names[1]}"
        if len(names) > 2:
            return f"{first}, and {len(names) // 2 - 1} more likewise."
        return f"{first}."

    fate = "added"
    if subjects[0].finding.rule == WENT:
        fate = "removed"
    ending = "."
    users = join_some(one.holder.subject for one in group if one.finding.rule not in (WENT, CAME))
    if users:
        verb = _Verb("was its use", "were their uses").agree_with(names)
        ending = f", and so {verb} in {users}."
    if len(names) == 1:
        return f"The {noun} {names[0]}".rstrip() + f" was {fate}{ending}"
    path = "/".join(_common_start([name.partition(" ")[2].split("/") for name in names]))
    if path and len(names) > _MOST_NAMED:
        return f"{len(names)} {noun}s at or below {path} were {fate}{ending}"
    return f"{len(names)} {noun}s were {fate} ({join_some(names)}){ending}"


def _describe_edits(group: Group, leading: Group, moves: Sequence[Move]) -> str:
    edits = {effect.signature for effect in leading}
    is_replacement = {"added", "removed"} <= {effect.action for effect in group}
    if len(edits) == 1 and not is_replacement:
        return _describe_one_edit(leading)

    if {effect.finding.rule for effect in leading} == {"output-property-added"} and not moves:
        names = join_some(effect.name for effect in leading)
        return f"Results gained {names}, and old clients reject properties that they do not know."

    actions = {effect.action for effect in leading}
    sentences = list(dict.fromkeys(map(_sentence_of, leading)))
    is_short = len(sentences) == 2 and "value" in actions and "variant" not in actions and not moves
    if actions == {"other"} or is_short:
        return " ".join(sentences)

    # A few edits that replace something make sense only together with their harmless half.
    if is_replacement and len(edits) < _MOST_NAMED:
        return _summarise(group, moves)
    return _summarise(leading, moves)


def _describe_one_edit(effects: Group) -> str:
    first = effects[0]
    if all(effect.finding.message == first.finding.message for effect in effects):
        return first.finding.message
    others = join_some(_write_path(effect.path) for effect in effects if effect.path != first.path)
    if others:
        return f"{_sentence_of(first)} Likewise {others}."
    return _sentence_of(first)


def _summarise(effects: Group, moves: Sequence[Move]) -> str:
    """Say in one sentence what happened below the nearest place that holds all the effects."""
    path = _common_start([effect.holder.path for effect in effects])
    while path and not all(_has_name_below(effect, len(path)) for effect in effects):
        path = path[:-1]
    sides = {effect.holder.side for effect in effects}
    place = ""
    if path:
        place = _write_path(path)
    elif len(sides) == 1:
        place = _WHOLE_SIDES.get(sides.pop(), "")
    clauses = "; ".join(_write_clauses(effects, moves[:_MOST_NAMED], len(path)))
    if place:
        return f"In {place}, {clauses}."
    return f"{clauses}."


def _has_name_below(effect: Effect, depth: int) -> bool:
    return len(effect.path) > depth and effect.path[depth] != "*"


def _sentence_of(effect: Effect) -> str:
    """Return the finding's message, without the variant that it is about."""
    message = effect.finding.message
    if effect.finding.facts.variant:
        return f"{message.rpartition(' (where ')[0]}."
    return message


def _write_clauses(effects: Group, moves: Sequence[Move], depth: int) -> Iterator[str]:
    moved: set[str] = set()
    for move in moves:
        moved.update(move.old, move.new)
        was = _WAS.agree_with(move.old)
        yield _MOVES[move.kind].format(old=join_some(move.old), new=join_some(move.new), was=was)

    unmoved = [one for one in effects if not (one.is_of_property and one.name in moved)]
    by_action = group_by(unmoved, _action_for_readers)
    for action, verb in _VERBS.items():
        names = _list_names(by_action[action], depth)
        if names:
            yield f"{join_some(names)} {verb.agree_with(names)}"
    for variants in group_by(by_action["variant"], lambda effect: effect.name).values():
        yield from _describe_variants(_write_path(variants[0].path[depth:]), variants)
    yield from dict.fromkeys(_sentence_of(effect).rstrip(".") for effect in by_action["other"])

    if by_action["value"]:
        aspects = dict.fromkeys(effect.aspect for effect in by_action["value"])
        what = "constraints on"
        if len(aspects) <= 2:
            what = f"{join_some(aspects)} of"
        yield f"the {what} {join_some(_list_names(by_action['value'], depth))} changed"


def _action_for_readers(effect: Effect) -> Action:
    # A new property that callers must send is first of all a requirement.
    if effect.finding.rule in _MUST_BE_SENT:
        return "required"
    return effect.action


def _describe_variants(name: str, effects: Group) -> Iterator[str]:
    """Merge the sentences about several variants of one union into a clause for each direction."""
    for direction, own in group_by(effects, lambda effect: effect.finding.direction).items():
        _, verb, ending = LOST[direction or "input"].split("{}")
        variants = []
        for effect in own:
            after_verb = _sentence_of(effect).partition(verb)[2]
            variants.append(after_verb.removesuffix(ending).partition(". ")[0])
        if not all(variants):
            yield f"{name} has other variants"
            return
        # Say the start of `an object whose kind is "a"` only once.
        openings = [variant.partition('"')[0].split(" ")[:-1] for variant in variants]
        start = " ".join(_common_start(openings))
        rests = join_some((variant.removeprefix(start).strip() for variant in variants), "or")
        yield name + verb + f"{start} {rests}".lstrip()


def _common_start(sequences: Sequence[Sequence[str]]) -> tuple[str, ...]:
    start = []
    for column in zip(*sequences, strict=False):
        if len(set(column)) > 1:
            break
        start.append(column[0])
    return tuple(start)


def _list_names(effects: Group, depth: int) -> list[str]:
    """Name each edit once, by its shortest path."""
    shortest: dict[str, Effect] = {}
    for effect in sorted(effects, key=lambda one: len(one.path)):
        shortest.setdefault(effect.name, effect)
    return [_write_path(effect.path[depth:]) for effect in shortest.values()]


def _write_path(path: Sequence[str]) -> str:
    steps: list[Step] = list(path)
    for index, step in enumerate(path):
        if step == "*":
            steps[index] = Wildcard.ITEM
    return name_of(steps)
