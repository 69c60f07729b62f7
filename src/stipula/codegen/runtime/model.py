"""The base of every generated class."""

from collections.abc import Iterator, Mapping
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import MISSING, BaseModel, ConfigDict, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

from .embedding import add_limits, embed, make_standalone
from .linking import link
from .package import Package
from .subclassing import add_check
from .unknown import Excuse, ExcusedValues
from .validator import TypeValidator
from .values import collect_given, get_excuses, wire_names


def _find_generated(model: type) -> type | None:
    """Return `model` if it is a generated class, or for a user's subclass the one above it."""
    for ancestor in model.__mro__[:-1]:
        # Only a package's `_Model` defines this, and only generated classes extend that directly.
        if "__stipula__" in vars(ancestor.__bases__[0]):
            return ancestor
    return None


def _is_generated(model: type) -> bool:
    return _find_generated(model) is model


class _Rebuild:
    """Stands in for pydantic's `model_rebuild`, so that not even `force` replaces our validator."""

    def __get__(self, instance: object, owner: type["CheckedModel"]) -> Any:
        rebuild = super(CheckedModel, owner).model_rebuild
        if not _is_generated(owner):
            return rebuild

        def complete(**options: Any) -> bool | None:
            if owner.__pydantic_complete__:
                return None
            link(owner)
            return rebuild(**options)

        return complete


class CheckedModel(BaseModel):
    """A model that accepts exactly what its JSON Schema accepts."""

    model_config = ConfigDict(extra="allow", protected_namespaces=(), serialize_by_alias=True)
    __stipula__: ClassVar[Package]

    def __init__(self, /, **data: Any) -> None:
        values = _drop_missing(_rename_for_wire(self, data))
        _construct(type(self), values, self)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Return a copy, in which all of `update` is assigned and checked at once."""
        copy = super().model_copy(deep=deep)
        if update:
            _assign(copy, update)
        return copy

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        for name, value in super().__repr_args__():
            if value is not MISSING:
                yield name, value

    @classmethod
    def model_json_schema(cls, *arguments: Any, **options: Any) -> dict[str, Any]:
        """Return the source schema, as draft 2020-12."""
        # With these the caller is writing a larger document, in which the schema is embedded.
        if len(arguments) > 1 or "ref_template" in options or "schema_generator" in options:
            return super().model_json_schema(*arguments, **options)
        return make_standalone(_get_validator(cls))

    if not TYPE_CHECKING:  # or type checkers would allow assignment to any name
        model_rebuild: ClassVar[Any] = _Rebuild()

        # Through pydantic's own, a `ValidationError` would come out as another error.
        @wraps(BaseModel.model_dump)
        def model_dump(self, **options):
            return _get_serializer(type(self)).to_python(self, **options)

        @wraps(BaseModel.model_dump_json)
        def model_dump_json(self, **options):
            return _get_serializer(type(self)).to_json(self, **options).decode()

        def __setattr__(self, name, value):
            if _is_data(type(self), name):
                _assign(self, {name: value})
            else:
                super().__setattr__(name, value)

        def __delattr__(self, name):
            if _is_data(type(self), name) and hasattr(self, name):
                _assign(self, {name: MISSING})
            else:
                super().__delattr__(name)

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /
    ) -> CoreSchema:
        if _is_generated(cls):
            return _make_field_schema(cls)
        is_base = _find_generated(cls) is None
        # A subclass that is complete has its check, and pydantic hands back that schema.
        if is_base or vars(cls).get("__pydantic_complete__"):
            return handler(source)
        has_own_init = cls.__init__ is not CheckedModel.__init__
        return add_check(cls, handler(source), _get_validator(cls), has_own_init=has_own_init)

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler, /
    ) -> dict[str, Any]:
        return embed(_get_validator(cls), handler)

    @classmethod
    def __pydantic_on_complete__(cls) -> None:
        if _is_generated(cls):
            validator = _get_validator(cls)
            cls.__pydantic_validator__ = validator  # type: ignore[assignment]
            cls.__pydantic_serializer__ = validator.serializer  # type: ignore[assignment]
            for name, field in cls.model_fields.items():
                field.json_schema_extra = partial(add_limits, validator, field.alias or name)


def _get_validator(model: type[CheckedModel]) -> TypeValidator:
    generated = _find_generated(model) or model
    return model.__stipula__.checked(generated.__name__).validator


def _get_serializer(model: type[CheckedModel]) -> Any:
    if _is_generated(model):
        return _get_validator(model).serializer
    return model.__pydantic_serializer__


def _construct(model: type[CheckedModel], values: dict[str, Any], instance: Any = None) -> Any:
    if _is_generated(model):
        return _get_validator(model).construct(values, instance)
    return model.__pydantic_validator__.validate_python(values, self_instance=instance)


def _make_field_schema(model: type[CheckedModel]) -> CoreSchema:
    """Make the schema with which a generated class stands in a model of the user's."""
    validator = _get_validator(model)
    # The inner schema never runs. It only shows the tags to a user's discriminated union.
    tags = {}
    for name, field in model.model_fields.items():
        if get_origin(field.annotation) is Literal:
            values = core.literal_schema(list(get_args(field.annotation)))
            tags[name] = core.model_field(values, validation_alias=field.alias)
    return core.no_info_wrap_validator_function(
        lambda value, _: validator.validate_field(value),
        core.model_schema(model, core.model_fields_schema(tags)),
        serialization=core.simple_ser_schema("any"),
        ref=f"{model.__module__}.{model.__name__}:{id(model)}",
    )


def _is_data(model: type[CheckedModel], name: str) -> bool:
    """This is false for what pydantic manages: private attributes, properties, frozen classes."""
    if model.model_config.get("frozen") or name.startswith("_"):
        return False
    return name in wire_names(model) or not hasattr(model, name)


def _rename_for_wire(instance: CheckedModel, values: Mapping[str, Any]) -> dict[str, Any]:
    names = wire_names(type(instance))
    renamed = {}
    for key, value in values.items():
        # Beside its own wire name, an attribute's name is just an extra key.
        if key in names and names[key] not in values:
            renamed[names[key]] = value
        else:
            renamed[key] = value
    return renamed


def _drop_missing(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not MISSING}


def _assign(instance: CheckedModel, values: Mapping[str, Any]) -> None:
    """Check the object as it would be, and only then change it."""
    changes = _rename_for_wire(instance, values)
    state = _drop_missing(collect_given(instance) | changes)
    excuses = [excuse for excuse in get_excuses(instance) if _outlasts(excuse, changes)]
    if excuses:
        state = ExcusedValues(state, excuses)
    changed = _construct(type(instance), state)

    # What was not assigned stays the same object, to which the caller may hold a reference.
    for name, wire_name in wire_names(type(instance)).items():
        if wire_name in changes:
            vars(instance)[name] = vars(changed)[name]
    extras = changed.model_extra
    for key, value in (instance.model_extra or {}).items():
        if extras and key not in changes:
            extras[key] = value
    object.__setattr__(instance, "__pydantic_extra__", extras)
    object.__setattr__(instance, "__pydantic_fields_set__", changed.model_fields_set)


def _outlasts(excuse: Excuse, changes: Mapping[str, Any]) -> bool:
    """A value that replaces a misfit is the user's own, and so must fit."""
    is_replaced = bool(excuse.path) and excuse.path[0] in changes
    return excuse.kind != "misfit" or not is_replaced
