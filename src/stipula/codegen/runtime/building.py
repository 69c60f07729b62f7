"""Makes the core schemas that build objects from values which are already checked, and write them.

These schemas repeat no constraint, and a union goes straight to one branch.
"""

from collections.abc import Callable
from enum import Enum, auto
from functools import cache, partial
from types import NoneType
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import (
    CoreSchema,
    PydanticSerializationUnexpectedValue,
    SchemaSerializer,
    SchemaValidator,
)
from pydantic_core import core_schema as core

from .annotations import (
    Members,
    find_scalar_types,
    find_union_tag,
    holds_containers,
    is_array,
    is_model,
    is_object,
    list_extra_members,
    list_field_members,
    list_members,
)
from .choosing import MemberChooser
from .classes import WRITING, is_closed, make_class_schema
from .declarations import Declarations
from .graph import SchemaGraph, is_wide
from .lazy import lazy
from .scalars import list_loose_choices, list_other_choices, list_string_choices, make_union
from .unknown import Unknown
from .values import wire_names

_FILTERS = ("include", "exclude", "exclude_unset", "exclude_defaults", "exclude_none", "by_alias")


class Purpose(Enum):
    """What a core schema is made for."""

    BUILD = auto()
    """It builds a valid value."""
    BUILD_TOLERANTLY = auto()
    """It builds a value that holds novelties."""
    BUILD_LENIENTLY = auto()
    """It builds what fits of any value, and leaves the rest as it is."""
    WRITE = auto()


def get_filters(info: core.SerializationInfo[Any]) -> dict[str, Any]:
    """Return the options of a running dump that a nested dump must be given too."""
    return {name: getattr(info, name) for name in _FILTERS}


class Builders:
    """The core schemas of one package, each made when it is first needed."""

    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations
        self._made: dict[tuple[object, ...], CoreSchemaBuilder] = {}

    def get(self, members: Members, purpose: Purpose) -> "CoreSchemaBuilder":
        key = (purpose, *members)
        if key not in self._made:
            self._made.setdefault(key, CoreSchemaBuilder(self, members, purpose))
        return self._made[key]


class CoreSchemaBuilder:
    """Makes the core schema of one union of types, with all that it uses."""

    def __init__(self, builders: Builders, members: Members, purpose: Purpose) -> None:
        self._builders = builders
        self._purpose = purpose
        self._is_lenient = purpose is Purpose.BUILD_LENIENTLY
        self._takes_novelties = self._is_lenient or purpose is Purpose.BUILD_TOLERANTLY
        self._graph = SchemaGraph()
        self.may_edit_defaults = False
        """Whether some default may be a list, a dict or an object, and so be changed in place."""
        self._root = self._graph.finish(self._make_schema(members))

    # A class's own validator and serializer check the whole value. Since they are not pydantic's,
    # pydantic does not put them in place of these schemas.
    @lazy
    def validator(self) -> SchemaValidator:
        return SchemaValidator(self._root)

    @lazy
    def serializer(self) -> SchemaSerializer:
        return SchemaSerializer(self._root, WRITING)

    def _make_schema(self, members: Members) -> CoreSchema:
        if Any in members:
            return core.any_schema()
        scalars = find_scalar_types(members)
        choices: list[CoreSchema] = []
        if self._takes_novelties:
            choices += list_loose_choices(members)
            choices.append(core.is_instance_schema(Unknown))
        for is_of_kind in (is_array, is_object):
            alike = [member for member in members if is_of_kind(member)]
            if alike:
                choices.append(self._make_choice(alike))
        choices += list_string_choices(members)
        choices += list_other_choices(members)
        if self._purpose is Purpose.WRITE and scalars & {int, float}:
            choices.append(core.bool_schema())  # or `True` would be written as a valid 1
        if self._is_lenient:
            choices.append(core.any_schema())
        return make_union(choices, is_nullable=NoneType in scalars)

    def _make_choice(self, members: Members) -> CoreSchema:
        """Make the schema of members that are all arrays, or all objects."""
        if self._graph.should_defer(members) and all(is_model(member) for member in members):
            return self._defer(members)
        choices = [self._make_member(member, is_wide(members)) for member in members]
        # A value is written by its class, which pydantic finds for itself.
        if len(choices) == 1 or self._purpose is Purpose.WRITE:
            return core.union_schema([*choices])

        tag = find_union_tag(members)
        if tag is not None and not self._is_lenient:  # A misfit may lack its tag.
            by_class = dict(zip(members, choices, strict=True))
            by_tag = {value: by_class[model] for value, model in tag.classes.items()}
            # A dict has the tag under its wire name, and an instance under its attribute's.
            paths: list[list[str | int]] = [[tag.wire_name], [tag.name]]
            return core.tagged_union_schema(by_tag, paths)

        chooser = MemberChooser(self._builders.declarations, members)
        choose = chooser.choose_fitting
        if self._takes_novelties:
            choose = chooser.choose_nearest
        return core.tagged_union_schema(dict(enumerate(choices)), choose)

    def _make_member(self, member: Any, is_deferred: bool) -> CoreSchema:
        if is_model(member):
            if is_deferred or not self._graph.has_room_for(member):
                return self._defer([member])
            return self._graph.refer_to(member, partial(self._make_class, member))
        if holds_containers(member):
            return self._graph.refer_to(member, partial(self._make_container, member))
        return self._make_container(member)

    def _defer(self, models: Members) -> CoreSchema:
        """Make a schema that has another builder take over, when the first value reaches it."""
        self.may_edit_defaults = True  # Nothing is known of these classes yet.
        get_builder = cache(partial(self._builders.get, models, self._purpose))
        base = BaseModel
        if len(models) == 1:
            base = models[0]
        write = partial(_write_deferred, base, get_builder)
        return core.no_info_plain_validator_function(
            lambda value: get_builder().validator.validate_python(value),
            serialization=core.plain_serializer_function_ser_schema(write, info_arg=True),
        )

    def _make_container(self, member: Any) -> CoreSchema:
        parts = [self._make_schema(list_members(argument)) for argument in get_args(member)]
        if get_origin(member) is dict:
            return core.dict_schema(*parts)
        # These are strict, or a model would pass as the list of its fields.
        if get_origin(member) is list:
            return core.list_schema(*parts, strict=True)
        return core.chain_schema([core.list_schema(strict=True), core.tuple_schema(parts)])

    def _make_class(self, model: type[BaseModel]) -> CoreSchema:
        attributes = {}
        for name in wire_names(model):
            attributes[name] = self._make_schema(list_field_members(model, name))
            if isinstance(model.model_fields[name].default, list | dict):
                self.may_edit_defaults = True
        extras = None
        # A closed class too may come to hold keys, through the tolerant reader.
        if self._purpose is not Purpose.BUILD or not is_closed(model):
            extras = self._make_schema(list_extra_members(model))
        return make_class_schema(model, attributes, extras, requires_nothing=self._is_lenient)


def _write_deferred(
    model: type,
    get_builder: Callable[[], CoreSchemaBuilder],
    value: Any,
    info: core.SerializationInfo[Any],
) -> Any:
    if not isinstance(value, model):
        raise PydanticSerializationUnexpectedValue(f"Expected {model.__name__}")
    serializer = get_builder().serializer
    return serializer.to_python(value, mode=info.mode, warnings=False, **get_filters(info))
