"""ECMA-262 patterns, matched without ever backtracking for long."""

import re
from functools import lru_cache
from typing import NamedTuple

import jsonschema_rs
import regress

from stipula.schema.budget import Budget, OutOfBudget
from stipula.schema.regular.automaton import Automaton, State
from stipula.schema.regular.characters import LINE_END, contains
from stipula.schema.regular.syntax import Tree, parse
from stipula.stack import stack_safe

_BACKTRACKING = jsonschema_rs.FancyRegexOptions(backtrack_limit=1_000_000)

_STEPS = 500_000
_MOST_IDLE = 2048
_LARGEST_IDLE = 2000
_LINE_FLAG = re.compile(r"\(\?[a-z]*[ms][a-z-]*[:)]")


class _Matcher(NamedTuple):
    automaton: Automaton
    start: State


# By pattern. Building an automaton costs far more than running it on a name.
_idle: dict[str, _Matcher] = {}


def is_pattern(pattern: str) -> bool:
    """Tell whether ECMA-262 accepts `pattern`, with the Unicode flag or without."""
    for flags in ("u", None):
        try:
            regress.Regex(pattern, flags)
        except regress.RegressError:
            continue
        return True
    return False


@lru_cache(maxsize=8192)
@stack_safe
def search(pattern: str, text: str) -> bool:
    """Tell whether `pattern` matches anywhere in `text`. Raise `OutOfBudget` rather than hang."""
    parsed = parse(pattern)
    if not parsed.is_exact:
        return _backtrack(pattern, text)
    # Taken out while in use, so that no two threads share one.
    matcher = _idle.pop(pattern, None) or _build_matcher(parsed.tree)
    matcher.automaton.budget.left = _STEPS
    is_match = matcher.automaton.accepts(matcher.start, text)
    if len(_idle) >= _MOST_IDLE:
        _idle.clear()
    if matcher.automaton.size <= _LARGEST_IDLE:
        _idle[pattern] = matcher
    return is_match


def _build_matcher(tree: Tree) -> _Matcher:
    automaton = Automaton(Budget(_STEPS))
    return _Matcher(automaton, automaton.searching(tree))


def _backtrack(pattern: str, text: str) -> bool:
    if _LINE_FLAG.search(pattern) and any(contains(LINE_END, letter) for letter in set(text)):
        raise OutOfBudget(f"engines disagree on the flags of the pattern {pattern[:80]}")
    # At its limit the engine just says "no match", so "no" counts only if the opposite matches.
    if _engine(pattern).is_valid(text):
        return True
    if _engine(f"^(?![\\s\\S]*?(?:{pattern}))").is_valid(text):
        return False
    raise OutOfBudget(f"the pattern {pattern[:80]} backtracks too much")


@lru_cache(maxsize=512)
def _engine(pattern: str) -> jsonschema_rs.Validator:
    schema = {"pattern": pattern}
    try:
        return jsonschema_rs.Draft202012Validator(
            schema, pattern_options=_BACKTRACKING, offline=True
        )
    except ValueError as error:
        raise OutOfBudget(f"the pattern {pattern[:80]} cannot be run") from error
