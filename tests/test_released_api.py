"""What the released manual shows keeps working: names, signatures, commands and flags.

In a pinned signature `*` marks a keyword-only parameter, `...` a variadic one and `=` a default.
"""

import inspect
import json
import pkgutil
from pathlib import Path

import pytest

from stipula.cli import cli

RELEASED = json.loads((Path(__file__).parent / "fixtures/released-api.json").read_text())


@pytest.mark.parametrize(("name", "parameters"), RELEASED["names"].items(), ids=RELEASED["names"])
def test_names_and_signatures(name, parameters):
    module, _, path = name.partition(":")
    *owners, attribute = path.split(".")
    owner = pkgutil.resolve_name(f"{module}:{'.'.join(owners)}")
    if parameters is None:
        assert hasattr(owner, attribute) or attribute in owner.__dataclass_fields__
        return
    signature = inspect.signature(getattr(owner, attribute))
    now = {key: each for key, each in signature.parameters.items() if key != "self"}
    positional = [each.strip(".=") for each in parameters if not each.startswith("*")]
    assert [key for key in now if now[key].kind != now[key].KEYWORD_ONLY][
        : len(positional)
    ] == positional
    assert {each.strip("*.=") for each in parameters} <= now.keys()
    required = {key for key, each in now.items() if each.default is each.empty}
    assert required <= {each.strip("*.") for each in parameters}


@pytest.mark.parametrize(("words", "flags"), RELEASED["commands"].items(), ids=RELEASED["commands"])
def test_commands_and_flags(words, flags):
    command = cli
    for word in words.split()[1:]:
        command = command.get_command(None, word)
    assert set(flags) <= {flag for each in command.params for flag in each.opts}
