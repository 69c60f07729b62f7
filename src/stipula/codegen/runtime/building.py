"""pydantic-core schemas that build objects from values that are known to be valid, and write them.

They repeat no constraint, and a union goes straight to one branch.
"""

from collections.abc import Callable
from functools import cache, partial
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from pydantic import MISSING, BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import (
    CoreSchema,
    PydanticSerializationUnexpectedValue,
    SchemaSerializer,
    SchemaValidator,
)
from pydantic_core import core_schema as core

from ...schema.explaining.definitions import Json
from .annotations import (
    extra_members,
    field_members,
    is_array,
    is_model,
    is_object,
    members_of,
    scalar_types,
    schema_of,
    tags_of_classes,
)
from .declarations import Declarations
from .graph import SchemaGraph, is_wide
from .lazy import lazy
from .scalars import other_choices, string_choices
from .tolerance import find_tolerantly, hard_violations
from .unknown import Unknown
from .values import to_json, wire_names

Purpose = Literal["build", "tolerate", "write"]

FILTERS = ("include", "exclude", "exclude_unset", "exclude_defaults", "exclude_none", "by_alias")
# By default NaN would be written as null, and so might pass for valid.
_WRITING = core.CoreConfig(serialize_by_alias=True, ser_json_inf_nan="constants")


class Builders:
    """The core schemas of one package, each made when it is first needed."""

    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations
        self._made: dict[tuple[object, ...], CoreSchemaBuilder] = {}

    def of(self, members: list[Any], purpose: Purpose) -> "CoreSchemaBuilder":
        key = (purpose, *members)
        if key not in self._made:
            self._made.setdefault(key, CoreSchemaBuilder(self, members, purpose))
        return self._made[key]


class CoreSchemaBuilder:
    """The core schema of one union of types, with what it uses."""

    def __init__(self, builders: Builders, members: list[Any], purpose: Purpose) -> None:
        self._builders = builders
        self._purpose: Purpose = purpose
        self._graph = SchemaGraph()
        self.may_edit_defaults = False
        """Whether some default may be a list, a dict or an object."""
        self._root = self._graph.finish(self._schema(members))

    # A class's own validator and serializer check the whole value. Since they are not pydantic's,
    # pydantic does not put them in place of these schemas.
    @lazy
    def validator(self) -> SchemaValidator:
        return SchemaValidator(self._root)

    @lazy
    def serializer(self) -> SchemaSerializer:
        return SchemaSerializer(self._root, _WRITING)

    def _schema(self, members: list[Any]) -> CoreSchema:
        if Any in members:
            return core.any_schema()
        groups = [[member for member in members if test(member)] for test in (is_array, is_object)]
        choices = [self._one_of(group) for group in groups if group]
        choices += [*string_choices(members), *other_choices(members)]
        if self._purpose == "tolerate":
            choices.insert(0, core.is_instance_schema(Unknown))
        elif self._purpose == "write" and scalar_types(members) & {int, float}:
            choices.append(core.bool_schema())  # or `True` would be written as a valid 1
        return union_of_kinds(choices, is_nullable=NoneType in scalar_types(members))

    def _one_of(self, members: list[Any]) -> CoreSchema:
        """Members that are all arrays, or all objects."""
        if self._graph.defers(members) and all(map(is_model, members)):
            return self._deferred(members)
        choices = [self._member(member, is_wide(members)) for member in members]
        if len(choices) == 1 or self._purpose == "write":  # a value is written by its class
            return core.union_schema([*choices])
        if tags := tags_of_classes(members):
            by_class = dict(zip(members, choices, strict=True))
            by_tag = {tag: by_class[x] for tag, x in tags.classes.items()}
            paths: list[list[str | int]] = [[tags.wire_name], [tags.name]]
            return core.tagged_union_schema(by_tag, paths)
        chosen = core.tagged_union_schema(dict(enumerate(choices)), self._chooser(members))
        # JSON text becomes Python objects once here, and not again at each union below.
        return core.no_info_before_validator_function(lambda value: value, chosen)

    def _chooser(self, members: list[Any]) -> Callable[[Any], int | None]:
        """Picks the member that accepts a value and declares most of its keys."""
        compiled = self._builders.declarations.compiled
        schemas = [schema_of(member, self._builders.declarations.schema) for member in members]
        summaries = list(map(compiled.summaries.of, schemas))
        kind = list if is_array(members[0]) else dict

        def distance(index: int, value: Json) -> tuple[int, int, int]:
            found = find_tolerantly(compiled, schemas[index], value)
            declared = summaries[index].declared.intersection(value if kind is dict else ())
            return len(hard_violations(found)), len(found), -len(declared)

        def choose(value: Any) -> int | None:
            if isinstance(value, BaseModel):
                classes = (i for i, m in enumerate(members) if m in type(value).__mro__)
                return next(classes, None)
            if not isinstance(value, kind):
                return None
            if self._purpose == "tolerate":
                return min(range(len(members)), key=partial(distance, value=to_json(value)))
            likely = [i for i, summary in enumerate(summaries) if summary.may_accept(value)]
            if kind is dict:
                likely.sort(key=lambda index: -len(summaries[index].declared.intersection(value)))
            fitting = (i for i in likely if i == likely[-1] or compiled.accepts(schemas[i], value))
            try:
                return next(fitting, None)
            except ValueError:  # jsonschema-rs has met a nested instance
                return choose(to_json(value))

        return choose

    def _member(self, member: Any, is_deferred: bool) -> CoreSchema:
        if not is_model(member):
            build = partial(self._container, member)
            return self._graph.reference(member, build) if holds_containers(member) else build()
        if not is_deferred and self._graph.has_room_for(member):
            return self._graph.reference(member, partial(self._model, member))
        return self._deferred([member])

    def _deferred(self, models: list[Any]) -> CoreSchema:
        self.may_edit_defaults = True
        later = cache(partial(self._builders.of, models, self._purpose))
        base = models[0] if len(models) == 1 else BaseModel
        return core.no_info_plain_validator_function(
            lambda value: later().validator.validate_python(value),
            serialization=core.plain_serializer_function_ser_schema(
                partial(_write_later, base, later), info_arg=True
            ),
        )

    def _container(self, member: Any) -> CoreSchema:
        parts = [self._schema(members_of(argument)) for argument in get_args(member)]
        if get_origin(member) is dict:
            return core.dict_schema(*parts)
        # Strict, or a model would pass as the list of its fields.
        if get_origin(member) is list:
            return core.list_schema(*parts, strict=True)
        return core.chain_schema([core.list_schema(strict=True), core.tuple_schema(parts)])

    def _model(self, model: type[BaseModel]) -> CoreSchema:
        fields = {name: self._schema(field_members(model, name)) for name in wire_names(model)}
        defaults = (field.default for field in model.model_fields.values())
        self.may_edit_defaults |= any(isinstance(default, list | dict) for default in defaults)
        has_extras = self._purpose != "build" or not is_closed(model)
        return model_schema(
            model, fields, self._schema(extra_members(model)) if has_extras else None
        )


