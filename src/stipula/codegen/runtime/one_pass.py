"""pydantic-core schemas that check a value while they build it.

Such a schema only has to be sound. Whatever it refuses, such as `1.0` for an integer or a nested
instance, is judged again in two passes, which also give the errors. Where it cannot vouch for a
keyword it says so, and jsonschema-rs has the last word.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from math import ceil, floor
from types import NoneType
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import CoreSchema, SchemaValidator
from pydantic_core import core_schema as core

from ...schema.explaining.definitions import Json
from ...schema.explaining.summaries import BranchSummary, is_listed, listed_in
from .annotations import (
    NATIVES,
    extra_members,
    field_members,
    is_array,
    is_model,
    is_object,
    members_of,
    scalar_types,
    tags_of_classes,
)
from .building import Builders, holds_containers, is_closed, model_schema, union_of_kinds
from .demands import Demands, demands_on
from .graph import SchemaGraph, is_wide
from .scalars import requiring, string_choices
from .values import to_json, wire_names

_BOUNDS = {"minimum": "ge", "maximum": "le", "exclusiveMinimum": "gt", "exclusiveMaximum": "lt"}
_EXACT_IN_A_FLOAT = 2**53
_LONGEST = 2**31
# Patterns that pydantic's engine reads as ECMA-262 does: letters and plain classes, repeated.
_PORTABLE = re.compile(
    r"\^?((\w|[-:/]|\\\.|\[(\w(-\w)?|[.:/])+-?\])([*+?]|\{\d{1,3}(,\d{0,3})?\})?){1,40}\$?",
    re.ASCII,
)
_BOOLEAN = core.bool_schema(strict=True)
_IS_DICT = core.is_instance_schema(dict)
_NEVER = requiring(lambda _: False, core.any_schema())
# With a limit, pydantic reads a Python string, and so finds an unpaired surrogate.
_TEXT = core.str_schema(strict=True, min_length=0)
_JSON = core.definition_reference_schema("json")
_JSON_DEFINITION = core.tagged_union_schema(
    {
        **dict.fromkeys([int, bool, NoneType], core.any_schema()),
        str: _TEXT,
        float: core.float_schema(allow_inf_nan=False),
        list: core.list_schema(_JSON),
        dict: core.dict_schema(_TEXT, _JSON),
    },
    type,
    ref="json",
)


class _KnownTag(NamedTuple):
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
        members: list[Any],
        nodes: list[Json],
        *,
        from_text: bool,
        tag: _KnownTag | None = None,
        later: dict[object, "OnePass"] | None = None,
    ) -> None:
        """`tag` is one that every value is known to have. `later` is shared by nested passes."""
        self._builders = builders
        self._compiled = builders.declarations.compiled
        self._from_text = from_text
        self._nodes = nodes
        self._graph = SchemaGraph()
        self._later = {} if later is None else later
        self.is_exact = True
        root = self._member(members[0], nodes, tag) if tag else self._schema(members, nodes)
        self.validator = SchemaValidator(self._graph.finish(root, _JSON_DEFINITION))

    def validate_python(self, value: Any, self_instance: Any = None) -> Any:
        """Raises `ValueError` for all that is not valid, and for some that is."""
        built = self.validator.validate_python(value, self_instance=self_instance)
        if not self.is_exact and not self._accepts(self._nodes, value):
            raise ValueError("Input does not match the schema")
        return built

    def _accepts(self, nodes: list[Json], value: Json) -> bool:
        return all(self._compiled.accepts(node, value) for node in nodes)

    def _demands(
        self, nodes: list[Json], kind: type, tag: _KnownTag | None = None
    ) -> Demands | None:
        return demands_on(self._compiled, nodes, kind, tag.fits if tag else None)

    def _schema(self, members: list[Any], nodes: list[Json]) -> CoreSchema:
        if Any in members:
            found = (self._demands(nodes, x) for x in (dict, list, str, float, bool, NoneType))
            self.is_exact &= all(demands and not demands.keywords for demands in found)
            return core.any_schema() if self._from_text else _JSON
        scalars = scalar_types(members)
        choices = [
            *self._strings(members, nodes),
            *self._containers([member for member in members if is_object(member)], nodes),
            *self._containers([member for member in members if is_array(member)], nodes),
            *(self._numbers(nodes, float in scalars) if scalars & {int, float} else ()),
        ]
        if bool in scalars and (taken := [x for x in (True, False) if self._takes(nodes, x)]):
            only = core.chain_schema([_BOOLEAN, core.literal_schema(taken)])
            choices.append(only if len(taken) == 1 else _BOOLEAN)
        is_nullable = NoneType in scalars and self._takes(nodes, None)
        return union_of_kinds(choices or [_NEVER], is_nullable=is_nullable)

    def _takes(self, nodes: list[Json], value: bool | None) -> bool:
        """As `_accepts`, but it compiles nothing for the usual schemas."""
        demands = self._demands(nodes, type(value))
        return demands is not None and (not demands.keywords or self._accepts(nodes, value))

    def _strings(self, members: list[Any], nodes: list[Json]) -> Iterator[CoreSchema]:
        choices = string_choices(members)
        if not choices or (demands := self._demands(nodes, str)) is None:
            return
        is_plain = len(choices) == 1 and str in scalar_types(members)
        handled = {"minLength", "maxLength", "enum", "const"}
        formats = {NATIVES[member].format for member in members if member in NATIVES}
        if len(choices) == 1 and set(demands.values("format")) <= formats:
            handled.add("format")
        least = int(max(demands.values("minLength"), default=0))
        most = int(min([_LONGEST, *demands.values("maxLength")]))
        lists = [values for part in demands.parts for values in listed_in(part)]
        text: CoreSchema
        if lists:
            texts = [{x for x in values if isinstance(x, str)} for values in lists]
            listed = [x for x in set.intersection(*texts) if least <= len(x) <= most]
            text = core.literal_schema(listed) if listed else _NEVER
        else:
            patterns = demands.values("pattern")
            is_portable = len(patterns) == 1 and _PORTABLE.fullmatch(patterns[0])
            handled |= {"pattern"} if is_portable else set()
            text = core.str_schema(
                strict=True,
                pattern=patterns[0] if is_portable else None,
                min_length=min(least, _LONGEST) if least or not self._from_text else None,
                max_length=most if most < _LONGEST else None,
            )
        if not demands.keywords <= handled:
            text = requiring(self._acceptor(nodes), text)
        elif not is_plain and demands.keywords == {"format"}:
            yield choices[0]
            return
        converted = union_of_kinds(choices, is_nullable=False)
        yield text if is_plain else core.chain_schema([text, converted])

    def _acceptor(self, nodes: list[Json]) -> Callable[[Json], bool]:
        if len(nodes) == 1:
            return self._compiled.validator(nodes[0]).is_valid
        return partial(self._accepts, nodes)

    def _numbers(self, nodes: list[Json], takes_floats: bool) -> Iterator[CoreSchema]:
        if (demands := self._demands(nodes, float)) is None:
            return
        bounds: dict[str, Any] = {}
        for keyword in demands.keywords & _BOUNDS.keys():
            tightest = max if _BOUNDS[keyword] in ("ge", "gt") else min
            bounds[_BOUNDS[keyword]] = tightest(demands.values(keyword))
        is_small = all(abs(bound) < _EXACT_IN_A_FLOAT for bound in bounds.values())
        is_whole = not takes_floats and all(type(bound) is int for bound in bounds.values())
        is_handled = demands.keywords <= {*_BOUNDS, "integer"} and (is_small or is_whole)
        bounds = bounds if is_handled else {}
        whole = {key: (ceil if key in ("ge", "lt") else floor)(x) for key, x in bounds.items()}
        number: CoreSchema = core.int_schema(strict=True, **whole)
        if takes_floats and "integer" not in demands.keywords:
            real: CoreSchema = core.float_schema(strict=True, allow_inf_nan=False, **bounds)
            if self._from_text:  # the smart union leaves an integer an `int`
                number = core.union_schema([real, number])
            else:  # pydantic would take anything that has `__float__`
                real = core.chain_schema([core.is_instance_schema(float), real])
                number = core.union_schema([real, number], mode="left_to_right")
        yield number if is_handled else requiring(self._acceptor(nodes), number)

    def _containers(self, members: list[Any], nodes: list[Json]) -> Iterator[CoreSchema]:
        if len(members) == 1:
            yield self._member(members[0], nodes)
        elif self._graph.defers(members):
            yield self._deferred(members, nodes, None)
        elif members and (tags := tags_of_classes(members)):
            choices = {}
            for value, model in tags.classes.items():
                tag = _KnownTag(tags.wire_name, value)
                if is_wide(members):
                    choices[value] = self._deferred([model], nodes, tag)
                else:
                    choices[value] = self._member(model, nodes, tag)
            yield core.tagged_union_schema(choices, tags.wire_name, from_attributes=False)
        elif members:
            self.is_exact = False
            yield core.no_info_plain_validator_function(partial(self._build_unchecked, members))

    def _build_unchecked(self, members: list[Any], value: Any) -> Any:
        return self._builders.of(members, "build").validator.validate_python(to_json(value))

    def _member(self, member: Any, nodes: list[Json], tag: _KnownTag | None = None) -> CoreSchema:
        if (demands := self._demands(nodes, list if is_array(member) else dict, tag)) is None:
            return _NEVER
        key = (member, *demands.identity)
        if not is_model(member):
            build = partial(self._container, member, demands)
            if not holds_containers(member):
                return build()
        else:
            build = partial(self._model, member, demands)
        if self._graph.has_room_for(key):
            return self._graph.reference(key, build)
        return self._deferred([member], nodes, tag)

    def _deferred(self, members: list[Any], nodes: list[Json], tag: _KnownTag | None) -> CoreSchema:
        targets = map(self._compiled.definitions.unwrapped, nodes)
        key = (frozenset(members), tag, *map(id, targets))

        def build(value: Any) -> Any:
            if (later := self._later.get(key)) is None:
                later = self._later[key] = OnePass(
                    self._builders, members, nodes, from_text=False, tag=tag, later=self._later
                )
            try:
                return later.validate_python(value)
            except RecursionError:
                raise ValueError("Input is too deep for one pass") from None

        return core.no_info_plain_validator_function(build)

    def _container(self, member: Any, demands: Demands) -> CoreSchema:
        members = [members_of(argument) for argument in get_args(member)]
        if get_origin(member) is dict:
            handled = {"additionalProperties", "unevaluatedProperties", "propertyNames"}
            self.is_exact &= demands.keywords <= handled
            keys = self._schema([str], demands.values("propertyNames"))
            values = self._schema(members[1], demands.on_property(None))
            return core.dict_schema(keys, values, strict=True)
        if get_origin(member) is tuple:
            self.is_exact = False
            items = core.tuple_schema([self._schema(each, []) for each in members])
            return core.chain_schema([core.list_schema(strict=True), items])
        self.is_exact &= demands.keywords <= {"items", "minItems", "maxItems"}
        nodes = [] if "prefixItems" in demands.keywords else demands.values("items")
        least, most = demands.values("minItems"), demands.values("maxItems")
        return core.list_schema(
            self._schema(members[0], nodes),
            min_length=int(min(max(least), _LONGEST)) if least else None,
            max_length=int(min([*most, _LONGEST])) if most else None,
            fail_fast=True,
            strict=True,
        )

    def _model(self, model: type[BaseModel], demands: Demands) -> CoreSchema:
        names = wire_names(model)
        handled = {"properties", "required", "additionalProperties", "unevaluatedProperties"}
        required = {names[name] for name, x in model.model_fields.items() if x.is_required()}
        self.is_exact &= (
            demands.keywords <= handled
            and all(map(required.issuperset, demands.values("required")))
            and (is_closed(model) or demands.declared <= set(names.values()))
        )
        fields = {
            name: self._schema(field_members(model, name), demands.on_property(wire_name))
            for name, wire_name in names.items()
        }
        extras = None
        if not is_closed(model):
            extras = self._schema(extra_members(model), demands.on_property(None))
        schema = model_schema(model, fields, extras)
        # An instance would pass as it is, whatever was done to it since it was checked.
        return schema if self._from_text else core.chain_schema([_IS_DICT, schema])
