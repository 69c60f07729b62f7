"""pydantic-core schemas that build objects from values which the check has passed.

They repeat no constraint, and a union goes straight to one branch.
"""

from collections.abc import Callable
from inspect import get_annotations
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from pydantic import MISSING, BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

from stipula.schema.explaining.compiled import CompiledSchemas

from .annotations import Annotations, is_array, is_model, is_object, scalar_types
from .values import to_json, wire_names

_FLOAT = core.float_schema(strict=True, allow_inf_nan=False)
_INT = core.int_schema(strict=True)
# Further out, `int` would write digits that the input did not have.
_WHOLE_FLOAT = core.no_info_after_validator_function(
    lambda number: int(number) if abs(number) <= 2**53 else number, _FLOAT
)
# An integer may be written 1.0, and a number stays an int so that it loses no digit.
_SCALARS: dict[type, list[CoreSchema]] = {
    str: [core.str_schema(strict=True)],
    bool: [core.bool_schema(strict=True)],
    float: [_INT, _FLOAT],
    int: [_INT, _WHOLE_FLOAT],
}


def fix_fields_set(value: Any, build: Callable[[Any], BaseModel]) -> BaseModel:
    """pydantic takes the extra key `user_id` as a sign that the field for `userId` was set."""
    instance = build(value)
    if instance.model_extra and isinstance(value, dict):
        names = wire_names(type(instance))
        absent = {name for name in instance.model_extra if names.get(name, name) not in value}
        instance.model_fields_set.difference_update(absent)
    return instance


