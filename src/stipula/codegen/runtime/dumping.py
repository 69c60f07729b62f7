"""Dumps the values of one type. What was changed in place since it entered is checked here."""

from typing import Any, NamedTuple

from pydantic_core import SchemaSerializer, from_json
from pydantic_core import core_schema as core

from . import decimals
from .building import CoreSchemaBuilder, Purpose, get_filters
from .checking import Passing, TypeChecker
from .lazy import lazy
from .tolerance import find_tolerantly

# These matter only to serializers of a user's own, which generated classes do not have.
_WITHOUT_EFFECT = frozenset(
    {"context", "exclude_computed_fields", "fallback", "polymorphic_serialization"}
    | {"round_trip", "serialize_as_any", "warnings"}
)


class _Writable(NamedTuple):
    """A value that has passed its check, with the way to write it and its whole text."""

    value: Any
    exclude_unset: bool
    text: bytes


class Written(NamedTuple):
    """A valid value as JSON text, and as the plain data that this text holds."""

    text: bytes
    plain: Any


class TypeSerializer:
    """Dumps valid values of one type, and raises `ValidationError` for others.

    It stands in for pydantic's serializer, and gives a real one where pydantic itself reads it
    from an instance. A filter such as `exclude` applies after the whole has been checked.
    """

    def __init__(self, checker: TypeChecker) -> None:
        self._checker = checker

    def __get__(self, instance: object, owner: type) -> SchemaSerializer:
        return self._real_serializer

    def to_json(self, value: Any, *, exclude_unset: bool = False, **options: Any) -> bytes:
        writable = self._check(value, exclude_unset)
        options = _drop_defaults(options)
        if not options:
            return writable.text
        return self._write(writable.value, exclude_unset=writable.exclude_unset, **options)

    def to_python(
        self, value: Any, *, mode: str | None = None, exclude_unset: bool = False, **options: Any
    ) -> Any:
        if mode == "json" and self._checker.has_decimals:
            return decimals.parse(self.to_json(value, exclude_unset=exclude_unset, **options))
        writable = self._check(value, exclude_unset)
        return self._builder.serializer.to_python(
            writable.value,
            mode=mode,
            exclude_unset=writable.exclude_unset,
            warnings=False,
            **_drop_defaults(options),
        )

    def dump_nested(self, value: Any, info: core.SerializationInfo[Any]) -> Any:
        """Dump a value that stands inside someone else's model."""
        return self.to_python(value, mode=info.mode, **get_filters(info))

    def write_if_valid(self, value: Any, exclude_unset: bool = False) -> Written | None:
        """Write the usual value quickly. None means that it is invalid, or just unusual."""
        checker = self._checker
        # pydantic would take a default that was changed in place for one that is not set.
        if exclude_unset and self._builder.may_edit_defaults:
            return None
        if checker.has_decimals:  # The parser below would round them.
            return None
        try:
            text = self._builder.serializer.to_json(
                value, exclude_unset=exclude_unset, warnings="error"
            )
            plain = from_json(text, allow_inf_nan=False, cache_strings="keys")
            if checker.compiled.accepts(checker.node, plain):
                return Written(text, plain)
        except (TypeError, ValueError):
            pass
        return None

    def _check(self, value: Any, exclude_unset: bool) -> _Writable:
        written = self.write_if_valid(value, exclude_unset)
        if written is not None:
            return _Writable(value, exclude_unset, written.text)

        # The value is built afresh, so that a dict which was put into a list becomes an object.
        checker = self._checker
        checked = checker.check(value, Passing.EXCUSED)
        value = checker.build(checked._replace(with_objects=checked.plain))
        if not exclude_unset:
            text = self._write(value)
            violations = find_tolerantly(checker.compiled, checker.node, from_json(text))
            if len(violations) <= len(checked.novelties) + len(checked.misfits):
                return _Writable(value, False, text)
        # Defaults are also left out if they would make the whole value invalid.
        return _Writable(value, True, self._write(value, exclude_unset=True))

    def _write(self, value: Any, **options: Any) -> bytes:
        text = self._builder.serializer.to_json(value, warnings=False, **options)
        if self._checker.has_decimals:
            return decimals.reveal(text)
        return text

    @lazy
    def _builder(self) -> CoreSchemaBuilder:
        return self._checker.builders.get(self._checker.members, Purpose.WRITE)

    @lazy
    def _real_serializer(self) -> SchemaSerializer:
        nested = core.plain_serializer_function_ser_schema(self.dump_nested, info_arg=True)
        return SchemaSerializer(core.any_schema(serialization=nested))


def _drop_defaults(options: dict[str, Any]) -> dict[str, Any]:
    """Keep the options of a dump that change its result."""
    effective = {}
    for name, value in options.items():
        # Dumps use wire names, so for `by_alias` alone it is `False` that has an effect.
        is_default = value is None or (value is False and name != "by_alias")
        if not is_default and name not in _WITHOUT_EFFECT:
            effective[name] = value
    return effective
