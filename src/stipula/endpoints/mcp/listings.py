"""The lists that a server offers."""

import json
from typing import NamedTuple

from stipula.documents.pointers import Json


class Listing(NamedTuple):
    method: str
    capability: str
    identifier: str

    def name_of(self, entry: Json) -> str:
        """What an entry is known by; empty for a defective one."""
        name = entry.get(self.identifier) if isinstance(entry, dict) else None
        return name if isinstance(name, str) else ""


LISTINGS = {
    "tools": Listing("tools/list", "tools", "name"),
    "prompts": Listing("prompts/list", "prompts", "name"),
    "resources": Listing("resources/list", "resources", "uri"),
    "resourceTemplates": Listing("resources/templates/list", "resources", "uriTemplate"),
}


def in_order(listed: dict[str, Json]) -> dict[str, Json]:
    """A copy with every object's keys sorted, and each list by its entries' names."""
    ordered: dict[str, Json] = json.loads(json.dumps(listed, sort_keys=True))
    for section, listing in LISTINGS.items():
        if isinstance(entries := ordered.get(section), list):
            entries.sort(key=lambda entry: (listing.name_of(entry), json.dumps(entry)))
    return ordered
