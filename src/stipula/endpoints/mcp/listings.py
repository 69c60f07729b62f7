"""The lists that a server offers."""

import json

from stipula.contract.kinds import LISTINGS
from stipula.documents.pointers import Json


def in_order(listed: dict[str, Json]) -> dict[str, Json]:
    """A copy with every object's keys sorted, and each list by its entries' names."""
    ordered: dict[str, Json] = json.loads(json.dumps(listed, sort_keys=True))
    for section, listing in LISTINGS.items():
        if isinstance(entries := ordered.get(section), list):
            entries.sort(key=lambda entry: (listing.name_of(entry), json.dumps(entry)))
    return ordered
