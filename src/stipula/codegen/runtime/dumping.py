"""The way out of one type. What was changed in place since it entered is checked here."""

from contextlib import suppress
from typing import Any, NamedTuple

from pydantic_core import SchemaSerializer, from_json
from pydantic_core import core_schema as core

from . import decimals
from .building import FILTERS
from .lazy import lazy
from .tolerance import find_tolerantly
from .validator import CheckedValue, TypeValidator

# These matter only to serializers of a user's own, which generated classes do not have.
_WITHOUT_EFFECT = frozenset(
    {"context", "exclude_computed_fields", "fallback", "polymorphic_serialization"}
    | {"round_trip", "serialize_as_any", "warnings"}
)


class _Writable(NamedTuple):
    value: Any
    exclude_unset: bool
    text: bytes


class TypeSerializer:
    """Dumps valid values of one type, and raises `ValidationError` for others.

    It stands in for pydantic's serializer, and gives a real one where pydantic itself reads it
    from an instance. A filter such as `exclude` applies after the whole has been checked.
    """

    def __init__(self, validator: TypeValidator) -> None:
        self._validator = validator

    def __get__(self, instance: object, owner: type) -> SchemaSerializer:
        return self._real

    def to_json(self, value: Any, **options: Any) -> bytes:
        value, exclude_unset, text = self._checked(value, options.pop("exclude_unset", False))
        if options := _effective(options):
            text = self._text(value, exclude_unset=exclude_unset, **options)
        return text

    def to_python(self, value: Any, *, mode: str | None = None, **options: Any) -> Any:
        if mode == "json" and self._validator.has_decimals:
            return decimals.parse(self.to_json(value, **options))
        value, exclude_unset, _ = self._checked(value, options.pop("exclude_unset", False))
        return self._writer.to_python(
            value, mode=mode, exclude_unset=exclude_unset, warnings=False, **_effective(options)
        )

    def nested(self, value: Any, info: core.SerializationInfo[Any]) -> Any:
        """Dumps a value inside someone else's model."""
        return self.to_python(value, mode=info.mode, **{x: getattr(info, x) for x in FILTERS})

    def _checked(self, value: Any, exclude_unset: bool) -> _Writable:
        validator = self._validator
        builder = validator.builders.of(validator.members, "write")
        # pydantic would take a default that was changed in place for one that is not set.
        is_unsure = exclude_unset and builder.may_edit_defaults
        if not is_unsure and not validator.has_decimals:
            with suppress(TypeError, ValueError):
                text = self._text(value, exclude_unset=exclude_unset, warnings="error")
                if validator.compiled.accepts(validator.node, from_json(text, allow_inf_nan=False)):
                    return _Writable(value, exclude_unset, text)
        plain, _, novelties = validator.check(value, "read")
        value = validator.build(CheckedValue(plain, plain, novelties))
        if not exclude_unset:
            # Defaults are left out if they would make the whole value invalid.
            text = self._text(value)
            found = find_tolerantly(validator.compiled, validator.node, from_json(text))
            if len(found) <= len(novelties):
                return _Writable(value, False, text)
        return _Writable(value, True, self._text(value, exclude_unset=True))

    def _text(self, value: Any, warnings: Any = False, **options: Any) -> bytes:
        text = self._writer.to_json(value, warnings=warnings, **options)
        return decimals.reveal(text) if self._validator.has_decimals else text

    @lazy
    def _writer(self) -> SchemaSerializer:
        return self._validator.builders.of(self._validator.members, "write").serializer

    @lazy
    def _real(self) -> SchemaSerializer:
        nested = core.plain_serializer_function_ser_schema(self.nested, info_arg=True)
        return SchemaSerializer(core.any_schema(serialization=nested))


def _effective(options: dict[str, Any]) -> dict[str, Any]:
    """Those that are not at their defaults."""
    return {
        name: value
        for name, value in options.items()
        if name not in _WITHOUT_EFFECT
        and value is not None
        and (value is not False or name == "by_alias")
    }
