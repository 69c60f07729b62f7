"""The tools that a server lists, as subjects of a contract."""

from functools import lru_cache

from stipula.contract.model import Subject
from stipula.documents.pointers import Json
from stipula.schema.validation import Validator
from stipula.sources.loading import load


class ListedTools:
    """Each tool is loaded when it is first asked for, so one that is too deep spoils no other."""

    def __init__(self, listing: list[Json]) -> None:
        self.entries: dict[str, list[Json]] = {}
        self._subjects: dict[str, Subject] = {}
        for entry in listing:
            if isinstance(entry, dict) and isinstance(name := entry.get("name"), str) and name:
                self.entries.setdefault(name, []).append(entry)

    def __getitem__(self, name: str) -> Subject:
        """Of two tools with one name, the one that is not read-only counts."""
        if name not in self._subjects:
            tools = (load({"tools": [entry]}).subjects[name] for entry in self.entries[name][::-1])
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
    """Raises `InputError` if that side's schema is defective."""
    for defect in tool.defects:
        if defect.side == side:
            raise defect.error()
    return Validator(tool.schemas[side]) if side in tool.schemas else None
