"""The text of a client's methods, whichever protocol they speak."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from stipula.codegen.naming import attribute_names
from stipula.codegen.spelling import Argument
from stipula.codegen.text import docstring, literal
from stipula.documents.pointers import Json
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema

OTHERS = "others"
"""The name of the keywords that an object does not declare."""

# What the clients define, and the builtins that annotations use.
_RESERVED = frozenset(
    {"aclose", "base_url", "bytes", "close", "http", "mcp", "object", "options", "self", "super"}
    | {"with_options", OTHERS}
)


@dataclass(frozen=True)
class Method:
    name: str
    arguments: Sequence[Argument]
    returns: str
    """For a stream, the type of an item."""
    call: str
    """The arguments of the runtime's `_call`, as code."""
    description: str
    takes_others: bool = False
    streams: bool = False
    deprecated: bool = False

    def code(self, *, is_async: bool) -> str:
        """Indented, for the body of a class."""
        return "\n".join(f"    {line}" if line else "" for line in self._lines(is_async))

    def _lines(self, is_async: bool) -> Iterator[str]:
        awaits = is_async and not self.streams
        iterator = "_abc.AsyncIterator" if is_async else "_abc.Iterator"
        returns = f"{iterator}[{self.returns}]" if self.streams else self.returns
        if self.deprecated:
            yield '@_deprecated("The contract marks this as deprecated.", category=None)'
        yield f"{'async ' * awaits}def {self.name}("
        yield from (f"    {parameter}," for parameter in self._parameters())
        yield f") -> {returns}:"
        if text := docstring(self._documentation(), "    "):
            yield from f"    {text}".split("\n")
        call = f"{'await ' * awaits}self.{'_stream' if self.streams else '_call'}({self.call})"
        if self.streams or returns == "None":
            yield f"    {'return ' * self.streams}{call}"
        else:
            yield f"    _result: {returns} = {call}"
            yield "    return _result"

    def _parameters(self) -> Iterator[str]:
        yield from ("self", "*") if self.arguments else ("self",)
        for each in sorted(self.arguments, key=lambda each: not each.is_required):
            default = "" if each.is_required else " | _MISSING = _MISSING"
            yield f"{each.name}: {each.annotation}{default}"
        if self.takes_others:
            yield f"**{OTHERS}: _typing.Any"

    def _documentation(self) -> str:
        described = [x for x in self.arguments if x.description.strip()]
        lines = [f"    {each.name}: {' '.join(each.description.split())}" for each in described]
        return "\n".join([self.description.strip(), *["\nArgs:"] * bool(lines), *lines])


def python_names(labels: Iterable[str]) -> dict[str, str]:
    """A distinct name for each label, and none that a client needs for itself."""
    names = attribute_names(labels)
    # No other name ends in an underscore, but for those that pydantic and Python reserve.
    return {label: f"{name}_" if name in _RESERVED else name for label, name in names.items()}


def dict_of(values: Iterable[tuple[str, str]], *, with_others: bool = False) -> str:
    """Code for a dict, from its keys and the code of their values."""
    entries = [f"{literal(key)}: {code}" for key, code in values]
    return "{" + ", ".join([*entries, *[f"**{OTHERS}"] * with_others]) + "}"


def invites_others(schema: Schema, declared: Iterable[str]) -> bool:
    """Whether an object asks for keys beside `declared`. One that is merely left open does not."""
    parts: list[dict[str, Json]] = in_place_subschemas(schema.root, schema.definitions)
    required = {name for part in parts for name in part.get("required", ())}
    return not required <= set(declared) or any(
        part.get(keyword, False) is not False
        for part in parts
        for keyword in ("additionalProperties", "patternProperties", "unevaluatedProperties")
    )
