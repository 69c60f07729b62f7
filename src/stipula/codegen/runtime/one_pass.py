"""Makes the core schemas that check a value while they build it.

Such a schema only has to be sound. Whatever it refuses, such as `1.0` for an integer or a nested
instance, is judged again in two passes, which also give the errors. Where it cannot vouch for a
keyword it says so, and jsonschema-rs has the last word.
"""

from functools import cache, partial
from types import NoneType
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import CoreSchema, SchemaValidator
from pydantic_core import core_schema as core

from ...documents.json_types import JsonArray
from ...schema.explaining.summaries import BranchSummary, is_listed
from .annotations import (
    Members,
    find_union_tag,
    holds_containers,
    is_array,
    is_model,
    is_object,
    list_extra_members,
    list_field_members,
    list_members,
)
from .building import Builders, Purpose
from .checked_scalars import (
    NEVER,
    CheckedScalars,
    accepts_all,
    find_greatest_length,
    find_least_length,
)
from .classes import is_closed, make_class_schema
from .demands import ALL_KINDS, Demands, find_demands
from .graph import SchemaGraph, is_wide
from .scalars import make_union
from .values import wire_names

# The keywords that the schema of a class, a dict and a list can vouch for.
_CLASS_KEYWORDS = {"properties", "required", "additionalProperties", "unevaluatedProperties"}
_DICT_KEYWORDS = {"additionalProperties", "unevaluatedProperties", "propertyNames"}
_LIST_KEYWORDS = {"items", "minItems", "maxItems"}

# With a limit, pydantic reads a Python string, and so finds an unpaired surrogate.
_TEXT = core.str_schema(strict=True, min_length=0)
_ANY_JSON = core.definition_reference_schema("json")
_ANY_JSON_DEFINITION = core.tagged_union_schema(
    {
        **dict.fromkeys([int, bool, NoneType], core.any_schema()),
        str: _TEXT,
        float: core.float_schema(allow_inf_nan=False),
        list: core.list_schema(_ANY_JSON),
        dict: core.dict_schema(_TEXT, _ANY_JSON),
    },
    type,
    ref="json",
)


class _KnownTag(NamedTuple):
    """A property that an object is known to have with this value, since it was chosen by it."""

    name: str
    value: str | bool

    def fits(self, summary: BranchSummary) -> bool:
        return self.name not in summary.fixed or is_listed(self.value, summary.fixed[self.name])


