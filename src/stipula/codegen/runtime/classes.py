"""Makes the core schema of one generated class, from the schemas of its attributes."""

from collections.abc import Callable
from typing import Any

from pydantic import MISSING, BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

from .values import wire_names

# By default NaN would be written as null, and so might pass for valid.
WRITING = core.CoreConfig(serialize_by_alias=True, ser_json_inf_nan="constants")


def is_closed(model: type[BaseModel]) -> bool:
    return model.model_config.get("extra") == "forbid"


def make_class_schema(
    model: type[BaseModel],
    attributes: dict[str, CoreSchema],
    extras: CoreSchema | None,
    *,
    requires_nothing: bool = False,
) -> CoreSchema:
    """`extras` is the schema of the keys that the class does not declare, or None to refuse them.

    With `requires_nothing`, a required attribute that is absent becomes `MISSING`.
    """
    names = wire_names(model)
    fields = {}
    for name, schema in attributes.items():
        info = model.model_fields[name]
        if not info.is_required():
            schema = core.with_default_schema(
                schema, default=info.default, validate_default=info.validate_default
            )
        elif requires_nothing:
            schema = core.with_default_schema(schema, default=MISSING)
        fields[name] = core.model_field(
            schema, validation_alias=names[name], serialization_alias=names[name]
        )

    config = core.CoreConfig(**WRITING)
    config["extra_fields_behavior"] = "forbid"
    if extras is not None:
        config["extra_fields_behavior"] = "allow"
    inner = core.model_fields_schema(fields, model_name=model.__name__, extras_schema=extras)
    schema = core.model_schema(model, inner, config=config)
    if extras is not None and _has_renamed_default(model):
        return core.no_info_wrap_validator_function(fix_fields_set, schema)
    return schema


def fix_fields_set(value: Any, build: Callable[[Any], BaseModel]) -> BaseModel:
    """Build an instance, and mend its `model_fields_set`.

    pydantic takes the extra key `user_id` as a sign that the attribute for `userId` was set.
    """
    instance = build(value)
    if instance.model_extra and isinstance(value, dict):
        names = wire_names(type(instance))
        for key in instance.model_extra:
            if key in names and names[key] not in value:
                instance.model_fields_set.discard(key)
    return instance


def _has_renamed_default(model: type[BaseModel]) -> bool:
    for name, wire_name in wire_names(model).items():
        if wire_name != name and _has_default(model.model_fields[name]):
            return True
    return False


def _has_default(info: FieldInfo) -> bool:
    return not info.is_required() and info.default is not MISSING
