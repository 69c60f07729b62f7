"""Tells from a refusal's words whether it is about the request's shape, or about the world.

A contract cannot say that stock runs out, or that an end follows its start. Refusing a valid call
for such a reason is no fault. The words are English, as are those of the usual validators.
"""

import re
from http import HTTPStatus

from stipula.probing.records import Call
from stipula.schema.values.paths import leaves_of

REFUSED_AS_INVALID = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)

# These members of an error repeat the request, or point to a manual.
_ECHOES = frozenset({"input", "ctx", "url", "body", "value", "rejectedValue", "instance"})
_LONGEST_READ = 4000

_DUPLICATE = re.compile(r"already|duplicate|unique|\btaken\b|in use|conflict")
_STATE = re.compile(
    r"not found|no such|not exist|n't exist|no \w+ (with|matches)|insufficient|enough|in stock"
    r"|of stock|exceeds (the )?(available|stock|balance|capacity)|(not |un)available|expired"
    r"|transition|cannot (be )?(change|move|go|cancel|ship|delete|modif|reopen|close|approve)"
    r"|from \S+ to \S+|only \w+ \w+ can|current (state|status)|locked|closed"
    r"|incorrect|wrong pass"
)
_RELATION = re.compile(
    r"\b(before|after|earlier|later|precede|past|future|either|together|both|same|differ\w*"
    r"|mutually|exclusive with|overlap\w*|no fields|nothing to|requires \w+)\b"
    r"|at least one (of|field|filter|param)|one of \S+ (or|and) \S+ (is|must)"
    r"|required (when|if|for)"
    r"|(do not|don't|must) match (the )?(path|url|each|password)|mismatch"
    r"|(exceed|than( or equal to)?|[<>]=?) (the )?[a-z]+_[a-z]+"
)
_VALIDATOR = re.compile(
    r"required|\bmissing\b|extra (input|field)|unknown (field|propert|param)|additional propert"
    r"|not of type|valid (uuid|integer|number|date|boolean|list|dictionary|string|choice)"
    r"|must be (an? )?(integer|number|string|boolean|array|list|object|one of)|is not one of"
    r"|input should (be|have)|string should|match (the )?pattern|at (least|most) \d+ (char|item)"
)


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