class OnePass:
    """Builds a union of types from JSON text or from Python objects, and holds it to `nodes`.

    `is_exact` says whether all that `validator` accepts is valid. From text, NaN may still pass
    where any value is allowed. Python objects that pass are plain JSON, whether exact or not.
    """

    def __init__(
        self,
        builders: Builders,
        members: Members,
        nodes: JsonArray,
        *,
        from_text: bool,
        tag: _KnownTag | None = None,
        deferred: dict[object, "OnePass"] | None = None,
    ) -> None:
        """`deferred` holds the passes that were made on first use. Nested passes share it."""
        self._builders = builders
        self._compiled = builders.declarations.compiled
        self._from_text = from_text
        self._nodes = nodes
        self._graph = SchemaGraph()
        if deferred is None:
            deferred = {}
        self._deferred = deferred
        self.is_exact = True
        if tag is None:
            root = self._make_schema(members, nodes)
        else:
            root = self._make_member(members[0], nodes, tag)
        self.validator = SchemaValidator(self._graph.finish(root, _ANY_JSON_DEFINITION))

    def validate_python(self, value: Any, self_instance: Any = None) -> Any:
        """Build a value. Raises `ValueError` for all that is not valid, and for some that is."""
        built = self.validator.validate_python(value, self_instance=self_instance)
        if not self.is_exact and not accepts_all(self._compiled, self._nodes, value):
            raise ValueError("Input does not match the schema")
        return built

    def _make_schema(self, members: Members, nodes: JsonArray) -> CoreSchema:
        if Any in members:
            return self._make_any(nodes)
        scalars = CheckedScalars(self._compiled, members, nodes, from_text=self._from_text)
        candidates = [
            scalars.make_string(),
            self._make_choice([member for member in members if is_object(member)], nodes),
            self._make_choice([member for member in members if is_array(member)], nodes),
            scalars.make_number(),
            scalars.make_boolean(),
        ]
        choices = [choice for choice in candidates if choice is not None]
        return make_union(choices or [NEVER], is_nullable=scalars.takes(None))

    def _make_any(self, nodes: JsonArray) -> CoreSchema:
        for kind in ALL_KINDS:
            demands = find_demands(self._compiled, nodes, kind)
            if demands is None or demands.keywords:
                self.is_exact = False
        if self._from_text:
            return core.any_schema()
        return _ANY_JSON

    def _make_choice(self, members: Members, nodes: JsonArray) -> CoreSchema | None:
        """Make the schema of members that are all arrays, or all objects."""
        if not members:
            return None
        if len(members) == 1:
            return self._make_member(members[0], nodes)
        if self._graph.should_defer(members):
            return self._defer(members, nodes, None)
        union_tag = find_union_tag(members)
        if union_tag is None:
            self.is_exact = False
            return self._make_unchecked(members)
        choices = {}
        for value, model in union_tag.classes.items():
            tag = _KnownTag(union_tag.wire_name, value)
            if is_wide(members):
                choices[value] = self._defer([model], nodes, tag)
            else:
                choices[value] = self._make_member(model, nodes, tag)
        return core.tagged_union_schema(choices, union_tag.wire_name, from_attributes=False)

    def _make_unchecked(self, members: Members) -> CoreSchema:
        """Make a schema that builds any JSON as the member it is most like, and checks nothing."""
        get_builder = cache(partial(self._builders.get, members, Purpose.BUILD))
        return core.no_info_after_validator_function(
            lambda value: get_builder().validator.validate_python(value), _ANY_JSON
        )

    def _make_member(
        self, member: Any, nodes: JsonArray, tag: _KnownTag | None = None
    ) -> CoreSchema:
        if is_array(member):
            demands = find_demands(self._compiled, nodes, list)
        elif tag is None:
            demands = find_demands(self._compiled, nodes, dict)
        else:
            demands = find_demands(self._compiled, nodes, dict, tag.fits)
        if demands is None:
            return NEVER

        if is_model(member):
            build = partial(self._make_class, member, demands)
        elif holds_containers(member):
            build = partial(self._make_container, member, demands)
        else:
            return self._make_container(member, demands)
        # One class may be held to other subschemas in each place where it stands.
        key = (member, *demands.identity)
        if self._graph.has_room_for(key):
            return self._graph.refer_to(key, build)
        return self._defer([member], nodes, tag)

    def _defer(self, members: Members, nodes: JsonArray, tag: _KnownTag | None) -> CoreSchema:
        """Make a schema that has another pass take over, when the first value reaches it."""
        targets = [id(self._compiled.definitions.unwrap(node)) for node in nodes]
        key = (frozenset(members), tag, *targets)
        passes = self._deferred

        def build(value: Any) -> Any:
            nested = passes.get(key)
            if nested is None:
                nested = OnePass(
                    self._builders, members, nodes, from_text=False, tag=tag, deferred=passes
                )
                passes[key] = nested
            try:
                return nested.validate_python(value)
            except RecursionError:
                raise ValueError("Input is too deep for one pass") from None

        return core.no_info_plain_validator_function(build)

    def _make_container(self, member: Any, demands: Demands) -> CoreSchema:
        arguments = [list_members(argument) for argument in get_args(member)]
        if get_origin(member) is dict:
            return self._make_dict(arguments[1], demands)
        if get_origin(member) is list:
            return self._make_list(arguments[0], demands)
        self.is_exact = False
        items = [self._make_schema(members, []) for members in arguments]
        return core.chain_schema([core.list_schema(strict=True), core.tuple_schema(items)])

    def _make_dict(self, members: Members, demands: Demands) -> CoreSchema:
        if not demands.keywords <= _DICT_KEYWORDS:
            self.is_exact = False
        keys = self._make_schema([str], demands.list_values("propertyNames"))
        values = self._make_schema(members, demands.list_property_schemas(None))
        return core.dict_schema(keys, values, strict=True)

    def _make_list(self, members: Members, demands: Demands) -> CoreSchema:
        if not demands.keywords <= _LIST_KEYWORDS:
            self.is_exact = False
        nodes = demands.list_values("items")
        if "prefixItems" in demands.keywords:
            nodes = []  # `items` then binds only the later items.
        return core.list_schema(
            self._make_schema(members, nodes),
            min_length=find_least_length(demands, "minItems"),
            max_length=find_greatest_length(demands, "maxItems"),
            fail_fast=True,
            strict=True,
        )

    def _make_class(self, model: type[BaseModel], demands: Demands) -> CoreSchema:
        if not _class_meets(model, demands):
            self.is_exact = False
        attributes = {}
        for name, wire_name in wire_names(model).items():
            nodes = demands.list_property_schemas(wire_name)
            attributes[name] = self._make_schema(list_field_members(model, name), nodes)
        extras = None
        if not is_closed(model):
            nodes = demands.list_property_schemas(None)
            extras = self._make_schema(list_extra_members(model), nodes)
        schema = make_class_schema(model, attributes, extras)
        if self._from_text:
            return schema
        # An instance would pass as it is, whatever was done to it since it was checked.
        return core.chain_schema([core.is_instance_schema(dict), schema])


def _class_meets(model: type[BaseModel], demands: Demands) -> bool:
    """Tell whether a class, with its attributes checked, enforces all that is demanded of it."""
    if not demands.keywords <= _CLASS_KEYWORDS:
        return False
    names = wire_names(model)
    required = {names[name] for name, info in model.model_fields.items() if info.is_required()}
    if not all(required.issuperset(wanted) for wanted in demands.list_values("required")):
        return False
    # An open class would take a declared property that it lacks for an extra key.
    return is_closed(model) or demands.declared <= set(names.values())
