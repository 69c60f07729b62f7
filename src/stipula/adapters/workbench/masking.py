"""Keeps the credentials of one call of a tool out of all that is stored or shown of it."""

from typing import Any

from pydantic import MISSING

from stipula.contract.model import Subject
from stipula.documents.json_types import JsonValue
from stipula.schema.cursor import SchemaCursor
from stipula.secrets.known import Secrets
from stipula.secrets.masking import Masker
from stipula_models.workbench import Error


class CallMasker:
    """Masks what the secret detector finds in a call, and each place where that is repeated."""

    def __init__(self, tool: Subject | None) -> None:
        """Without the `tool`, nothing says which parts are marked, as by `writeOnly`."""
        self._schemas = tool.schemas if tool else {}
        self._masker = Masker()

    def mask_arguments(self, arguments: JsonValue) -> Any:
        return self._mask(arguments, SchemaCursor.of(self._schemas.get("input")))

    def mask_result(self, result: JsonValue) -> Any:
        if isinstance(result, dict) and "structuredContent" in result:
            output = SchemaCursor.of(self._schemas.get("output"))
            structured = self._masker.mask_marked(result["structuredContent"], output)
            result = {**result, "structuredContent": structured}
        return self._mask(result)

    def mask_error(self, error: Error) -> Error:
        masked = {"message": self._mask(error.message)}
        if error.details is not MISSING:
            masked["details"] = self._mask(error.details)
        return error.model_copy(update=masked)

    def lasting_secrets(self) -> Secrets:
        """Return the credentials so far that are distinctive enough to hide in other calls too."""
        return self._masker.echoes().distinctive()

    def _mask(self, value: JsonValue, schema: SchemaCursor | None = None) -> Any:
        masked = self._masker.mask(value, schema)
        return self._masker.echoes().hide_in(masked, names=False)
