"""Local copies of the files that a source refers to by URL."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from stipula.documents.files import Files, absolute, native_path
from stipula.sources.boundaries import confine, refuse_escaping_link


@dataclass(frozen=True)
class Pins:
    """Says which local file stands for a URL.

    A key of `copies` is the URL of one file. One that ends in a slash stands for all the URLs
    below it, and names a folder.
    """

    copies: Mapping[str, Path]
    files: Files
    boundary: Path | None = None

    def find_copy(self, url: str) -> Path | None:
        if url in self.copies:
            refuse_escaping_link(self.copies[url], self.files, self.boundary)
            return self.copies[url]
        prefixes = [key for key in self.copies if key.endswith("/") and url.startswith(key)]
        if not prefixes:
            return None
        prefix = max(prefixes, key=len)
        below = unquote(url.removeprefix(prefix))
        if "\0" in below:
            return None
        folder = self.copies[prefix]
        path = absolute(folder / native_path(below))
        refuse_escaping_link(folder, self.files, self.boundary)
        confine(path, self.files, folder)
        if not self.files.is_file(path):
            return None
        return path
