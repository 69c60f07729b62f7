"""The one place where jsonschema-rs judges values."""

from collections.abc import Callable, Mapping
from typing import Any

import jsonschema_rs

from .definitions import Definitions, Json
from .summaries import BranchSummaries


class CompiledSchemas:
    """Compiles each subschema when it is first needed."""

    def __init__(
        self,
        definitions: Mapping[str, Json],
        *,
        assert_formats: bool,
        formats: Mapping[str, Callable[[str], bool]] | None = None,
    ) -> None:
        """`formats` adds checks of formats, or replaces those of jsonschema-rs."""
        self.asserts_formats = assert_formats
        self.definitions = Definitions(definitions)
        self.summaries = BranchSummaries(self.definitions)
        self._options: dict[str, Any] = {
            "validate_formats": assert_formats,
            "formats": dict(formats or {}),
            "offline": True,
            "mask": "Input",
        }
        # Each entry holds its node, so that no other object can come to have the same id.
        self._validators: dict[tuple[int, object], tuple[Json, jsonschema_rs.Validator]] = {}

    def accepts(self, node: Json, value: Json) -> bool:
        return node if isinstance(node, bool) else self.validator(node).is_valid(value)

    def validator(
        self, node: Json, view: Callable[[Json], Json] | None = None
    ) -> jsonschema_rs.Validator:
        """The validator of `node`, or of the schema that `view` makes of it."""
        key = (id(node), view)
        if key not in self._validators:
            schema = self.definitions.standalone(view(node) if view else node)
            self._validators[key] = (
                node,
                jsonschema_rs.Draft202012Validator(schema, **self._options),
            )
        return self._validators[key][1]