class CoreSchemaBuilder:
    """The core schema of one type, with all that it uses."""

    def __init__(self, root: Any, annotations: Annotations, compiled: CompiledSchemas) -> None:
        self._annotations = annotations
        self._compiled = compiled
        self._references: dict[Any, str] = {}
        self._pending: list[Any] = []
        self.has_defaults = False
        schema = self._schema(root)
        definitions: list[CoreSchema] = []
        while self._pending:  # a loop, since chains of classes can outgrow Python's stack
            member = self._pending.pop()
            built = self._model(member) if is_model(member) else self._container(member)
            definitions.append({**built, "ref": self._references[member]})
        self.schema = core.definitions_schema(schema, definitions)

    def _schema(self, annotation: Any) -> CoreSchema:
        members = self._annotations.members(annotation)
        if Any in members:
            return core.any_schema()
        scalars = {scalar for member in members for scalar in scalar_types(member)}
        groups = [[member for member in members if test(member)] for test in (is_array, is_object)]
        choices = [self._one_of(group) for group in groups if group]
        choices += (part for kind, parts in _SCALARS.items() if kind in scalars for part in parts)
        if not choices:
            return core.none_schema()
        schema = core.union_schema([*choices], mode="left_to_right")
        return core.nullable_schema(schema) if NoneType in scalars else schema

    def _one_of(self, members: list[Any]) -> CoreSchema:
        """Members that are all arrays, or all objects."""
        choices = [self._member(member) for member in members]
        if len(choices) == 1:
            return choices[0]
        # pydantic writes a value by its class, and needs no help to choose.
        writer: Any = core.union_schema([*choices])
        if tagged := self._tagged(members):
            paths, indexes = tagged
            by_tag = {tag: choices[index] for tag, index in indexes.items()}
            return core.tagged_union_schema(by_tag, paths, serialization=writer)
        chosen = core.tagged_union_schema(dict(enumerate(choices)), self._chooser(members))
        # JSON text becomes Python objects once here, and not again at each union below.
        return core.no_info_before_validator_function(_same, chosen, serialization=writer)

    def _tagged(self, members: list[Any]) -> tuple[list[list[str | int]], dict[Any, int]] | None:
        """Where the tag is, and the member for each tag, if one property tells them apart."""
        if not all(map(is_model, members)):
            return None
        for name, wire_name in wire_names(members[0]).items():
            tags = [self._tags(member, name, wire_name) for member in members]
            indexes = {tag: index for index, values in enumerate(tags) for tag in values}
            if all(tags) and len(indexes) == sum(map(len, tags)):
                return [[wire_name], [name]], indexes
        return None

    def _tags(self, model: type[BaseModel], name: str, wire_name: str) -> list[str | bool]:
        if wire_names(model).get(name) != wire_name or not model.model_fields[name].is_required():
            return []
        members = self._annotations.members(model.model_fields[name].annotation)
        if any(get_origin(member) is not Literal for member in members):
            return []
        values = [value for member in members for value in get_args(member)]
        return values if all(isinstance(value, str | bool) for value in values) else []

    def _chooser(self, members: list[Any]) -> Callable[[Any], int | None]:
        """Picks the member that accepts a value and declares most of its keys."""
        compiled = self._compiled
        schemas = [self._annotations.schema(member) for member in members]
        summaries = list(map(compiled.summaries.of, schemas))
        kind = list if is_array(members[0]) else dict

        def choose(value: Any) -> int | None:
            if isinstance(value, BaseModel):
                classes = (i for i, m in enumerate(members) if m in type(value).__mro__)
                return next(classes, None)
            if not isinstance(value, kind):
                return None
            likely = [i for i, summary in enumerate(summaries) if summary.may_accept(value)]
            if kind is dict:
                likely.sort(key=lambda index: -len(summaries[index].declared.intersection(value)))
            fitting = (i for i in likely if i == likely[-1] or compiled.accepts(schemas[i], value))
            try:
                return next(fitting, None)
            except ValueError:  # the check has met a nested instance
                return choose(to_json(value))

        return choose

    def _member(self, member: Any) -> CoreSchema:
        if not is_model(member):
            inner = (x for part in get_args(member) for x in self._annotations.members(part))
            if not any(get_origin(part) in (list, tuple, dict) for part in inner):
                return self._container(member)
        if member not in self._references:
            self._references[member] = f"shape-{len(self._references)}"
            self._pending.append(member)
        return core.definition_reference_schema(self._references[member])

    def _container(self, member: Any) -> CoreSchema:
        parts = [self._schema(argument) for argument in get_args(member)]
        if get_origin(member) is dict:
            return core.dict_schema(*parts)
        # Strict, or a model would pass as the list of its fields.
        if get_origin(member) is list:
            return core.list_schema(*parts, strict=True)
        return core.chain_schema([core.list_schema(strict=True), core.tuple_schema(parts)])

    def _model(self, model: type[BaseModel]) -> CoreSchema:
        names, fields = wire_names(model), model.model_fields
        extra = model.model_config["extra"] or "allow"
        typed = get_annotations(model).get("__pydantic_extra__")
        (extras,) = self._annotations.members(typed or dict[str, Any])
        inner = core.model_fields_schema(
            {name: self._field(field, names[name]) for name, field in fields.items()},
            model_name=model.__name__,
            extras_schema=self._schema(get_args(extras)[1]) if typed else None,
        )
        config = core.CoreConfig(extra_fields_behavior=extra, serialize_by_alias=True)
        schema = core.model_schema(model, inner, config=config)
        defaulted = [name for name, field in fields.items() if _has_default(field)]
        self.has_defaults |= bool(defaulted)
        if extra == "allow" and any(names[name] != name for name in defaulted):
            return core.no_info_wrap_validator_function(fix_fields_set, schema)
        return schema

    def _field(self, field: FieldInfo, wire_name: str) -> core.ModelField:
        schema = self._schema(field.annotation)
        if not field.is_required():
            schema = core.with_default_schema(
                schema, default=field.default, validate_default=field.validate_default
            )
        return core.model_field(schema, validation_alias=wire_name, serialization_alias=wire_name)


def _has_default(field: FieldInfo) -> bool:
    return not field.is_required() and field.default is not MISSING


def _same(value: Any) -> Any:
    return value
