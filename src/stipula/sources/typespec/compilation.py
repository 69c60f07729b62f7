"""One run of the compiler, on a scratch copy of the sources."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from stipula.documents.json_parser import parse_json
from stipula.documents.json_types import JsonObject
from stipula.errors import InputError, Location
from stipula.sources.typespec.sources import Sources
from stipula.sources.typespec.toolchain import (
    COMPILER,
    PACKAGE_DATA,
    pinned_modules,
    run_program,
)

_MOST_ERRORS_SHOWN = 10
_MISSING_PACKAGE = (
    "A library must be in the project's own node_modules, with the compiler: run `npm install`"
)


class Output(NamedTuple):
    """A file that an emitter wrote."""

    name: str
    content: JsonObject


@dataclass(frozen=True)
class Compilation:
    """What `compile.mjs` replied. Its paths lead into the scratch copy."""

    sources: Sources
    scratch: Path
    reply: JsonObject

    def original(self, path: str) -> Path:
        """Find the user's file of which `path` is the scratch copy."""
        copy = Path(path)
        tree = self.scratch / "tree"
        if not copy.is_relative_to(tree):
            return copy
        return Path(self.sources.entry.anchor, copy.relative_to(tree))

    def location(self, spot: JsonObject | None = None) -> Location:
        """Find where the user wrote `spot`. Without one, give the entry point."""
        name = self.sources.files.name
        if spot is None:
            return Location(name(self.sources.entry))
        return Location(name(self.original(spot["file"])), spot["line"], spot["column"])

    def outputs(self, emitter: str) -> list[Output]:
        found = []
        for output in self.reply["outputs"]:
            path = Path(output["path"])
            if path.is_relative_to(self.scratch / emitter):
                name = path.name.removesuffix("json").strip(".")
                found.append(Output(name, parse_json(output["text"], self.location().file).data))
        return found

    def linked_files(self) -> list[Path]:
        """List the files that `node_modules` links to but does not hold, as in a workspace."""
        paths = map(Path, self.reply["read"])
        # The scratch copy is gone by now, so its files drop out too.
        return sorted(path for path in paths if path.is_file() and "node_modules" not in path.parts)


def compile_sources(sources: Sources) -> Compilation:
    """Run the TypeSpec compiler on a scratch copy of the sources, and return what it emits."""
    entry = Location(sources.files.name(sources.entry))
    with tempfile.TemporaryDirectory(prefix="stipula-typespec-") as folder:
        scratch = Path(folder).resolve()
        for path, text in sources.texts.items():
            copy = _copy_of(path, scratch)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text.encode())
        links = _links(sources, scratch, entry)
        request = {
            "entry": _copy_of(sources.entry, scratch).as_posix(),
            "links": {str(link): str(target) for link, target in links.items()},
            "compiler": str(_find_compiler(links)),
            "scratch": scratch.as_posix(),
            "reply": str(scratch / "reply.json"),
        }
        script = str(PACKAGE_DATA / "compile.mjs")
        run_program(["node", script], scratch, entry, json.dumps(request))
        reply = json.loads((scratch / "reply.json").read_bytes())
    compilation = Compilation(sources, scratch, reply)
    if reply["errors"]:
        raise _compiler_error(compilation)
    return compilation


def _copy_of(path: Path, scratch: Path) -> Path:
    return scratch / "tree" / path.relative_to(path.anchor)


def _links(sources: Sources, scratch: Path, source: Location) -> dict[Path, Path]:
    """Give the copy each `node_modules` that the originals see, the entry point's first."""
    parents: dict[Path, None] = {}
    for path in (sources.entry, *sources.texts):
        parents.update(dict.fromkeys(path.parents))
    folders = [parent / "node_modules" for parent in parents]
    links = {_copy_of(folder, scratch): folder for folder in folders if folder.is_dir()}
    if _find_compiler(links) is None:
        links[scratch / "node_modules"] = pinned_modules(source)
    return links


def _find_compiler(links: dict[Path, Path]) -> Path | None:
    candidates = (modules / COMPILER for modules in links.values())
    return next((path for path in candidates if path.is_dir()), None)


def _compiler_error(compilation: Compilation) -> InputError:
    errors = compilation.reply["errors"]
    shown = []
    for error in errors[:_MOST_ERRORS_SHOWN]:
        message = f"{error['message']} [{error['code']}]"
        shown.append(InputError(compilation.location(error["spot"]), message))
    first, *others = shown
    lines = [first.reason, *map(str, others)]
    if len(errors) > _MOST_ERRORS_SHOWN:
        lines.append(f"and {len(errors) - _MOST_ERRORS_SHOWN} more errors")
    if any(map(_is_missing_package, errors)):
        lines.append(_MISSING_PACKAGE)
    reason = "\n".join(lines).replace((compilation.scratch / "tree").as_posix(), "")
    return InputError(first.location, reason)


def _is_missing_package(error: JsonObject) -> bool:
    # The message quotes the import, and a path starts with a dot.
    return error["code"] == "import-not-found" and '".' not in error["message"]
