"""File names and anchors for things that may be called anything."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection

_UNSAFE = re.compile(r"[^A-Za-z0-9_]+")
# Our own pages, and the names that Windows keeps for devices.
_RESERVED = re.compile(r"|index|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_LONGEST = 80


def slugs(names: Collection[str]) -> dict[str, str]:
    """Give each name a safe one, which is distinct even where the file system ignores case."""
    simple = {name: _simplify(name) for name in names}
    uses = Counter(slug.lower() for slug in simple.values())
    for name, slug in simple.items():
        if uses[slug.lower()] > 1 or _RESERVED.fullmatch(slug):
            simple[name] = _add_digest(slug, name)
    return simple


def slug_of(name: str) -> str:
    """Give an anchor that no other name has, without knowing the others."""
    slug = _simplify(name)
    if slug and slug == name:
        return slug
    return _add_digest(slug, name)


def _simplify(name: str) -> str:
    # GitHub Pages hides files that start with an underscore.
    return _UNSAFE.sub("-", name).lstrip("-_")[:_LONGEST].rstrip("-")


def _add_digest(slug: str, name: str) -> str:
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()
    return f"{slug or 'schema'}--{digest[:10]}"
