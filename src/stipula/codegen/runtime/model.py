"""The base of every generated class."""

from collections.abc import Iterator, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import MISSING, BaseModel, ConfigDict, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

from .embedding import embed
from .linking import link
from .package import CheckedType, Package
from .subclassing import behind_check
from .unknown import ToleratedFields, ToleratedState
from .values import given, wire_names


def _generated(model: type) -> type | None:
    """`model` itself, or for a user's subclass the generated class above it."""
    below_base = (x for x in model.__mro__[:-1] if "__stipula__" in vars(x.__bases__[0]))
    return next(below_base, None)


class _Rebuild:
    """pydantic's `model_rebuild`, except that not even `force` replaces a generated validator."""

    def __get__(self, instance: object, owner: type["CheckedModel"]) -> Any:
        rebuild = super(CheckedModel, owner).model_rebuild

        def complete(**options: Any) -> bool | None:
            if owner.__pydantic_complete__:
                return None
            link(owner)
            return rebuild(**options)

        return complete if _generated(owner) is owner else rebuild


class CheckedModel(BaseModel):
    """A model that accepts exactly what its JSON Schema accepts."""

    model_config = ConfigDict(extra="allow", protected_namespaces=(), serialize_by_alias=True)
    __stipula__: ClassVar[Package]

    def __init__(self, /, **data: Any) -> None:
        _construct(type(self), _present(_on_wire(self, data)), self)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy, in which all of `update` is assigned and checked at once."""
        copy = super().model_copy(deep=deep)
        if update:
            _assign(copy, update)
        return copy

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        return (field for field in super().__repr_args__() if field[1] is not MISSING)

    @classmethod
    def model_json_schema(cls, *arguments: Any, **options: Any) -> dict[str, Any]:
        """The source schema, as draft 2020-12."""
        if len(arguments) > 1 or "ref_template" in options or "schema_generator" in options:
            return super().model_json_schema(*arguments, **options)
        return _checked(cls).json_schema()

    if not TYPE_CHECKING:  # or type checkers would allow assignment to any name
        model_rebuild: ClassVar[Any] = _Rebuild()

        # Through pydantic's own, a `ValidationError` would come out as another error.
        @wraps(BaseModel.model_dump)
        def model_dump(self, **options):
            return _serializer(type(self)).to_python(self, **options)

        @wraps(BaseModel.model_dump_json)
        def model_dump_json(self, **options):
            return _serializer(type(self)).to_json(self, **options).decode()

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
        if not _generated(cls):  # this class, or a package's base
            return handler(source)
        if _generated(cls) is cls:
            return _as_field(cls)
        if vars(cls).get("__pydantic_complete__"):
            return handler(source)
        has_own_init = cls.__init__ is not CheckedModel.__init__
        validator = _checked(cls).validator
        return behind_check(cls, handler(source), validator, has_own_init=has_own_init)

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler, /
    ) -> dict[str, Any]:
        return embed(_checked(cls).validator, handler)

    @classmethod
    def __pydantic_on_complete__(cls) -> None:
        if _generated(cls) is cls:
            cls.__pydantic_validator__ = _checked(cls).validator  # type: ignore[assignment]
            cls.__pydantic_serializer__ = _checked(cls).serializer  # type: ignore[assignment]


def _checked(model: type[CheckedModel]) -> CheckedType:
    return model.__stipula__.checked((_generated(model) or model).__name__)


def _serializer(model: type[CheckedModel]) -> Any:
    is_generated = _generated(model) is model
    return _checked(model).serializer if is_generated else model.__pydantic_serializer__


def _construct(model: type[CheckedModel], values: dict[str, Any], instance: Any = None) -> Any:
    if _generated(model) is model:
        return _checked(model).validator.construct(values, instance)
    return model.__pydantic_validator__.validate_python(values, self_instance=instance)


def _as_field(model: type[CheckedModel]) -> CoreSchema:
    """The inner schema never runs. It shows the tags to a user's discriminated union."""
    validator = _checked(model).validator
    tags = {
        name: core.model_field(
            core.literal_schema(list(get_args(field.annotation))), validation_alias=field.alias
        )
        for name, field in model.model_fields.items()
        if get_origin(field.annotation) is Literal
    }
    return core.no_info_wrap_validator_function(
        lambda value, _: validator.validate_python(value),
        core.model_schema(model, core.model_fields_schema(tags)),
        serialization=core.simple_ser_schema("any"),
        ref=f"{model.__module__}.{model.__name__}:{id(model)}",
    )


def _is_data(model: type[CheckedModel], name: str) -> bool:
    """False for what pydantic manages: private attributes, properties, frozen subclasses."""
    if model.model_config.get("frozen") or name.startswith("_"):
        return False
    return name in wire_names(model) or not hasattr(model, name)


def _on_wire(instance: CheckedModel, values: Mapping[str, Any]) -> dict[str, Any]:
    """Beside its own wire name, an attribute's name is just an extra key."""
    names = wire_names(type(instance))
    return {
        key if names.get(key, key) in values else names[key]: value for key, value in values.items()
    }


def _present(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not MISSING}


def _assign(instance: CheckedModel, values: Mapping[str, Any]) -> None:
    """Check the object as it would be, and only then change it."""
    changes = _on_wire(instance, values)
    state = _present(given(instance) | changes)
    if isinstance(fields := instance.model_fields_set, ToleratedFields):
        state = ToleratedState(state, fields.paths)
    changed = _construct(type(instance), state)
    for name, wire_name in wire_names(type(instance)).items():
        if wire_name in changes:
            vars(instance)[name] = vars(changed)[name]
    if extras := changed.model_extra:
        extras |= {key: x for key, x in (instance.model_extra or {}).items() if key not in changes}
    object.__setattr__(instance, "__pydantic_extra__", extras)
    object.__setattr__(instance, "__pydantic_fields_set__", changed.model_fields_set)
