"""Chooses names for new contracts, and for their Python packages."""

import keyword
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from stipula.documents.files import DISK, path_text
from stipula.sources.folders import split_glob
from stipula.sources.loading import typespec_entry

# A file of such a name says nothing, and its folder does.
_BLAND_STEMS = ("schema", "index")


def package_name(name: str) -> str:
    """Spell a contract's name so that Python can import it."""
    package = re.sub(r"[^a-z0-9_]+", "_", name.lower())
    if package[0].isdigit():
        return f"v{package}"
    if keyword.iskeyword(package):
        return f"{package}_"
    return package


def name_sources(sources: Sequence[Path], root: Path) -> list[str]:
    """Name each source. Where several have one name, the folders that differ go in front."""
    plain_names = {source: _name_source(source, root) for source in sources}
    names: list[str] = []
    for source, name in plain_names.items():
        namesakes = [other for other in sources if plain_names[other] == name]
        shared = set.intersection(*(set(other.parent.parts) for other in namesakes))
        telling = [folder for folder in source.parent.parts if folder not in shared]
        names.append(_number_if_taken(slugify("-".join([*telling, name])), names))
    return names


def _name_source(source: Path, root: Path) -> str:
    path = split_glob(source, DISK)[0]
    if path == root:
        return "schemas"
    stem = path.name.partition(".")[0]
    if DISK.is_file(path) and (typespec_entry(path) or stem in _BLAND_STEMS):
        stem = path.parent.name
    name = slugify(stem)
    # The changelog's own index has the name `index`.
    if name in ("", "index"):
        return "schemas"
    return name


def slugify(text: str) -> str:
    """Reduce `text` to lower-case ASCII words that hyphens join."""
    letters = unicodedata.normalize("NFKD", path_text(Path(text)).casefold())
    without_accents = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[^a-z0-9_]+", "-", without_accents).strip("-_")


def _number_if_taken(name: str, taken: Iterable[str]) -> str:
    packages = set(map(package_name, taken))
    candidate = name
    number = 1
    while package_name(candidate) in packages:
        number += 1
        candidate = f"{name}-{number}"
    return candidate
