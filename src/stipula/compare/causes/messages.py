"""Says in a sentence what a group of effects comes to."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from stipula.compare.causes.effects import MUST_BE_SENT, Action, Effect, aspect_of
from stipula.compare.causes.grouping import Group, grouped
from stipula.compare.causes.moves import Move
from stipula.compare.causes.subjects import CAME, WENT
from stipula.compare.wording import LOST, Wildcard, name_of

_MOST_NAMED = 3
_WHOLES = {"input": "the input", "output": "the result", "value": ""}
# What is said of the names of each action, the most harmful first: of one, and of several.
_CLAUSES: dict[Action, tuple[str, str]] = {
    "removed": ("{} was removed", "{} were removed"),
    "required": ("{} is now required", "{} are now required"),
    "optional": ("{} is no longer required", "{} are no longer required"),
    "added": ("{} was added", "{} were added"),
}
_MOVES = {
    "renamed": "{old} {was} renamed to {new}",
    "wrapped": "{old} moved into {new}",
    "unwrapped": "{old} gave way to its own {new}",
}


def some(names: Iterable[str], conjunction: str = "and") -> str:
    """`a, b, c and 4 more`"""
    words = list(dict.fromkeys(names))
    if len(words) > _MOST_NAMED + 1:
        words[_MOST_NAMED:] = [f"{len(words) - _MOST_NAMED} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else "".join(words)


def message_of(group: Group, leading: Group, moves: Sequence[Move]) -> str:
    """`leading` are the effects that give the group its verdict."""
    if group[0].finding.rule in (WENT, CAME):
        return _of_subjects(group)
    subjects = list(dict.fromkeys(effect.holder.subject for effect in leading))
    who = f"{len(subjects)} {_noun(leading)}s" if len(subjects) > 2 else " and ".join(subjects)
    parts = {effect.finding.part and effect.holder.side for effect in leading}
    where = ", ".join(filter(None, [who, *(parts if len(parts) == 1 else ())]))
    what = _of_edits(group, leading, moves)
    return f"{where}: {what}" if where else what


def _noun(effects: Group) -> str:
    kinds = {effect.finding.subject_kind for effect in effects}
    return kinds.pop() if len(kinds) == 1 else "subject"


def _of_subjects(group: Group) -> str:
    whole = [effect for effect in group if effect.finding.rule in (WENT, CAME)]
    names, noun = [effect.holder.subject for effect in whole], _noun(whole)
    if whole[0].finding.rule != whole[-1].finding.rule:
        first = f"{noun} {names[0]} was renamed to {names[1]}"
        others = len(names) // 2 - 1
        return f"The {first}, and {others} more likewise." if others else f"The {first}."
    fate = "removed" if whole[0].finding.rule == WENT else "added"
    uses = some(one.holder.subject for one in group if one not in whole)
    end = (
        f", and so {'were their uses' if names[1:] else 'was its use'} in {uses}." if uses else "."
    )
    if len(names) == 1:
        return f"The {noun} {names[0]}".rstrip() + f" was {fate}{end}"
    path = "/".join(_common_start(name.partition(" ")[2].split("/") for name in names))
    if path and names[_MOST_NAMED:]:
        return f"{len(names)} {noun}s at or below {path} were {fate}{end}"
    return f"{len(names)} {noun}s were {fate} ({some(names)}){end}"


def _of_edits(group: Group, leading: Group, moves: Sequence[Move]) -> str:
    sentences = list(dict.fromkeys(map(_sentence, leading)))
    edits = {effect.signature for effect in leading}
    is_replacement = {"added", "removed"} <= {effect.action for effect in group}
    if len(edits) == 1 and not is_replacement:
        if len({effect.finding.message for effect in leading}) == 1:
            return leading[0].finding.message
        others = some(_name(one, 0) for one in leading if one.path != leading[0].path)
        return f"{sentences[0]} Likewise {others}." if others else sentences[0]
    if {effect.finding.rule for effect in leading} == {"output-property-added"} and not moves:
        names = some(effect.name for effect in leading)
        return f"Results gained {names}, and old clients reject properties that they do not know."
    is_plain = not (moves or any(effect.action == "variant" for effect in leading))
    if all(effect.action == "other" for effect in leading):
        return " ".join(sentences)
    if len(sentences) == 2 and is_plain and any(effect.action == "value" for effect in leading):
        return " ".join(sentences)
    told = group if is_replacement and len(edits) < _MOST_NAMED else leading
    path = _common_start(effect.holder.path for effect in told)
    while path and any(one.path[len(path) :][:1] in ((), ("*",)) for one in told):
        path = path[:-1]
    sides = {effect.holder.side for effect in told}
    place = _dotted(path) if path else _WHOLES.get(sides.pop(), "") if len(sides) == 1 else ""
    clauses = "; ".join(_clauses(told, moves, len(path)))
    return f"In {place}, {clauses}." if place else f"{clauses}."


def _sentence(effect: Effect) -> str:
    """Its finding's, whichever variant that is about."""
    message = effect.finding.message
    has_variant = aspect_of(effect.finding) and effect.finding.facts.constraints[0]
    return f"{message.rpartition(' (where ')[0]}." if has_variant else message


