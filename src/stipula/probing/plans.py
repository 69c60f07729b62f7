"""The requests that an operation allows, and those that it just forbids."""

from collections.abc import Collection, Mapping, Sequence

from stipula.contract.http import Content, Operation, Parameter
from stipula.contract.model import Side
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import to_pointer, value_at
from stipula.probing.steps import SAFE_METHODS
from stipula.probing.uploads import FileLabel, label_files
from stipula.schema.linked import Schema
from stipula.schema.traversal import Path
from stipula.schema.values.options import Option, Part, Strain, agrees_with, row_of
from stipula.schema.values.paths import leaves_of
from stipula.schema.values.plausible import Builder, Position
from stipula.schema.values.solving import NoValueError, ValueFinder
from stipula.schema.values.space import ValueSpace
from stipula.stack import cached_property
from stipula.wire.messages import HttpRequest, read_request, write_request
from stipula.wire.parameters import write_parameter
from stipula.wire.reading.values import WireError

BODY = "body"

# Made-up values in these would change the exchange itself, or even its method.
_RESERVED_NAMES = frozenset(
    {"accept", "accept-encoding", "connection", "content-encoding", "content-length"}
    | {"content-type", "cookie", "expect", "host", "transfer-encoding", "upgrade"}
    | {"_method", "x-http-method", "x-http-method-override", "x-method-override"}
)
_SYNTAXES_BY_PREFERENCE = ("json", "form", "multipart", "text", "sequence", "opaque")


def writable_contents(operation: Operation) -> list[Content]:
    """List the media types in which a body can be written, the most telling first."""
    if operation.body is None:
        return []
    writable = [content for content in operation.body.content.values() if _is_writable(content)]
    return sorted(writable, key=lambda content: _SYNTAXES_BY_PREFERENCE.index(content.syntax))


def _is_writable(content: Content) -> bool:
    """A structure cannot be written as XML or the like."""
    return content.syntax != "opaque" or not content.media_type.endswith("xml")