def union_of_kinds(choices: list[CoreSchema], *, is_nullable: bool) -> CoreSchema:
    """Choices that each refuse at once what is meant for another."""
    if not choices:
        return core.none_schema()
    schema = core.union_schema([*choices], mode="left_to_right")
    return core.nullable_schema(schema) if is_nullable else schema


def holds_containers(member: Any) -> bool:
    """Whether a list, tuple or dict holds others directly, and so may hold itself."""
    inner = (x for part in get_args(member) for x in members_of(part))
    return any(get_origin(part) in (list, tuple, dict) for part in inner)


def is_closed(model: type[BaseModel]) -> bool:
    return model.model_config.get("extra") == "forbid"


def model_schema(
    model: type[BaseModel], fields: dict[str, CoreSchema], extras: CoreSchema | None
) -> CoreSchema:
    """A class with these schemas of its attributes, and of its other keys if it takes any."""
    names, known = wire_names(model), model.model_fields
    inner = core.model_fields_schema(
        {name: _field(known[name], names[name], schema) for name, schema in fields.items()},
        model_name=model.__name__,
        extras_schema=extras,
    )
    config = core.CoreConfig(**_WRITING)
    config["extra_fields_behavior"] = "allow" if extras else "forbid"
    schema = core.model_schema(model, inner, config=config)
    if extras and any(names[name] != name and _has_default(known[name]) for name in names):
        return core.no_info_wrap_validator_function(fix_fields_set, schema)
    return schema


def fix_fields_set(value: Any, build: Callable[[Any], BaseModel]) -> BaseModel:
    """pydantic takes the extra key `user_id` as a sign that the field for `userId` was set."""
    instance = build(value)
    if instance.model_extra and isinstance(value, dict):
        names = wire_names(type(instance))
        absent = {name for name in instance.model_extra if names.get(name, name) not in value}
        instance.model_fields_set.difference_update(absent)
    return instance


def _field(field: FieldInfo, wire_name: str, schema: CoreSchema) -> core.ModelField:
    if not field.is_required():
        schema = core.with_default_schema(
            schema, default=field.default, validate_default=field.validate_default
        )
    return core.model_field(schema, validation_alias=wire_name, serialization_alias=wire_name)


def _has_default(field: FieldInfo) -> bool:
    return not field.is_required() and field.default is not MISSING


def _write_later(
    model: type,
    later: Callable[[], CoreSchemaBuilder],
    value: Any,
    info: core.SerializationInfo[Any],
) -> Any:
    if not isinstance(value, model):
        raise PydanticSerializationUnexpectedValue(f"Expected {model.__name__}")
    filters = {name: getattr(info, name) for name in FILTERS}
    return later().serializer.to_python(value, mode=info.mode, warnings=False, **filters)
