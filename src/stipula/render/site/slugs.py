"""File names for things that may be called anything."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection

_UNSAFE = re.compile(r"[^A-Za-z0-9_]+")
# Our own pages, and the names that Windows keeps for devices.
_RESERVED = re.compile(r"|index|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_LONGEST = 80


def slugs(names: Collection[str]) -> dict[str, str]:
    """A safe name for each, distinct even where the file system ignores case."""
    # GitHub Pages hides files that start with an underscore.
    plain = {name: _UNSAFE.sub("-", name).lstrip("-_")[:_LONGEST].rstrip("-") for name in names}
    uses = Counter(slug.lower() for slug in plain.values())
    return {
        name: slug
        if uses[slug.lower()] == 1 and not _RESERVED.fullmatch(slug)
        else f"{slug or 'schema'}--{_digest(name)}"
        for name, slug in plain.items()
    }


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:10]
