"""The tools that a server lists, as subjects of a contract."""

from functools import lru_cache

from stipula.contract.model import Subject
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.schema.validation import Validator
from stipula.sources.loading import load


class ListedTools:
    """Each tool is loaded when it is first asked for, so one that is too deep spoils no other."""

    def __init__(self, listing: JsonArray) -> None:
        self.entries: dict[str, list[JsonObject]] = {}
        self._subjects: dict[str, Subject] = {}
        for entry in listing:
            if isinstance(entry, dict) and isinstance(entry.get("name"), str) and entry["name"]:
                self.entries.setdefault(entry["name"], []).append(entry)

    def __getitem__(self, name: str) -> Subject:
        """Of two tools with one name, the one that is not read-only counts."""
        if name not in self._subjects:
            latest_first = reversed(self.entries[name])
            tools = [load({"tools": [entry]}).subjects[name] for entry in latest_first]
            self._subjects[name] = min(tools, key=lambda tool: tool.is_read_only)
        return self._subjects[name]

    def needs_task(self, name: str) -> bool:
        """Tell whether the tool says that it can be called only as a task."""
        for entry in self.entries.get(name, ()):
            execution = entry.get("execution")
            if isinstance(execution, dict) and execution.get("taskSupport") == "required":
                return True
        return False


@lru_cache(maxsize=256)
def validator_of(tool: Subject, side: str) -> Validator | None:
    """Give None if the tool has no such side. Raise `InputError` if its schema is defective."""
    for defect in tool.defects:
        if defect.side == side:
            raise defect.error()
    if side not in tool.schemas:
        return None
    return Validator(tool.schemas[side])
