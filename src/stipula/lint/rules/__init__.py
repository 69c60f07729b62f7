"""Collects every rule. To add one, add a function with `@rule` to a module here."""

from stipula.lint.rule import LintRule
from stipula.lint.rules import (
    defects,
    gemini,
    hints,
    input_root,
    meaning,
    names,
    openapi,
    outputs,
    parameters,
    protocol,
    validators,
)

_MODULES = (
    defects,
    protocol,
    names,
    input_root,
    parameters,
    gemini,
    outputs,
    validators,
    meaning,
    hints,
    openapi,
)


def _collect_rules() -> dict[str, LintRule]:
    rules = {}
    for module in _MODULES:
        for value in vars(module).values():
            if isinstance(value, LintRule):
                rules[value.id] = value
    return rules


RULES = _collect_rules()
