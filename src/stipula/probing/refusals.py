"""Tells from a refusal's words whether it is about the request's shape, or about the world.

A contract cannot say that stock runs out, or that an end follows its start. Refusing a valid call
for such a reason is no fault. The words are English, as are those of the usual validators.
"""

import re
from collections.abc import Iterable
from http import HTTPStatus

from stipula.probing.records import Call
from stipula.probing.resources import key_of
from stipula.schema.values.paths import leaves_of
from stipula.schema.values.vocabulary import words_of

REFUSED_AS_INVALID = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
NOT_THERE = (HTTPStatus.NOT_FOUND, *REFUSED_AS_INVALID)
"""The statuses that a request may get for an id which names nothing."""

# These members of an error repeat the request, or point to a manual.
_ECHOES = frozenset({"input", "ctx", "url", "body", "value", "rejectedValue", "instance"})
_LONGEST_READ = 4000
_LONGEST_SYLLABLE = 3


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_DUPLICATE = _any_of(
    "already", "duplicate", "unique", r"\btaken\b", "in use", "conflict", "reused", "idempoten"
)
_STATE = _any_of(
    # Something is not there.
    r"not found|no such|(not|n't) exist|no \w+ (with|matches)|(not |un)available|expired",
    r"that choice is not",
    # Something has run out.
    r"insufficient|enough|sold out|(in|of) stock",
    r"(exceeds?|than|over|above) (\w+ ){0,2}(available|stock|balance|capacity|credit|quota)",
    r"(balance|stock|funds) (is |are )?too low",
    # A record is in the wrong state.
    r"transition|current (state|status)|locked|closed|from \S+ to \S+|only \w+ \w+ can",
    r"cannot (be )?(change|move|go|cancel|ship|delete|modif|reopen|close|approve)",
    # A secret is wrong.
    r"(incorrect|wrong) (\w+ ){0,2}(pass|credential|code|pin)|is incorrect",
)
_RELATION = _any_of(
    # Two values are in the wrong order, or a date is on the wrong side of today.
    r"\b(before|after|earlier|later|precede|past|future|overlap\w*)\b",
    r"(exceed|than( or equal to)?|[<>]=?) (the )?[a-z]+_[a-z]+",
    # Two parts exclude or need each other.
    r"\b(either|together|both|same|differ\w*|distinct|mutually|exclusive with|requires \w+)\b",
    r"at least one (of|field|filter|param)|one of \S+ (or|and) \S+ (is|must)",
    r"required (when|if|for)|no fields|nothing to",
    r"(do not|don't|must) match (the )?(path|url|each|password)|mismatch",
    # pydantic publishes a decimal as any text at all.
    r"valid decimal",
)
_VALIDATOR = _any_of(
    r"required|\bmissing\b|extra (input|field)|unknown (field|propert|param)|additional propert",
    r"mandatory|must be (provided|given|specified|present)|(not|n't) be (blank|empty|null)",
    r"(unexpected|unrecogni[sz]ed|unsupported) (field|propert|param|key)|should not exist",
    r"valid date(?! range)",
    r"not of type|valid (uuid|integer|number|boolean|list|dictionary|string|choice)",
    r"must be (an? )?(integer|number|string|boolean|array|list|object|one of)|is not one of",
    r"input should (be|have)|string should|match (the )?pattern",
    r"(at (least|most)|(less|greater|more) than( or equal to)?|m(ax|in)imum( is| of)?) -?\d",
)
_LENGTH = _any_of(r"too long|longer than|length|\d+ (characters|chars|bytes)")


def read_words(call: Call) -> str:
    """Gather what the reply says in its own words, in lower case."""
    sent = {leaf.value for leaf in leaves_of(call.values) if isinstance(leaf.value, str)}
    texts = []
    for leaf in leaves_of(call.reply.get("body")):
        if isinstance(leaf.value, str) and _ECHOES.isdisjoint(leaf.path):
            texts.append(leaf.value)
    words = " | ".join(texts)[:_LONGEST_READ]
    for text in sorted(sent, key=lambda text: (-len(text), text)):
        if len(text) > 3:
            words = words.replace(text, "…")
    # The values that an enum allows may be any words at all.
    return re.sub(r"'[^'|]{1,40}'", "'…'", words).lower()


def mentions(call: Call, name: str) -> bool:
    """Tell whether the reply names a part of the request, in its words or in its keys."""
    keys = [
        leaf.name for leaf in leaves_of(call.reply.get("body")) if _ECHOES.isdisjoint(leaf.path)
    ]
    said = words_of(" ".join([read_words(call), *keys]))
    wanted = key_of(name)
    if len(wanted) <= _LONGEST_SYLLABLE:
        return wanted in said
    return wanted in "".join(said)


def has_got_further(before: Call, after: Call, names: Iterable[str]) -> bool:
    """Tell whether new values for these parts have left one refusal behind, if not the last."""
    if after.has_succeeded:
        return True
    is_same = after.status == before.status and read_words(after) == read_words(before)
    if after.response is None or is_same:
        return False
    if before.status == HTTPStatus.NOT_FOUND and after.status != HTTPStatus.NOT_FOUND:
        return blames_state(after) or not any(mentions(after, name) for name in names)
    return any(mentions(before, name) and not mentions(after, name) for name in names)


def is_duplicate(call: Call) -> bool:
    if call.status == HTTPStatus.CONFLICT:
        return True
    return call.status in REFUSED_AS_INVALID and bool(_DUPLICATE.search(read_words(call)))


def blames_state(call: Call) -> bool:
    """Tell whether the same request might succeed with other records."""
    if call.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE, HTTPStatus.LOCKED):
        return True
    if is_duplicate(call):
        return True
    return call.status in REFUSED_AS_INVALID and bool(_STATE.search(read_words(call)))


def may_blame_shape(call: Call) -> bool:
    """Tell whether it refuses the request as invalid, and names no rule beyond a schema's reach."""
    if call.status not in REFUSED_AS_INVALID or blames_state(call):
        return False
    return not _RELATION.search(read_words(call))


def quotes_a_schema(call: Call) -> bool:
    """Tell whether the refusal names a rule that a schema could have stated."""
    return may_blame_shape(call) and bool(_VALIDATOR.search(read_words(call)))


def blames_length(call: Call) -> bool:
    """Tell whether the refusal says that a text is too long."""
    return bool(_LENGTH.search(read_words(call)))
