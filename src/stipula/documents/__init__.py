"""Reading and writing files: JSON, YAML 1.2 and TOML, from the disk or a git revision."""

from stipula.documents import limits
from stipula.documents.collector import collector_paused
from stipula.documents.document import Document, Place
from stipula.documents.equality import same_json
from stipula.documents.files import DISK, Files, absolute, native_path, path_text
from stipula.documents.git import GitRevision, ignored_by_git
from stipula.documents.json_parser import parse_json
from stipula.documents.limits import deep_recursion
from stipula.documents.outputs import (
    Difference,
    Folders,
    compare_folders,
    read_generated,
    sync_folders,
)
from stipula.documents.pointers import (
    Json,
    escape_token,
    from_pointer,
    to_pointer,
    unescape_token,
    value_at,
)
from stipula.documents.reading import YAML_SUFFIXES, adopt_value, read_document, read_json_lines
from stipula.documents.text import read_lines, read_text
from stipula.documents.toml_parser import read_toml
from stipula.documents.writing import dump_json, locked, replace_files, write_atomic

__all__ = [
    "DISK",
    "YAML_SUFFIXES",
    "Difference",
    "Document",
    "Files",
    "Folders",
    "GitRevision",
    "Json",
    "Place",
    "absolute",
    "adopt_value",
    "collector_paused",
    "compare_folders",
    "deep_recursion",
    "dump_json",
    "escape_token",
    "from_pointer",
    "ignored_by_git",
    "limits",
    "locked",
    "native_path",
    "parse_json",
    "path_text",
    "read_document",
    "read_generated",
    "read_json_lines",
    "read_lines",
    "read_text",
    "read_toml",
    "replace_files",
    "same_json",
    "sync_folders",
    "to_pointer",
    "unescape_token",
    "value_at",
    "write_atomic",
]