class RequestPlan:
    """Treats a request as one JSON object, with a member for each parameter and one for the body.

    `valid` and `misses` hold only the options that keep their meaning on the wire. In a query, for
    example, a number where a text belongs is just another text.
    """

    def __init__(
        self,
        operation: Operation,
        content: Content | None,
        *,
        base_path: str,
        supplied: Collection[str],
        finder: ValueFinder,
        seed: int,
    ) -> None:
        """`supplied` names, in lower case, the parameters that the user gives with each request."""
        self.operation = operation
        self.content = content
        self._base_path = base_path
        self.parameters: dict[str, Parameter] = {}
        for parameter in operation.parameters.values():
            if _is_ours_to_fill(parameter, operation, supplied):
                # Values are chosen by their names, so the key is the bare name wherever it can be.
                key = parameter.name
                if key in self.parameters or key == BODY:
                    key = parameter.side.name
                self.parameters[key] = parameter
        self._sides = {key: parameter.side for key, parameter in self.parameters.items()}
        if content is not None:
            self._sides[BODY] = content.side
        self._schema = self._build_schema()
        self._finder = finder
        self._seed = seed
        self.base: list[Option] = []
        """What a call needs, beyond the contract's required parts, to succeed."""
        self.file_label: FileLabel | None = None

    @property
    def is_safe(self) -> bool:
        return self.operation.method in SAFE_METHODS

    @property
    def has_parts(self) -> bool:
        """Whether there is anything to send beside headers and cookies."""
        return any(self.location_of((key,)) not in ("header", "cookie") for key in self._sides)

    @property
    def has_defects(self) -> bool:
        """Whether a schema of the request cannot be read, so that we cannot tell what is valid."""
        return any(side.schema is None for side in self._sides.values())

    def has_requests(self) -> bool:
        """Tell whether any request fits the schemas, without the cost of exploring them."""
        try:
            Builder(self._finder, self._schema).build([self._schema.root], Position())
        except NoValueError:
            return False
        return True

    # Most plans of a large contract are never used, so these are worked out only on demand.
    @cached_property
    def space(self) -> ValueSpace:
        return ValueSpace(self._schema, self._seed, self._finder)

    @cached_property
    def valid(self) -> list[Option]:
        options = [option for option in self.space.options() if self._keeps_meaning(option)]
        for option in options:
            if self.is_blank_field(option):
                option.strain = Strain.HARSH
        return options

    @cached_property
    def misses(self) -> list[Option]:
        return [option for option in self.space.misses if self._keeps_meaning(option)]

    def _build_schema(self) -> Schema:
        properties: JsonObject = {}
        required = []
        for key, parameter in self.parameters.items():
            properties[key] = _node_of(parameter.side, parameter.examples, parameter.description)
            if parameter.required:
                required.append(key)
        if self.content is not None and self.operation.body is not None:
            properties[BODY] = _node_of(self.content.side, self.content.examples, "")
            if self.operation.body.required:
                required.append(BODY)
        root = {"type": "object", "properties": properties, "required": required}
        # All the sides of a request share their definitions.
        for side in self._sides.values():
            if side.schema is not None:
                return side.schema.at(root)
        return Schema(root)

    def build(self, options: Sequence[Option]) -> JsonObject:
        """Give the request that takes these options, and as much of `base` as goes with them."""
        row = row_of(options)
        kept = [option for option in self.base if agrees_with(row, option)]
        values = self.space.build([*kept, *options])
        assert isinstance(values, dict)
        return values

    def lacks_base(self, values: JsonObject) -> bool:
        """Tell whether a request leaves out a part without which the smallest call has failed."""
        for option in self.base:
            try:
                value_at(values, option.part.pointer)
            except LookupError:
                return not option.is_absent
        return False

    def fullest(self) -> list[Option]:
        """Give the options of a plain request with each parameter and each member of the body."""
        plain: dict[Part, Option] = {}
        for option in self.valid:
            if option.strain is Strain.ORDINARY and len(option.part.path) <= 2:
                plain.setdefault(option.part, option)
        options = list(plain.values())
        if self.space.can_take(options):
            return options
        return []

    def with_body(self) -> list[Option]:
        """Give the options of the smallest request that has a body."""
        bodies = [one for one in self.valid if one.part.path == (BODY,) and not one.is_absent]
        return bodies[:1]

    def write(self, values: Mapping[str, JsonValue]) -> HttpRequest:
        by_side = {self._sides[key].name: value for key, value in values.items()}
        request = write_request(self.operation, by_side, self._base_path)
        if self.file_label is not None:
            return label_files(request, self.file_label)
        return request

    def location_of(self, path: Path) -> str:
        """Tell where a part travels: `path`, `query`, `header`, `cookie` or `body`."""
        if path and path[0] in self.parameters:
            return self.parameters[str(path[0])].location
        return BODY

    def describe(self, option: Option) -> str:
        """Say what the option does to a request: "query limit is at its maximum"."""
        path = option.part.path
        if not path:
            return f"the request {option.label.replace('required property', 'required')}"
        place = BODY
        if path[0] in self.parameters:
            parameter = self.parameters[str(path[0])]
            place = f"{parameter.location} {parameter.name}"
        return " ".join(filter(None, [place, to_pointer(path[1:]), option.label]))

    def describe_all(self, options: Sequence[Option]) -> str:
        return " and ".join(map(self.describe, options))

    def is_blank_field(self, option: Option) -> bool:
        """Tell whether it is an empty field outside JSON, which many servers read as absence."""
        return option.value in ("", []) and not self._is_json(option.part.path)

    def _is_json(self, path: Path) -> bool:
        return path[:1] == (BODY,) and self.content is not None and self.content.syntax == "json"

    def _keeps_meaning(self, option: Option) -> bool:
        path = option.part.path
        if not path:
            return self._is_useful_whole(option)
        if option.is_absent or self._is_json(path):
            return True
        if not all(
            _can_travel(leaf.value, self.location_of(path)) for leaf in leaves_of(option.value)
        ):
            return False
        values = self.space.build([option])
        assert isinstance(values, dict)
        try:
            received = self._read_back(values)
        except WireError:
            return bool(option.keyword)
        key = str(path[0])
        if option.keyword:
            # An object is spread over fields, so outside JSON no type can take its place.
            values_here = [option.value, *(other.value for other in option.part.options)]
            has_structure = any(isinstance(value, dict) for value in values_here)
            if option.keyword == "type" and (has_structure or isinstance(option.value, list)):
                return False
            return key in received and not self.space.fits_at((key,), received[key])
        if key == BODY and self.content is not None and self.content.syntax != "form":
            # A file or a text may be read back in another form, and still means the same.
            return self.content.syntax != "multipart" or option.value not in ([], {})
        return key in received and same_json(received[key], values[key])

    def _is_useful_whole(self, option: Option) -> bool:
        """A whole request can be as it is, or lack a part other than one of its path."""
        if not option.keyword:
            return option.strain is Strain.ORDINARY
        if option.keyword != "required" or not isinstance(option.value, dict):
            return False
        for key, parameter in self.parameters.items():
            if key in option.value or not parameter.required:
                continue
            # On the wire, an object or a list that is absent is the same as one that is empty.
            may_be_empty = self.space.fits_at((key,), {}) or self.space.fits_at((key,), [])
            if parameter.location == "path" or may_be_empty:
                return False
        return True

    def _read_back(self, values: JsonObject) -> JsonObject:
        """Read a request as a server that follows the contract would."""
        path_texts = {}
        for key, parameter in self.parameters.items():
            if parameter.location == "path":
                path_texts[parameter.name] = write_parameter(parameter, values[key])
        by_side = read_request(self.operation, self.write(values), path_texts)
        return {
            key: by_side[side.name] for key, side in self._sides.items() if side.name in by_side
        }


def _is_ours_to_fill(parameter: Parameter, operation: Operation, supplied: Collection[str]) -> bool:
    if parameter.location == "path":
        return f"{{{parameter.name}}}" in operation.path
    if parameter.location == "cookie" and "cookie" in supplied:
        return False  # The user's own header would replace ours.
    name = parameter.name.lower()
    return name not in supplied and name not in _RESERVED_NAMES


def _node_of(side: Side, examples: Sequence[JsonValue], description: str) -> JsonObject:
    node: JsonObject = {}
    if side.schema is not None:  # A defective side has none, and takes anything.
        node["allOf"] = [side.schema.root]
    if examples:
        node["examples"] = list(examples)
    if description:
        node["description"] = description
    return node


def _can_travel(value: JsonValue, location: str) -> bool:
    """Tell whether a value outside JSON reaches the operation as it was meant."""
    if not isinstance(value, str):
        return value is not None
    if location in ("header", "cookie"):
        return value.isascii() and value.isprintable() and value == value.strip()
    if location == "path":
        # Routers and proxies take these for another path.
        return value.strip(". ") != "" and "/" not in value and value.isprintable()
    return True