def _clauses(effects: Group, moves: Sequence[Move], depth: int) -> Iterator[str]:
    for move in moves[:_MOST_NAMED]:
        was = "were" if move.old[1:] else "was"
        yield _MOVES[move.kind].format(old=some(move.old), new=some(move.new), was=was)
    moved = {name for move in moves[:_MOST_NAMED] for name in (*move.old, *move.new)}
    left = [one for one in effects if not (one.is_of_property and one.name in moved)]
    # A new property that callers must send is first of all a requirement.
    by_action = grouped(left, lambda one: "required" if _must_be_sent(one) else one.action)
    for action, (singular, plural) in _CLAUSES.items():
        if names := _distinct_names(by_action.get(action, ()), depth):
            yield (plural if names[1:] else singular).format(some(names))
    for variants in grouped(by_action.get("variant", ()), lambda one: one.name).values():
        yield from _of_variants(_name(variants[0], depth), variants)
    yield from dict.fromkeys(_sentence(one).rstrip(".") for one in by_action.get("other", ()))
    if values := by_action.get("value"):
        aspects = list(dict.fromkeys(aspect_of(effect.finding) for effect in values))
        what = "constraints on" if aspects[2:] else f"{some(aspects)} of"
        yield f"the {what} {some(_distinct_names(values, depth))} changed"


def _of_variants(name: str, effects: Group) -> Iterator[str]:
    for direction, own in grouped(effects, lambda effect: effect.finding.direction).items():
        _, verb, end = LOST[direction or "input"].split("{}")
        rests = (_sentence(effect).partition(verb)[2].removesuffix(end) for effect in own)
        variants = [rest.partition(". ")[0] for rest in rests]
        if not all(variants):
            yield f"{name} has other variants"
            return
        # `an object whose kind is "a"`, `an object whose kind is "b"`
        start = " ".join(_common_start(one.partition('"')[0].split(" ")[:-1] for one in variants))
        tails = some((variant.removeprefix(start).strip() for variant in variants), "or")
        yield f"{name}{verb}{start} {tails}" if start else f"{name}{verb}{tails}"


def _common_start(sequences: Iterable[Sequence[str]]) -> tuple[str, ...]:
    columns = map(set, zip(*sequences, strict=False))
    return tuple(column.pop() for column in takewhile(lambda column: len(column) == 1, columns))


def _must_be_sent(effect: Effect) -> bool:
    return effect.finding.rule in MUST_BE_SENT


def _distinct_names(effects: Iterable[Effect], depth: int) -> list[str]:
    """Each edit once, by its shortest path."""
    shortest: dict[str, Effect] = {}
    for effect in sorted(effects, key=lambda one: len(one.path)):
        shortest.setdefault(effect.name, effect)
    return [_name(effect, depth) for effect in shortest.values()]


def _name(effect: Effect, depth: int) -> str:
    return _dotted(effect.path[depth:])


def _dotted(path: Sequence[str]) -> str:
    return name_of(Wildcard.ITEM if step == "*" else step for step in path)
