"""Every rule. Adding one is adding a `@rule` to a module here."""

from stipula.lint.rule import Rule
from stipula.lint.rules import (
    defects,
    gemini,
    hints,
    input_root,
    meaning,
    names,
    outputs,
    parameters,
    protocol,
)

_MODULES = (defects, protocol, names, input_root, parameters, gemini, outputs, meaning, hints)

RULES = {
    value.id: value
    for module in _MODULES
    for value in vars(module).values()
    if isinstance(value, Rule)
}
